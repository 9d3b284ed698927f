// Where an output's files go, as one operation reaches it.

import { newCounters } from '../../exec/metrics/operator-metrics.js';
import type { FolderWriteRequest, TableWriteRequest } from '../../exec/sinks/output.js';
import { commitContext } from '../../exec/sinks/tables/metadata-run.js';
import { openTarget } from '../../exec/sinks/tables/write-table.js';
import { withVended } from '../../io/lakehouse/table-store.js';
import type { CommitBase } from '../../io/lakehouse/write/commit.js';
import { checkSuits } from '../../io/lakehouse/write/commit.js';
import type { CommitContext, TableState, WriteTarget } from '../../io/lakehouse/write/target.js';
import type { Folder, Staging } from '../../io/store/folder.js';
import { openFolder } from '../../io/store/open/open-folder.js';
import type { Uploader } from '../../io/store/s3/upload/uploader.js';
import type { JobOutput } from '../run/jobs.js';
import type { OperationScope } from '../run/scope.js';
import { uploaderFor } from '../run/scratch.js';
import type { PinnedTarget } from '../run/state.js';

/** A table that is being written to. */
export interface OpenTarget {
  readonly target: WriteTarget;
  readonly context: CommitContext;
  readonly uploader: Uploader;
}

export const isTable = (output: JobOutput): output is TableWriteRequest => 'settings' in output;

export async function openTargetTable(
  { run, job }: OperationScope,
  output: TableWriteRequest,
  pinned?: PinnedTarget,
): Promise<OpenTarget> {
  const { target, access, counters } = await openTarget(output, run.signal, {
    id: job.request.run,
    after: pinned?.version,
  });
  run.defer(() => {
    run.metrics.output.requests += counters.requests;
  });
  const uploader = uploaderFor(run, output.options, '.parquet');
  // The store counts in the run's own stats.
  return { target, uploader, context: commitContext(run, { access, uploader, counters: newCounters() }) };
}

/** The table that the files are written for, with the one to create if there is none. */
export async function baseOf({ target }: OpenTarget, pinned: PinnedTarget): Promise<CommitBase> {
  return { ...pinned, blank: pinned.exists ? undefined : await target.create(pinned.given) };
}

/** The table as it is now, which the files must still suit. */
export async function currentState(table: OpenTarget, pinned: PinnedTarget): Promise<TableState> {
  const { target, context } = table;
  return checkSuits(target.label, await baseOf(table, pinned), await target.load(context.store));
}

export interface OutputPlace {
  readonly folder: Folder;
  readonly staging: Staging;
  readonly uploader: Uploader;
}

async function openPlace(
  { run, job }: OperationScope,
  location: string | URL,
  uploader: Uploader,
  tableLog?: 'ignore',
): Promise<OutputPlace> {
  const folder = await openFolder(location, uploader, run.signal, tableLog);
  return { folder, uploader, staging: await folder.staging(job.request.run) };
}

export function placeOfFolder(
  scope: OperationScope,
  { destination, options, format }: FolderWriteRequest,
): Promise<OutputPlace> {
  return openPlace(scope, destination, uploaderFor(scope.run, options, format.extension), options.tableLog);
}

/** `state` has the credentials that a catalog has vended, if there are any. */
export function placeOfTable(
  scope: OperationScope,
  { options }: TableWriteRequest,
  { uploader }: OpenTarget,
  { folder }: PinnedTarget,
  state: TableState | undefined,
): Promise<OutputPlace> {
  if (state?.layout.storage) uploader.useClient(withVended(options, state.layout.storage));
  return openPlace(scope, folder, uploader, 'ignore');
}
