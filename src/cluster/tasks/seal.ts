import { invalidPlan } from '../../errors/messages.js';
import { NO_NODE } from '../../exec/metrics/run-metrics.js';
import { quantilesOf } from '../../exec/shuffle/key-sample.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import { freshFileName, parseReceipt } from '../run/files.js';
import type { OperationScope } from '../run/scope.js';
import type { RunState } from '../run/state.js';
import { sum } from '../stages/division.js';
import type { SealedStage } from '../stages/stage.js';
import { MOST_PARTITIONS } from '../stages/stage.js';
import { addRejections } from './rejections.js';
import type { TaskReport } from './run-task.js';
import { IndexBuilder } from './shuffle-index.js';

/** So many reports are read at once. */
const CONCURRENCY = 32;

/** Puts together the reports of a stage's winning attempts. No file of another attempt is ever read. */
export async function sealStage(
  { run, scratch }: OperationScope,
  { running, stages }: RunState,
  receipts: readonly string[],
): Promise<SealedStage> {
  const { id, name, tasks } = running!;
  if (receipts.length !== tasks) throw invalidPlan(`A stage of ${tasks} tasks was given ${receipts.length} receipts.`);
  using index = new IndexBuilder(run.context(run.metrics.add(NO_NODE, 'seal')).account);
  const winners = receipts.map((receipt, task) => parseReceipt(id, task, receipt));
  const read = async (winner: (typeof winners)[number]) =>
    [winner, await scratch.readJson<TaskReport>(winner.report)] as const;
  let bytes: readonly number[] = [];
  const kept: Omit<TaskReport, 'shuffle'>[] = [];
  for await (const [winner, { shuffle, ...report }] of mapOrdered(winners, read, { concurrency: CONCURRENCY })) {
    if (shuffle) {
      index.add(winner, shuffle);
      bytes = shuffle.bytes.map((size, partition) => size + (bytes[partition] ?? 0));
    }
    if (report.sample || report.files) scratch.hold(winner.report.size);
    kept.push(report);
  }
  const [first] = kept as [TaskReport];
  const taskRows = kept.map(({ rows }) => rows);
  return {
    name,
    rows: sum(taskRows),
    bytes,
    rejections: addRejections([stages.at(-1), ...kept].map((part) => part?.rejections)),
    index: await index.write(scratch, id),
    taskRows: bytes.length === 0 && !first.files ? taskRows : undefined,
    quantiles:
      first.sample &&
      quantilesOf(
        kept.map(({ sample }) => sample!),
        MOST_PARTITIONS,
      ),
    keyFilters: first.keyFilters,
    files:
      first.files &&
      (await scratch.writeJson(
        freshFileName('files'),
        kept.flatMap(({ files }) => files!),
      )),
  };
}
