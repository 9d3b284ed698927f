import { expectTypeOf } from 'vitest';
import {
  and,
  type Condition,
  coalesce,
  col,
  count,
  type Decimal,
  type Expression,
  lit,
  or,
  when,
} from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

declare const amount: number;
declare const text: string;

const arithmetic = sales.select((c) => ({
  integers: c.qty.add(1),
  nullable: c.qty.mul(c.weight),
  bigints: c.id.add(1),
  fraction: c.id.mul(0.5),
  eitherLiteral: c.id.mul(amount),
  eitherColumn: c.id.mul(c.qty),
  decimals: c.price.mul(lit(1).sub(c.price)).add('0.01').add(c.id),
  decimalOrFloat: c.price.mul(c.qty),
  negated: c.price.neg().abs(),
  halved: c.price.div(2),
  ratio: c.qty.div(c.qty),
  byZero: c.qty.mod(0),
  byAmount: c.qty.div(amount),
  exact: c.qty.div(3, { scale: 2 }),
}));
expectTypeOf(rowOf(arithmetic)).toEqualTypeOf<{
  integers: number;
  nullable: number | null;
  bigints: bigint;
  fraction: number;
  eitherLiteral: bigint | number;
  eitherColumn: bigint | number;
  decimals: Decimal;
  decimalOrFloat: Decimal | number;
  negated: Decimal;
  halved: number;
  ratio: number | null;
  byZero: number | null;
  byAmount: number | null;
  exact: Decimal;
}>();

const logic = sales.select((c) => ({
  sure: and(c.qty.gt(1), c.paid.not(), c.price.between(0.5, text)),
  unsure: or(c.paid, c.day.lt('2026-01-01')),
  known: c.region.isNotNull(),
  member: c.qty.isIn([1, 2n]),
  memberOrNull: c.qty.isIn(new Set([1, null])),
  cast: c.qty.cast('decimal(12,2)'),
  tried: c.qty.tryCast('int64'),
  filled: coalesce(c.region, 'none'),
  unfilled: coalesce(c.weight, null),
  date: coalesce(c.day, '2026-01-01'),
  size: when(c.qty.gt(9), 'large').when(c.weight.gt(1), 'heavy').otherwise('small'),
  open: when(c.paid, c.price),
  closed: when(c.paid, 0).otherwise(c.price),
  constant: 'x',
  nothing: null,
}));
expectTypeOf(rowOf(logic)).toEqualTypeOf<{
  sure: boolean;
  unsure: boolean | null;
  known: boolean;
  member: boolean;
  memberOrNull: boolean | null;
  cast: Decimal;
  tried: bigint | null;
  filled: string;
  unfilled: number | null;
  date: Date;
  size: string;
  open: Decimal | null;
  closed: Decimal;
  constant: string;
  nothing: null;
}>();

const untyped = sales.filter(col('paid')).select((c) => ({
  sum: col('x').add(c.qty),
  reversed: c.qty.add(col('x')),
  test: c.day.gt(col('x')),
  quotient: col('x').div(2),
  cast: col('x').cast('string'),
  filled: coalesce(col('x'), 0),
  asserted: col<bigint>('x').add(1),
}));
expectTypeOf(rowOf(untyped)).toEqualTypeOf<{
  sum: unknown;
  reversed: unknown;
  test: boolean | null;
  quotient: number | null;
  cast: string | null;
  filled: unknown;
  asserted: bigint;
}>();

// Conditions and expressions can be collected and passed around.
sales.filter((c) => {
  const conditions: Condition[] = [c.qty.gt(1), c.region.eq('north')];
  let any: Expression<boolean | null> = c.qty.eq(0);
  any = any.or(c.region.eq(text));
  return and(any, ...conditions);
});

sales.derive((c) => ({
  // @ts-expect-error No such column.
  a: c.regoin,
  // @ts-expect-error Text beside a number.
  b: c.qty.eq('5'),
  // @ts-expect-error A number beside text.
  c: c.region.lt(c.qty),
  // @ts-expect-error A decimal is not text, though it is a string in rows.
  d: c.region.eq(c.price),
  // @ts-expect-error Text that is not a number beside a decimal.
  e: c.price.gt('cheap'),
  // @ts-expect-error Arithmetic on text.
  f: c.region.add('x'),
  // @ts-expect-error A number beside a date.
  g: c.day.between('2026-01-01', 5),
  // @ts-expect-error A list of the wrong kind.
  h: c.qty.isIn(['a']),
  // @ts-expect-error Text is not a list.
  i: c.region.isIn('abc'),
  // @ts-expect-error Logic on a number.
  j: c.qty.and(c.paid),
  // @ts-expect-error No such type.
  k: c.qty.cast('int'),
  // @ts-expect-error Results of different kinds.
  l: when(c.paid, c.qty).otherwise('none'),
  // @ts-expect-error Operands of different kinds.
  m: coalesce(c.region, 0),
}));
sales.agg((c) => ({
  // @ts-expect-error A sum of dates.
  n: c.day.sum(),
  // @ts-expect-error Only aggregates have `where`.
  o: c.qty.where(c.paid),
  // @ts-expect-error A number is no condition.
  p: count().where(c.qty),
}));
