// Publishes the files of an output's winning attempts. An attempt at that may overlap another, or wake up long after one
// has succeeded. So it never removes a new file, and only tells whether it has left the output as it was.

import { quote, SpillwayError } from '../../errors/spillway-error.js';
import type { FolderWriteRequest, TableWriteRequest } from '../../exec/sinks/output.js';
import type { TableVersion } from '../../io/lakehouse/snapshot.js';
import { Commit } from '../../io/lakehouse/write/commit.js';
import type { Staging } from '../../io/store/folder.js';
import type { SinkControl } from '../../io/store/sinks/sink.js';
import type { FolderOutput, NewFiles } from '../../io/write/folder-write.js';
import { FolderWrite } from '../../io/write/folder-write.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import { onAbort } from '../../streams/on-abort.js';
import type { ScratchFile } from '../protocol/protocol.js';
import type { OperationScope } from '../run/scope.js';
import type { PinnedOutput, PinnedTarget } from '../run/state.js';
import { readState, versionsReadBy } from '../run/state.js';
import { baseOf, isTable, openTargetTable, placeOfFolder, placeOfTable } from './places.js';
import type { OutputFile } from './task-files.js';

/** So many files are published at once. */
const CONCURRENCY = 16;

/** The failures of commits that have left their outputs as they were. */
const undone = new WeakSet<object>();

/** Whether a commit that failed so has changed nothing that a clean-up cannot take back. Other attempts may have. */
export function isUndone(failure: unknown): boolean {
  return undone.has(Object(failure));
}

function markUndone(failure: unknown): unknown {
  undone.add(Object(failure));
  return failure;
}

/** The files to publish. The first task writes one even without rows, which is needed only if there is no other. */
export async function winningFiles({ scratch }: OperationScope, { files }: PinnedOutput): Promise<OutputFile[]> {
  scratch.hold(files?.size ?? 0);
  const all = files ? await scratch.readJson<OutputFile[]>(files) : [];
  return all.length > 1 ? all.filter(({ rows }) => rows > 0) : all;
}

async function publish(staging: Staging, files: readonly OutputFile[]): Promise<void> {
  for await (const _ of mapOrdered(files, (file) => staging.publish(file), { concurrency: CONCURRENCY }));
}

/** Gives how many files the output now has from this run, or nothing if another has made the same transaction. */
export async function commitOutput(
  scope: OperationScope,
  file: ScratchFile,
  place: number,
): Promise<number | undefined> {
  const output = scope.job.outputs[place]!;
  const outcome = { mayStand: false };
  try {
    const state = await readState(scope, file);
    const pinned = state.outputs[place]!;
    if (pinned.isSkipped) return undefined;
    const files = await winningFiles(scope, pinned);
    if (!isTable(output)) await commitFolder(scope, output, pinned.existing!, files, outcome);
    else if (
      !(await commitTable(scope, output, pinned.target!, files, versionsReadBy(scope.job, state, output), outcome))
    )
      return undefined;
    return files.length;
  } catch (error) {
    throw outcome.mayStand ? error : markUndone(error);
  }
}

/** Says, after a failure, whether the new files must stay. */
interface Outcome {
  mayStand: boolean;
}

async function commitFolder(
  scope: OperationScope,
  output: FolderWriteRequest,
  existing: readonly string[],
  files: readonly OutputFile[],
  outcome: Outcome,
): Promise<void> {
  const { folder, staging } = await placeOfFolder(scope, output);
  const permissions: (Promise<void> | undefined)[] = [];
  const staged: NewFiles = {
    id: scope.job.request.run,
    paths: files.map(({ path }) => path),
    undiscarded: [],
    next: async (_, permitted) => void permissions.push(permitted),
    write: () => Promise.reject(new Error('The files are written already.')),
    async commit() {
      await Promise.all(permissions);
      await publish(staging, files);
    },
    async discard() {
      outcome.mayStand = false;
    },
  };
  const starts: FolderOutput = async function* (checkAhead) {
    for (const { start } of files) await checkAhead?.(start);
    for (const { start } of files) yield start;
  };
  const stopped = new AbortController();
  const stopListening = onAbort(scope.run.signal, () => stopped.abort(scope.run.signal.reason));
  const control: SinkControl = { signal: stopped.signal, fail: (reason) => stopped.abort(reason) };
  outcome.mayStand = true;
  await new FolderWrite(folder, output.layout, existing, staged, control).run(starts).finally(stopListening);
}

async function commitTable(
  scope: OperationScope,
  output: TableWriteRequest,
  pinned: PinnedTarget,
  files: readonly OutputFile[],
  reads: readonly TableVersion[],
  outcome: Outcome,
): Promise<boolean> {
  const { mode, transaction } = output.settings;
  if (pinned.exists && files.length === 0 && mode !== 'overwrite' && !transaction) return true;
  const table = await openTargetTable(scope, output, pinned);
  const { target, context } = table;
  const state = await target.load(context.store);
  if (state && state.layout.folder !== pinned.folder)
    throw new SpillwayError(
      'CONFLICT',
      `The table ${quote(target.label)} was moved by another writer during this write.`,
    );
  const { folder, staging } = await placeOfTable(scope, output, table, pinned, state);
  await publish(staging, files);
  // Or a crash could keep the commit and lose the names of its files.
  await folder.sync([...new Set(files.map(({ start }) => start.folder))]);
  const added = files.map(({ path, size, rows, start, metrics }) => ({
    name: path,
    size,
    details: { rows, partition: start.values, metrics: metrics! },
  }));
  const commit = new Commit(target, await baseOf(table, pinned), { mode, transaction, files: added }, reads);
  try {
    return await commit.run(context, scope.run.signal);
  } finally {
    outcome.mayStand = commit.mayBeApplied;
  }
}
