// The operators that need no rows but those they are given, so that every driver can run them on its own splits.

import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { AsOfIndex } from '../../compute/join/as-of-index.js';
import type { AsOfSpec } from '../../compute/join/as-of-matcher.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import type { JoinTable } from '../../compute/join/table.js';
import type { SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { normalize } from '../../io/arrow/normalize.js';
import { type CsvFormat, encodeCsv } from '../../io/csv/encode.js';
import { encodeNdjson, ndjsonOverhead } from '../../io/json/encode.js';
import { encodeFrame } from '../../io/shuffle/frames.js';
import { type CellOptions, encodeCells, xlsxOverhead } from '../../io/xlsx/cells.js';
import { MIB } from '../../memory/sizes.js';
import { partialAggregate } from '../../ops/aggregate/partial.js';
import { type PartitionedStates, partitionStates } from '../../ops/aggregate/partition-states.js';
import { aggregateSorted } from '../../ops/aggregate/sorted.js';
import { expand } from '../../ops/expand.js';
import { explode } from '../../ops/explode.js';
import { filter } from '../../ops/filter.js';
import type { HashPartitioning } from '../../ops/hash-partitioner.js';
import { lookUpAsOf } from '../../ops/join/as-of.js';
import { type BuildRows, collectBuildSide } from '../../ops/join/build.js';
import { type Overflow, probe } from '../../ops/join/probe.js';
import { limitValues } from '../../ops/limit-values.js';
import { project } from '../../ops/project.js';
import type { Repartitioned } from '../../ops/repartition.js';
import { bounded, reshape } from '../../ops/reshape.js';
import type { ShufflePartitioning } from '../../ops/shuffle.js';
import { choosePartitions, collectPartitions } from '../../ops/shuffle.js';
import { type PartitionedSorting, partitionForSort } from '../../ops/sort/partitions.js';
import { buildRuns, type Sorted, type Sorting } from '../../ops/sort/runs.js';
import { topRows } from '../../ops/window/top.js';
import { computeWindows } from '../../ops/window/window.js';
import type { BoundWindow, TopRows } from '../../plan/bound/window.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { measured, waitedFor } from '../metrics/timing.js';
import type { PhysicalNode } from '../physical/plan.js';

/** The kinds of node that are such an operator as they stand. */
const PARALLEL_NODES = ['filter', 'project', 'expand', 'explode', 'limit values'] as const;

export type ParallelNode = PhysicalNode<(typeof PARALLEL_NODES)[number]>;

export function isParallel(node: PhysicalNode): node is ParallelNode {
  return PARALLEL_NODES.some((op) => op === node.op);
}

/**
 * A blocking operator. It consumes a driver's rows, and finishes with results that are plain data. `merge` gets those
 * of all drivers, on the calling thread, and from then on owns any memory that they name.
 */
export interface OperatorSink<Result> {
  merge(result: Result): void;
}

type WithoutPlace<Node> = Node extends unknown ? Omit<Node, 'id' | 'input' | 'schema'> : never;

export type Operation =
  | WithoutPlace<ParallelNode | PhysicalNode<'partial aggregate'>>
  | ({ readonly op: 'repartition'; readonly partitioning: HashPartitioning } & OperatorSink<PartitionedStates>)
  | ({
      readonly op: 'join build';
      readonly partitioning: HashPartitioning;
      readonly watchNulls: boolean;
    } & OperatorSink<BuildRows>)
  /** It is a sink only for the rows of the partitions that overflow. */
  | ({
      readonly op: 'join probe';
      readonly spec: JoinSpec;
      readonly table: JoinTable;
      readonly overflow: Overflow | undefined;
    } & OperatorSink<SpillableBatches[]>)
  | ({ readonly op: 'sort runs'; readonly sorting: Sorting } & OperatorSink<Sorted>)
  | ({ readonly op: 'sort partitions'; readonly sorting: PartitionedSorting } & OperatorSink<Repartitioned>)
  | { readonly op: 'as-of lookup'; readonly spec: AsOfSpec; readonly index: AsOfIndex }
  /** These two are given one sorted partition at a time. */
  | { readonly op: 'window'; readonly windows: readonly BoundWindow[] }
  | ({ readonly op: 'aggregate in order' } & Aggregation)
  /** It loses the order of rows, so only a sort may follow it. */
  | { readonly op: 'top per group'; readonly top: TopRows }
  | { readonly op: 'resize'; readonly rows: number }
  /** It adds a last column, by which the next one collects the rows. */
  | { readonly op: 'choose partitions'; readonly partitioning: ShufflePartitioning }
  | ({ readonly op: 'collect partitions'; readonly count: number } & OperatorSink<SpillableBatches[]>)
  | { readonly op: 'frame'; readonly compresses: boolean }
  | { readonly op: 'arrow' }
  | { readonly op: 'ndjson' }
  | { readonly op: 'xlsx'; readonly cells: CellOptions }
  | { readonly op: 'csv'; readonly format: CsvFormat };

export type PhysicalOperator = Operation & {
  readonly input: Schema;
  readonly schema: Schema;
  readonly metrics: MetricsHandle;
  /** How many splits have reached it. Fragments that feed it in turn each number their splits on from here. */
  readonly splits: { count: number };
};

/** An operator that puts out no batches. It does all its work when it is first pulled. */
function sink(consume: () => Promise<void>): Batches {
  const next = () => consume().then(() => ({ done: true, value: undefined }) as const);
  return { [Symbol.asyncIterator]: () => ({ next }) };
}

/** Counts the rows that a sink takes in as its own. */
async function* counted(input: Batches, { counters }: Context): Batches {
  for await (const batch of input) {
    counters.add('rows', batch.length);
    yield batch;
  }
}

/** What leaves the engine lies outside the budget, and a reader of Arrow files holds each of their batches whole. */
const OUTPUT_BATCH: BatchLimits = { rows: 32_768, bytes: 2 * MIB };

/** For an operator that prepares rows for output. It may add `overhead` bytes to each, many times what the row held. */
function forOutput(context: Context, overhead = 1): Context {
  const bytes = Math.min(context.limits.bytes, OUTPUT_BATCH.bytes);
  const rows = Math.min(context.limits.rows, OUTPUT_BATCH.rows, Math.ceil(bytes / overhead));
  return { ...context, limits: { rows, bytes } };
}

function operate(input: Batches, context: Context, operator: PhysicalOperator): Batches {
  const schema = operator.input;
  switch (operator.op) {
    case 'filter':
      return filter(input, context, schema, operator.condition);
    case 'project':
      return project(input, context, schema, operator.expressions);
    case 'expand':
      return expand(input, context, schema, operator.schema, operator.variants);
    case 'explode':
      return explode(input, context, schema, operator);
    case 'limit values':
      return limitValues(input, context, schema, operator);
    case 'partial aggregate':
      return partialAggregate(input, context, schema, operator);
    case 'repartition':
      return sink(() => partitionStates(input, context, operator.partitioning).then(operator.merge));
    case 'join build': {
      const { partitioning, watchNulls, merge } = operator;
      return sink(() => collectBuildSide(counted(input, context), context, partitioning, watchNulls).then(merge));
    }
    case 'join probe':
      return probe(input, context, operator, operator.merge);
    case 'sort runs':
      return sink(() => buildRuns(counted(input, context), context, schema, operator.sorting, operator.merge));
    case 'sort partitions':
      return sink(() =>
        partitionForSort(counted(input, context), context, schema, operator.sorting).then(operator.merge),
      );
    case 'as-of lookup':
      return lookUpAsOf(input, context, operator.spec, operator.index);
    case 'window':
      return computeWindows(input, context, schema, operator);
    case 'aggregate in order':
      return aggregateSorted(input, context, schema, operator);
    case 'top per group':
      return topRows(input, context, schema, operator.top);
    case 'resize':
      return bounded(input, { ...context, limits: { ...context.limits, rows: operator.rows } });
    case 'choose partitions':
      return choosePartitions(input, context, schema, operator.partitioning);
    case 'collect partitions':
      return sink(() => collectPartitions(input, context, operator.count).then(operator.merge));
    case 'frame':
      return reshape(input, context, (arena, batch) => ({
        ...batch,
        columns: [encodeFrame(arena, batch, operator.compresses)],
      }));
    case 'arrow':
      return reshape(input, forOutput(context), (arena, batch) => normalize(arena, batch, schema));
    case 'ndjson':
      return reshape(input, forOutput(context, ndjsonOverhead(schema)), (arena, batch) => ({
        ...batch,
        columns: [encodeNdjson(arena, batch, schema)],
      }));
    case 'xlsx':
      return reshape(input, forOutput(context, xlsxOverhead(schema)), (arena, batch) =>
        encodeCells(arena, batch, schema, operator.cells),
      );
    case 'csv':
      // The result is one string, but its length stays that of the rows it stands for.
      return reshape(input, forOutput(context), (arena, batch) => ({
        ...batch,
        columns: [encodeCsv(arena, batch, schema, operator.format, context.counters)],
      }));
  }
}

/** An operator pulls from the one before by a plain call, so a chain goes on from an empty stack after this many. */
const OPERATORS_PER_STACK = 32;

export function applyOperators(
  input: Batches,
  operators: readonly PhysicalOperator[],
  contextOf: (metrics: MetricsHandle) => Context,
): Batches {
  return operators.reduce((batches, operator, index) => {
    const context = contextOf(operator.metrics);
    const source = (index + 1) % OPERATORS_PER_STACK === 0 ? onFreshStack(() => batches) : batches;
    return measured(operate(waitedFor(source, context), context, operator), context);
  }, input);
}

/** The count of splits for rows that go through these operators. Whatever feeds an earlier one feeds the last too. */
export function splitCounterOf(operators: readonly PhysicalOperator[]): { count: number } {
  return operators.at(-1)?.splits ?? { count: 0 };
}
