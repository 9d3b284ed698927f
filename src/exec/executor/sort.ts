import { RangeCutter } from '../../compute/keys/key-ranges.js';
import { readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { MIB } from '../../memory/sizes.js';
import type { Sorted } from '../../ops/sort/runs.js';
import type { SortBound } from '../../plan/statistics/sort-bound.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { timed } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { type SplitSource, spillableSplits } from '../parallel/split-source.js';
import type { PhysicalNode } from '../physical/plan.js';
import type { Run } from '../run/run.js';
import { HeldBlocks } from './held-blocks.js';
import { exhaust, OperatorChain } from './operator-chain.js';

/** The part of a merge's allowance that the blocks of its runs may fill. The rest is for its ranges. */
const BLOCKS_SHARE = 0.75;

/** Merging takes about as long as decoding the same bytes. */
const MERGE_COST = 1;
/** The rows of the last merge are also turned into columns, and go through the later operators. */
const RANGE_COST = 2;

/** A range has at `most` so many bytes, so that its rows can wait for the consumer. A few are cut for each thread. */
const RANGES = { most: 4 * MIB, perThread: 2 };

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

/**
 * Merges runs into longer ones, on all threads, until what is left can be merged at once. `release` frees the blocks of
 * some runs, and grants their memory to the merge.
 */
async function reduceRuns(
  run: Run,
  metrics: MetricsHandle,
  runs: Set<SpillableBatches>,
  limit: number | undefined,
  release: (runs: readonly SpillableBatches[]) => void,
): Promise<void> {
  const { account } = run.context(metrics);
  const input = { kind: 'runs', limit, merge: (longer: SpillableBatches) => void runs.add(longer) } as const;
  for (;;) {
    const needed = groupsToMerge([...runs], BLOCKS_SHARE * account.allowance, run.memory.threads);
    if (needed.length === 0) return;
    // A run in the heap frees all its bytes by going to disk, so those go first.
    const inHeap = [...runs].filter(({ largest }) => largest === 0);
    const groups = (inHeap.length > 0 ? [inHeap] : needed).map((group) => ({ runs: group }));
    for (const merged of groups.flatMap((group) => group.runs)) runs.delete(merged);
    const splits = spillableSplits(groups, (split) => split.runs, MERGE_COST);
    await exhaust(exchange(run, splits, { input, metrics, operators: [] }));
    release(inHeap);
  }
}

/** The splits of the last merge: ranges of keys, which hold `wanted` rows in all. */
function rangeSplits(run: Run, metrics: MetricsHandle, runs: readonly SpillableBatches[], wanted: number): SplitSource {
  const context = run.context(metrics);
  const { allowance } = context.account;
  const blocks = runs.reduce((sum, { largest }) => sum + largest, 0);
  const room = Math.max((1 - BLOCKS_SHARE) * allowance, (allowance - blocks) / 2);
  const most = RANGES.perThread * run.memory.threads;
  // Merged rows may wait while a join's other side is sorted, and no allowance counts them, so they stay a few batches.
  const size = Math.min(RANGES.most, context.limits.bytes, room / (most + 1));
  // A block has at least one row, so very wide rows leave room for fewer ranges.
  const largest = runs.reduce((bytes, { largest }) => Math.max(bytes, largest), 0);
  const cutter = new RangeCutter(
    context,
    runs.map((rows) => readSpillable(context, rows, 'last')),
  );
  const finished = new Set<number>();
  let released = 0;
  return {
    async *work() {
      let [index, left] = [0, wanted];
      for await (const range of timed(cutter.ranges(size), context)) {
        const split = { range: { ...range, rows: Math.min(range.rows, left) }, index: index++ };
        yield { split, cost: RANGE_COST * range.bytes, footprint: 2 * largest };
        left -= split.range.rows;
        if (left === 0) return;
      }
    },
    depth: Math.max(1, Math.min(most, Math.floor(room / (size + largest)))),
    backlog: 1,
    hasRoom: true,
    finish(split) {
      // A range has slices of the blocks that end in later ones, so they are released in order.
      for (finished.add(split); finished.delete(released); released++) cutter.release();
    },
    close: () => cutter.free(),
  };
}

/** The rows of a chain in order. A `bound` is tightened as the drivers find rows that will be within the limit. */
export function sorted(
  run: Run,
  { id, keys, limit: wanted }: Pick<PhysicalNode<'sort'>, 'id' | 'keys' | 'limit'>,
  input: OperatorChain,
  bound?: SortBound,
): OperatorChain {
  const watched = bound && input.schema.findIndex(({ name }) => name === bound.column);
  const sorting = { keys, limit: wanted, watched };
  const runsMetrics = run.metrics.add(id, 'sort', 'blocking');
  const metrics = run.metrics.add(id, 'merge', 'blocking');

  return new OperatorChain(input.schema, async function* (operators) {
    if (wanted === 0) return;
    using held = new HeldBlocks(run.allocator);
    const runs = new Set<SpillableBatches>();
    const merge = (result: Sorted): void => {
      if ('bound' in result) bound!.tighten(result.bound);
      else runs.add(held.add(result.run));
    };
    await exhaust(input.through({ op: 'sort runs', sorting, merge }, runsMetrics).start());
    const grant = (): void => run.memory.grant([metrics, ...operators.map((operator) => operator.metrics)]);
    grant();
    await reduceRuns(run, metrics, runs, wanted, (merged) => {
      for (const rows of merged) held.release(rows);
      grant();
    });
    if (runs.size === 0) return;
    const splits = rangeSplits(run, metrics, [...runs], wanted ?? Infinity);
    yield* exchange(run, splits, { input: { kind: 'key ranges', schema: input.schema }, metrics, operators });
  });
}
