import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { limit } from '../../ops/limit.js';
import { mergeToRecords } from '../../ops/sort/merge.js';
import type { Sorted } from '../../ops/sort/runs.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { SortBound } from '../../plan/statistics/sort-bound.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { exchange } from '../parallel/exchange.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { Run } from '../run/run.js';
import { exhaust, Flow, onAllThreads } from './flow.js';
import { Holdings } from './holdings.js';

/** The part of a merge's allowance that the blocks of its runs may fill. The rest is for what it puts out. */
const BLOCKS_SHARE = 0.75;

/** Merging takes about as long as decoding the same bytes. */
const MERGE_COST = 1;

/** Groups of runs to merge first, so that what is left can be merged at once. None if that is so already. */
function groupsToMerge(runs: readonly SpillableBatches[], room: number, threads: number): SpillableBatches[][] {
  // Those come first that free the most memory for the bytes that are merged.
  const priceOf = ({ bytes, largest }: SpillableBatches): number => bytes / largest;
  const onDisk = runs.filter(({ largest }) => largest > 0).sort((left, right) => priceOf(right) - priceOf(left));
  const groups: SpillableBatches[][] = [];
  let excess = onDisk.reduce((sum, { largest }) => sum + largest, 0) - room;
  while (excess > 0 && onDisk.length > 1 && onDisk.length + groups.length > 2) {
    const group = [onDisk.pop()!];
    let held = group[0]!.largest;
    do {
      const run = onDisk.pop()!;
      group.push(run);
      held += run.largest;
      excess -= run.largest;
    } while (excess > 0 && onDisk.length > 0 && held + onDisk.at(-1)!.largest <= room / threads);
    groups.push(group);
  }
  return groups;
}

async function reduceRuns(
  run: Run,
  metrics: MetricsHandle,
  runs: Set<SpillableBatches>,
  wanted: number | undefined,
): Promise<void> {
  const room = BLOCKS_SHARE * run.context(metrics).account.allowance;
  for (;;) {
    const groups = groupsToMerge([...runs], room, run.affordableThreads);
    if (groups.length === 0) return;
    for (const merged of groups.flat()) runs.delete(merged);
    const source = spillableSplits(
      groups.map((group) => ({ runs: group })),
      (split) => split.runs,
      MERGE_COST,
    );
    await exhaust(
      exchange(run, source, { input: { kind: 'runs', limit: wanted }, metrics, operators: [], settings: run.settings }),
    );
  }
}

export function sortFlow(
  run: Run,
  { keys, limit: wanted }: Pick<BoundStep<'sort'>, 'keys' | 'limit'>,
  input: Flow,
): Flow {
  const bound = wanted === undefined ? undefined : SortBound.of(keys[0]);
  if (bound) input.narrow(bound.column, (column) => bound.conditions(column));
  const watched = bound && input.schema.findIndex(({ name }) => name === bound.column);
  const collect = input.operator({ op: 'sort runs', sorting: { keys, limit: wanted, watched } }, 'sort');
  const metrics = run.addMetrics('merge', 'gathering');
  const decode = input.operator({ op: 'from records' });

  return new Flow(run, input.schema, async function* (operators) {
    if (wanted === 0) return;
    const holdings = new Holdings(run);
    const runs = new Set<SpillableBatches>();
    const receive = (result: Sorted): void => {
      if ('bound' in result) bound!.tighten(result.bound);
      else runs.add(holdings.add([result.run])[0]!);
    };
    try {
      await input.drain(collect, receive);
      run.listen(metrics, receive);
      run.grantMemory([metrics, ...operators.map((operator) => operator.metrics)]);
      await reduceRuns(run, metrics, runs, wanted);
      const context = run.context(metrics);
      const records = mergeToRecords(context, [...runs]);
      yield* onAllThreads(run, metrics, wanted === undefined ? records : limit(records, context, wanted, 0), [
        decode,
        ...operators,
      ]);
    } finally {
      holdings.free();
    }
  });
}
