import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { limit } from '../../ops/limit.js';
import { mergeToRecords } from '../../ops/sort/merge.js';
import type { Sorted } from '../../ops/sort/runs.js';
import { SortBound } from '../../plan/statistics/sort-bound.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { exchange } from '../parallel/exchange.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { PhysicalNode } from '../physical/plan.js';
import type { Run } from '../run/run.js';
import { HeldBlocks } from './held-blocks.js';
import { type Execution, exhaust, OperatorChain, onAllThreads } from './operator-chain.js';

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

/** Merges runs into longer ones, on all threads, until what is left can be merged at once. */
async function reduceRuns(
  run: Run,
  metrics: MetricsHandle,
  runs: Set<SpillableBatches>,
  limit?: number,
): Promise<void> {
  const room = BLOCKS_SHARE * run.context(metrics).account.allowance;
  const input = { kind: 'runs', limit, merge: (longer: SpillableBatches) => void runs.add(longer) } as const;
  for (;;) {
    const groups = groupsToMerge([...runs], room, run.memory.threads).map((group) => ({ runs: group }));
    if (groups.length === 0) return;
    for (const merged of groups.flatMap((group) => group.runs)) runs.delete(merged);
    const splits = spillableSplits(groups, (split) => split.runs, MERGE_COST);
    await exhaust(exchange(run, splits, { input, metrics, operators: [] }));
  }
}

export function sortChain({ run, chainOf, sortBounds }: Execution, node: PhysicalNode<'sort'>): OperatorChain {
  const bound = SortBound.of(node);
  if (bound) sortBounds.set(node.id, bound);
  const [input, top] = [chainOf(node.input), node.perGroup];
  const rows = top
    ? input.through({ op: 'top per group', top }, run.metrics.add(node.id, 'top per group', 'blocking'))
    : input;
  return sorted(run, node, rows, bound);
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

  const records = new OperatorChain(input.schema, async function* (operators) {
    if (wanted === 0) return;
    using held = new HeldBlocks(run.allocator);
    const runs = new Set<SpillableBatches>();
    const merge = (result: Sorted): void => {
      if ('bound' in result) bound!.tighten(result.bound);
      else runs.add(held.add(result.run));
    };
    await exhaust(input.through({ op: 'sort runs', sorting, merge }, runsMetrics).start());
    run.memory.grant([metrics, ...operators.map((operator) => operator.metrics)]);
    await reduceRuns(run, metrics, runs, wanted);
    const context = run.context(metrics);
    const merged = mergeToRecords(context, [...runs]);
    yield* onAllThreads(run, metrics, wanted === undefined ? merged : limit(merged, context, wanted, 0), operators);
  });
  return records.through({ op: 'from records' }, run.metrics.add(id, 'from records'));
}
