import { SpillwayError } from '../../errors/spillway-error.js';
import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { formatExpression } from '../../plan/bound/expressions.js';
import type { BoundAggregate, BoundExpression, Reduction } from '../../plan/bound/plan.js';
import { overflowAdvice } from '../../types/conversion-advice.js';
import { type DataType, INT64, isNested, scaleOf, typeName } from '../../types/data-type.js';
import { exactToFloat } from '../cast/cast.js';
import { type Column, storageOf, withValidity } from '../column/column.js';
import { type Checked, integerConstant } from '../column/operand.js';
import { toStorage } from '../column/take.js';
import { exactArithmetic, fit, floatArithmetic } from '../elementwise/arithmetic.js';
import { exactOperands } from '../elementwise/number-keys.js';
import type { Accumulator } from './accumulator.js';
import { BooleanExtreme, BytesExtreme, Extreme } from './extremes.js';
import { estimateQuantiles, Histogram } from './histogram.js';
import { Moments, sampleVariance } from './moments.js';
import { Presence } from './presence.js';
import { QuantileValues, selectQuantiles } from './selection.js';
import { estimateCounts, Sketch } from './sketch.js';
import { Counter, EXCESS_UNIT, ExactSum, FloatSum, WideSum } from './sums.js';

/** What an accumulator keeps. Aggregates are made of these and share them, as the sum and average of a column do. */
export type AccumulatorKind =
  'rows' | 'nulls' | 'presence' | 'sum' | 'min' | 'max' | 'moments' | 'sketch' | 'values' | 'histogram';

/** What an accumulator of an aggregate is given for each row, if anything. */
export function inputOf(part: AccumulatorKind, { input }: BoundAggregate): BoundExpression | undefined {
  if (part === 'sketch') return { op: 'hash', args: [input!], type: INT64, nullable: true };
  return part === 'rows' ? undefined : input;
}

export function createAccumulator(
  account: Account,
  part: AccumulatorKind,
  input: BoundExpression | undefined,
): Accumulator {
  if (part === 'rows' || part === 'nulls') return new Counter(account, part);
  if (part === 'presence') return new Presence(account);
  if (part === 'moments') return new Moments(account);
  if (part === 'sketch') return new Sketch(account);
  if (part === 'histogram') return new Histogram(account);
  if (part === 'values') return new QuantileValues(account);
  const { type } = input!;
  const storage = storageOf(type);
  if (part === 'sum') {
    if (storage === StorageType.F64) return new FloatSum(account);
    return type.kind === 'decimal' && storage === StorageType.I128 ? new WideSum(account) : new ExactSum(account);
  }
  if (storage === StorageType.Bytes || isNested(type)) return new BytesExtreme(account, type, part === 'max');
  if (storage === StorageType.Bit) return new BooleanExtreme(account, part === 'min');
  return new Extreme(account, storage, part === 'max');
}

interface AggregateFunction {
  readonly parts: readonly AccumulatorKind[];
  /** The results, from the states of `parts`. */
  finish(arena: Arena, states: readonly Column[], input: BoundExpression, type: DataType, fraction?: number): Column;
}

function countValues(arena: Arena, rows: Column, nulls: Column): Column {
  return exactArithmetic(arena, 'sub', rows, nulls, rows.length).column;
}

/** The totals in the states of an exact sum. If any passes 128 bits, at least one is marked as failed. */
function exactTotal(arena: Arena, states: Column): Checked {
  const { length } = states;
  const [sums, excess] = states.children;
  if (!sums) return { column: states, failed: 0 };
  const extra = exactArithmetic(arena, 'mul', excess!, integerConstant(arena, EXCESS_UNIT), length);
  const { column, failed } = exactArithmetic(arena, 'add', sums, extra.column, length);
  return { column, failed: failed || extra.failed };
}

/** The totals in the states of any sum, as floats. */
function floatTotal(arena: Arena, states: Column, scale: number): Column {
  const [sums = states, excess] = states.children;
  if (sums.storage === StorageType.F64) return sums;
  const totals = exactToFloat(arena, sums, scale);
  if (!excess) return totals;
  const [values, power] = exactOperands(arena, toStorage(arena, sums, StorageType.I128), scale).source;
  arena.kernels.excessToFloat(totals.values, values, excess.values, power, states.length);
  return totals;
}

const first = (_: Arena, [state]: readonly Column[]): Column => state!;

function spread(root: boolean): AggregateFunction {
  return {
    parts: ['moments'],
    finish: (arena, [moments]) => sampleVariance(arena, moments!.children[0]!, moments!.children[2]!, root),
  };
}

const FUNCTIONS: Record<Reduction | 'quantile', AggregateFunction> = {
  count: { parts: ['rows', 'nulls'], finish: (arena, [rows, nulls]) => countValues(arena, rows!, nulls!) },
  approxCountDistinct: { parts: ['sketch'], finish: (arena, [sketches]) => estimateCounts(arena, sketches!) },
  quantile: {
    parts: ['values'],
    finish: (arena, [lists], _, type, fraction) => selectQuantiles(arena, lists!, fraction!, type),
  },
  approxQuantile: {
    parts: ['histogram'],
    finish: (arena, [states], _, type, fraction) => estimateQuantiles(arena, states!, fraction!, type),
  },
  min: { parts: ['min'], finish: first },
  max: { parts: ['max'], finish: first },
  sum: {
    parts: ['presence', 'sum'],
    finish(arena, [presence, sums], input, type) {
      const validity = presence!.values;
      if (sums!.storage === StorageType.F64) return withValidity(sums!, validity);
      const { column, failed } = fit(arena, exactTotal(arena, sums!), type);
      if (failed === 0) return withValidity(column, validity);
      const message = `The sum of ${formatExpression(input)} overflows ${typeName(type)}. ${overflowAdvice(type)}`;
      throw new SpillwayError('OVERFLOW', message);
    },
  },
  avg: {
    parts: ['rows', 'nulls', 'sum'],
    finish(arena, [rows, nulls, sums], input) {
      const total = floatTotal(arena, sums!, scaleOf(input.type));
      const count = exactToFloat(arena, countValues(arena, rows!, nulls!), 0);
      return floatArithmetic(arena, 'div', total, count, total.length);
    },
  },
  variance: spread(false),
  stddev: spread(true),
};

const COUNT_ROWS: AggregateFunction = { parts: ['rows'], finish: first };

export function functionOf({ fn, input }: BoundAggregate): AggregateFunction {
  return input ? FUNCTIONS[fn as keyof typeof FUNCTIONS] : COUNT_ROWS;
}
