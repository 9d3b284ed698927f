import { SpillwayError } from '../../errors.js';
import { Lane } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { BoundAggregate, BoundExpression } from '../../plan/bound.js';
import { formatExpression } from '../../plan/expressions.js';
import { type DataType, isNested, scaleOf, typeName } from '../../plan/types.js';
import { type Column, laneOf, withValidity } from '../column.js';
import { exactArithmetic, fit, floatArithmetic } from '../expression/arithmetic.js';
import { exactToFloat } from '../expression/cast.js';
import { compareWithZero } from '../expression/compare.js';
import type { Accumulator } from './accumulator.js';
import { BytesExtreme, Extreme } from './extremes.js';
import { Counter, ExactSum, FloatSum } from './sums.js';

/** What an accumulator keeps. Aggregates are made of these and share them, as the sum and average of a column do. */
export type Part = 'rows' | 'nulls' | 'sum' | 'min' | 'max';

export function createAccumulator(account: Account, part: Part, input: BoundExpression | undefined): Accumulator {
  if (part === 'rows' || part === 'nulls') return new Counter(account, part);
  const lane = laneOf(input!.type);
  if (part === 'sum')
    return lane === Lane.F64 ? new FloatSum(account) : new ExactSum(account, formatExpression(input!));
  if (lane === Lane.Bytes || isNested(input!.type)) return new BytesExtreme(account, input!.type, part === 'max');
  return new Extreme(account, lane, part === 'max');
}

interface AggregateFunction {
  readonly parts: readonly Part[];
  /** The results, from the states of `parts`. */
  finish(arena: Arena, states: readonly Column[], input: BoundExpression, type: DataType): Column;
}

function countValues(arena: Arena, rows: Column, nulls: Column): Column {
  return exactArithmetic(arena, 'sub', rows, nulls, rows.length).column;
}

const first = (_: Arena, [state]: readonly Column[]): Column => state!;

const FUNCTIONS: Record<BoundAggregate['fn'], AggregateFunction> = {
  count: { parts: ['rows', 'nulls'], finish: (arena, [rows, nulls]) => countValues(arena, rows!, nulls!) },
  min: { parts: ['min'], finish: first },
  max: { parts: ['max'], finish: first },
  sum: {
    parts: ['rows', 'nulls', 'sum'],
    finish(arena, [rows, nulls, sums], input, type) {
      const validity = compareWithZero(arena, 'gt', countValues(arena, rows!, nulls!), rows!.length).values;
      const column = withValidity(sums!, validity);
      if (column.lane === Lane.F64) return column;
      const result = fit(arena, { column, failed: 0 }, type);
      if (result.failed === 0) return result.column;
      const message = `The sum of ${formatExpression(input)} overflows ${typeName(type)}. Cast it to a wider type first.`;
      throw new SpillwayError('OVERFLOW', message);
    },
  },
  avg: {
    parts: ['rows', 'nulls', 'sum'],
    finish(arena, [rows, nulls, sums], input) {
      const total = sums!.lane === Lane.F64 ? sums! : exactToFloat(arena, sums!, scaleOf(input.type));
      return floatArithmetic(
        arena,
        'div',
        total,
        exactToFloat(arena, countValues(arena, rows!, nulls!), 0),
        total.length,
      );
    },
  },
};

const COUNT_ROWS: AggregateFunction = { parts: ['rows'], finish: first };

export function functionOf({ fn, input }: BoundAggregate): AggregateFunction {
  return input ? FUNCTIONS[fn] : COUNT_ROWS;
}
