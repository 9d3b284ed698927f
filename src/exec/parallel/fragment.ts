import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { Batches } from '../../compute/column/column.js';
import { fromRecords } from '../../compute/column/records.js';
import type { Context, Settings } from '../../compute/context.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import type { JoinInput, JoinTable } from '../../compute/join/table.js';
import type { Partitioning } from '../../compute/spill/partitioner.js';
import { normalize } from '../../io/arrow/normalize.js';
import { type CsvFormat, encodeCsv } from '../../io/csv/encode.js';
import { encodeNdjson, ndjsonOverhead } from '../../io/json/encode.js';
import type { ScanTask } from '../../io/parquet/decode/split.js';
import { encodeCells, xlsxOverhead } from '../../io/xlsx/cells.js';
import { partialAggregate } from '../../ops/aggregate/partial.js';
import { expand } from '../../ops/expand.js';
import { type Explosion, explode } from '../../ops/explode.js';
import { filter } from '../../ops/filter.js';
import { collectBuildSide } from '../../ops/join/build.js';
import { type Overflow, probe } from '../../ops/join/probe.js';
import { project } from '../../ops/project.js';
import { reshape } from '../../ops/reshape.js';
import { buildRuns, type Sorting } from '../../ops/sort/runs.js';
import { topRows } from '../../ops/window/top.js';
import type { BoundExpression, Projection } from '../../plan/bound/plan.js';
import type { TopRows } from '../../plan/bound/window.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { addTime, waitedFor } from '../metrics/timing.js';
import type { Input } from './fragment-input.js';

/** A step that needs no row but those it is given, so that any thread can run it on its own part of the input. */
export type Operation =
  | { readonly op: 'filter'; readonly condition: BoundExpression }
  | { readonly op: 'project'; readonly expressions: readonly BoundExpression[] }
  | { readonly op: 'partial aggregate'; readonly plan: Aggregation; readonly partitioning: Partitioning }
  | { readonly op: 'sort runs'; readonly sorting: Sorting }
  /** It loses the order of rows, so only a sort may follow it. */
  | { readonly op: 'top per group'; readonly top: TopRows }
  /** Its `input` schema is that of the rows in the records. */
  | { readonly op: 'from records' }
  | {
      readonly op: 'join build';
      readonly side: JoinInput;
      readonly partitioning: Partitioning;
      readonly watchNulls: boolean;
    }
  | { readonly op: 'join'; readonly spec: JoinSpec; readonly table: JoinTable; readonly overflow: Overflow | undefined }
  | { readonly op: 'expand'; readonly carried: readonly number[]; readonly variants: readonly Projection[] }
  | { readonly op: 'explode'; readonly explosion: Explosion }
  | { readonly op: 'resize'; readonly rows: number }
  | { readonly op: 'arrow' }
  | { readonly op: 'ndjson' }
  | { readonly op: 'xlsx'; readonly timeZone: string | undefined }
  | { readonly op: 'csv'; readonly format: CsvFormat };

export type PhysicalOperator = Operation & { readonly input: Schema; readonly metrics: MetricsHandle };

/** An input and the operators after it, as plain data. Every thread runs the same chain over the splits that it takes. */
export interface Fragment {
  readonly input: Input;
  readonly metrics: MetricsHandle;
  readonly operators: readonly PhysicalOperator[];
  readonly settings: Settings;
}

/** Whether all that a fragment wants of its scan is the number of rows. */
export function onlyCounts({ fields, filters }: ScanTask, [first]: readonly PhysicalOperator[]): boolean {
  if (fields.length > 0 || filters.length > 0 || first?.op !== 'partial aggregate') return false;
  return first.plan.keys.length === 0 && first.plan.aggregates.every(({ input }) => !input);
}

/** Counts the rows that a step puts out, and the time that they take. Its input should be `waitedFor`. */
export async function* measured(input: Batches, context: Context): Batches {
  let start = performance.now();
  for await (const batch of input) {
    addTime(context, start);
    context.counters.add('rows', batch.length);
    yield batch;
    start = performance.now();
  }
  addTime(context, start);
}

export function isBlocking(operation: Operation): boolean {
  if (operation.op === 'partial aggregate') return operation.plan.keys.length > 0;
  return operation.op === 'join'
    ? operation.overflow !== undefined
    : operation.op === 'sort runs' || operation.op === 'top per group' || operation.op === 'join build';
}

/** An operator that puts out no batches, but delivers what it has made of them. */
function sink(work: () => Promise<void>): Batches {
  return { [Symbol.asyncIterator]: () => ({ next: () => work().then(() => ({ done: true, value: undefined })) }) };
}

/** The input of a sink that sets its rows aside, which count as its own. */
async function* counted(input: Batches, { counters }: Context): Batches {
  for await (const batch of input) {
    counters.add('rows', batch.length);
    yield batch;
  }
}

/** For an operator that adds `bytes` to each row, which may be many times what the row held. */
function withOverhead(context: Context, bytes: number): Context {
  const { limits } = context;
  return { ...context, limits: { ...limits, rows: Math.min(limits.rows, Math.ceil(limits.bytes / bytes)) } };
}

function operate(input: Batches, context: Context, operator: PhysicalOperator): Batches {
  switch (operator.op) {
    case 'filter':
      return filter(input, context, operator.input, operator.condition);
    case 'project':
      return project(input, context, operator.input, operator.expressions);
    case 'partial aggregate':
      return sink(() => partialAggregate(input, context, operator.input, operator.plan, operator.partitioning));
    case 'sort runs':
      return sink(() => buildRuns(counted(input, context), context, operator.input, operator.sorting));
    case 'top per group':
      return topRows(input, context, operator.input, operator.top);
    case 'from records':
      return reshape(input, context, (arena, { columns }) => fromRecords(arena, operator.input, columns[0]!));
    case 'join build':
      return sink(() =>
        collectBuildSide(counted(input, context), context, operator.side, operator.partitioning, operator.watchNulls),
      );
    case 'join':
      return probe(input, context, operator.spec, operator.table, operator.overflow);
    case 'expand':
      return expand(input, context, operator.input, operator.carried, operator.variants);
    case 'explode':
      return explode(input, context, operator.input, operator.explosion);
    case 'resize':
      return reshape(input, { ...context, limits: { ...context.limits, rows: operator.rows } }, (_, batch) => batch);
    case 'arrow':
      return reshape(input, context, (arena, batch) => normalize(arena, batch, operator.input));
    case 'ndjson':
      return reshape(input, withOverhead(context, ndjsonOverhead(operator.input)), (arena, batch) => ({
        ...batch,
        columns: [encodeNdjson(arena, batch, operator.input)],
      }));
    case 'xlsx':
      return reshape(input, withOverhead(context, xlsxOverhead(operator.input)), (arena, batch) =>
        encodeCells(arena, batch, operator.input, operator.timeZone),
      );
    case 'csv':
      // The result is one string, but its length stays that of the rows it stands for.
      return reshape(input, context, (arena, batch) => ({
        ...batch,
        columns: [encodeCsv(arena, batch, operator.input, operator.format, context.counters)],
      }));
  }
}

/** Each operator pulls from the one before by a plain call, so a long chain goes on from an empty stack after this many. */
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
