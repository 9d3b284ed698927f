import { IcebergTable } from '../../io/iceberg/catalog/options.js';
import { ignoring } from '../../io/lakehouse/table-store.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import type { CommitResult, ScratchFile } from '../protocol/protocol.js';
import { outputReportedIn } from '../run/files.js';
import type { JobOutput } from '../run/jobs.js';
import type { OperationScope } from '../run/scope.js';
import type { PinnedOutput } from '../run/state.js';
import { readState } from '../run/state.js';
import { winningFiles } from './commit.js';
import type { OutputPlace } from './places.js';
import { isTable, openTargetTable, placeOfFolder, placeOfTable } from './places.js';
import type { OutputFile } from './task-files.js';

/** So many reports are read at once. */
const CONCURRENCY = 32;

/** Cleans up each output, given the state and the names of all files in scratch. It keeps `commits` up to date. */
export async function cleanUpOutputs(
  scope: OperationScope,
  state: ScratchFile,
  names: readonly string[],
  commits: CommitResult[],
): Promise<void> {
  const { outputs } = await readState(scope, state);
  for (const [place, output] of scope.job.outputs.entries()) {
    const reports = names.filter((name) => outputReportedIn(name) === place);
    const result = await cleanUpOutput(scope, output, outputs[place]!, reports, commits[place]);
    if (result) commits[place] = result;
  }
}

/**
 * Removes the files of an output that were not committed. `reports` are those of all the attempts that have written some.
 * Where it is not known what became of the commit, that is undone if it can be, and else the winners' files stay. Gives
 * what has become of the commit then.
 */
async function cleanUpOutput(
  scope: OperationScope,
  output: JobOutput,
  pinned: PinnedOutput,
  reports: readonly string[],
  given: CommitResult | undefined,
): Promise<CommitResult | undefined> {
  const place = await placeOf(scope, output, pinned);
  if (!place) return given;
  const onlyAdds = !isTable(output) && (output.layout.mode === 'append' || pinned.existing!.length === 0);
  const result = given === 'unknown' && onlyAdds ? 'undone' : given;
  const winners = await winningFiles(scope, pinned);
  const stand = result === 'committed' || result === 'unknown';
  const kept = new Set(stand ? winners.map(({ path }) => path) : []);
  // A report is missing if its attempt came late and has removed its own files.
  const read = (name: string) => scope.scratch.readJson<{ files: OutputFile[] }>(name).catch(ignoring('NOT_FOUND'));
  const others: OutputFile[] = [];
  for await (const report of mapOrdered(reports, read, { concurrency: CONCURRENCY }))
    for (const file of report?.files ?? []) if (!kept.has(file.path)) others.push(file);
  // First, so that no late attempt can publish a file after it has been deleted.
  await place.staging.abandon(others);
  if (result === 'undone') await place.folder.delete(winners.map(({ path }) => path));
  if (result !== 'unknown') await place.staging.remove();
  return result;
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
