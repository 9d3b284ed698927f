import { IcebergTable } from '../../io/iceberg/catalog/options.js';
import { ignoring } from '../../io/lakehouse/table-store.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import type { CommitResult } from '../protocol/protocol.js';
import type { JobOutput } from '../run/jobs.js';
import type { OperationScope } from '../run/scope.js';
import type { PinnedOutput } from '../run/state.js';
import { winningFiles } from './commit.js';
import type { OutputPlace } from './places.js';
import { isTable, openTargetTable, placeOfFolder, placeOfTable } from './places.js';
import type { OutputFile } from './task-files.js';

/** So many reports are read at once. */
const CONCURRENCY = 32;

/**
 * Removes the files of an output that were not committed. `reports` are those of all the attempts that have written some.
 * Where it is not known what became of the commit, the winners' files stay.
 */
export async function cleanUpOutput(
  scope: OperationScope,
  output: JobOutput,
  pinned: PinnedOutput,
  reports: readonly string[],
  result: CommitResult | undefined,
): Promise<void> {
  const place = await placeOf(scope, output, pinned);
  if (!place) return;
  const winners = await winningFiles(scope, pinned);
  const stand = result === 'committed' || result === 'unknown';
  const kept = new Set(stand ? winners.map(({ path }) => path) : []);
  // A report is missing if its attempt came late and has removed its own files.
  const read = (name: string) => scope.scratch.readJson<{ files: OutputFile[] }>(name).catch(ignoring('NOT_FOUND'));
  const others: OutputFile[] = [];
  for await (const report of mapOrdered(reports, read, { concurrency: CONCURRENCY }))
    for (const file of report?.files ?? []) if (!kept.has(file.path)) others.push(file);
  await place.staging.abandon(others);
  if (result === 'undone') await place.folder.delete(winners.map(({ path }) => path));
  if (result !== 'unknown') await place.staging.remove();
}

async function placeOf(
  scope: OperationScope,
  output: JobOutput,
  { target }: PinnedOutput,
): Promise<OutputPlace | undefined> {
  if (!isTable(output)) return placeOfFolder(scope, output);
  if (!target) return undefined;
  const table = await openTargetTable(scope, output);
  const hasCatalog = output.destination instanceof IcebergTable;
  return placeOfTable(
    scope,
    output,
    table,
    target,
    hasCatalog ? await table.target.load(table.context.store) : undefined,
  );
}
