import { filterRows as filtering } from '../../exec/callbacks/filter-rows.js';
import { flatMapRows as flatMapping } from '../../exec/callbacks/flat-map-rows.js';
import { mapRows as mapping } from '../../exec/callbacks/map-rows.js';
import { type BatchTransform, mapBatches as mappingBatches, pipe as piping } from '../../exec/callbacks/pipe.js';
import type { Callback } from '../../exec/callbacks/row-calls.js';
import { declaredSchema } from '../../io/arrow/declared-schema.js';
import type { LogicalStep } from '../../plan/logical/plan.js';
import type { Schema } from '../../types/data-type.js';
import { checkNames, checkOptions, wrongArgument } from '../arguments.js';

/** The key at which a transform from `spillway/ops` has the function that adds its steps to a pipeline. */
export const STEPS = Symbol('steps');

const CALL_OPTIONS = ['concurrency', 'ordered', 'columns'] as const;

interface Checked<Item> {
  readonly callback: Callback<Item>;
  readonly reads: readonly string[] | undefined;
  readonly declared: Schema;
}

function check<Item>(name: string, call: unknown, options: unknown, others: readonly 'schema'[]): Checked<Item> {
  if (typeof call !== 'function') throw wrongArgument(name, 'a function', call);
  const given = checkOptions(name, options, [...CALL_OPTIONS, ...others]);
  const { concurrency = 1, ordered = true, columns, schema } = given;
  // Without a bound on the calls, there would be none on the rows that wait for them.
  if (typeof concurrency !== 'number' || !Number.isSafeInteger(concurrency) || concurrency < 1) {
    throw wrongArgument(name, 'a concurrency that is a whole number from 1 up', concurrency);
  }
  if (typeof ordered !== 'boolean') throw wrongArgument(name, 'ordered to be true or false', ordered);
  if (columns !== undefined && !Array.isArray(columns)) throw wrongArgument(name, 'columns to be an array', columns);
  return {
    callback: { name, call: call as Callback<Item>['call'], concurrency, ordered },
    reads: columns && checkNames(name, columns),
    declared: declaredSchema(schema) ?? [],
  };
}

/** The step for `mapRows` or `deriveRows`. */
export function mapRows(name: 'mapRows' | 'deriveRows', call: unknown, options: unknown): LogicalStep {
  const { callback, reads, declared } = check(name, call, options, ['schema']);
  const passes = name === 'deriveRows';
  return { op: 'callback', body: mapping(callback, declared, passes), reads, passes, declared };
}

/** The step for `flatMapRows`. */
export function flatMapRows(call: unknown, options: unknown): LogicalStep {
  const { callback, reads, declared } = check('flatMapRows', call, options, ['schema']);
  return { op: 'callback', body: flatMapping(callback, declared), reads, passes: false, declared };
}

/** The step for `filterRows`. */
export function filterRows(call: unknown, options: unknown): LogicalStep {
  const { callback, reads } = check('filterRows', call, options, []);
  return { op: 'callback', body: filtering(callback), reads, passes: true };
}

/** The step for `mapBatches`. */
export function mapBatches(call: unknown, options: unknown): LogicalStep {
  const { callback, reads, declared } = check('mapBatches', call, options, ['schema']);
  const body = piping('mapBatches', mappingBatches(callback), declared);
  return { op: 'callback', body, reads, passes: false, declared };
}

/** The step for `pipe`. */
export function pipe(transform: BatchTransform, options: unknown): LogicalStep {
  if (typeof transform !== 'function') throw wrongArgument('pipe', 'a function from batches to batches', transform);
  const declared = declaredSchema(checkOptions('pipe', options, ['schema']).schema) ?? [];
  const body = piping('pipe', transform, declared);
  return { op: 'callback', body, reads: undefined, passes: false, declared, takesAllRows: true };
}
