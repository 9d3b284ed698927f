import { expectTypeOf } from 'vitest';
import type { Decimal } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

const grouped = sales.groupBy('paid').agg((c) => ({
  link: c.price.corr(c.qty),
  joint: c.qty.covariance('weight'),
  usualId: c.id.mode(),
  usualRegion: c.region.mode(),
  bulk: c.qty.gt(100).any(),
  heavy: c.weight.gt(1).every(),
  paidBulk: c.qty.gt(100).any().where(c.paid),
  ids: c.id.stringAgg(','),
  regions: c.region.stringAgg(','),
  middleId: c.id.approxQuantile(0.5),
  highPrice: c.price.approxQuantile(0.9),
  late: c.day.approxQuantile(0.9),
}));
expectTypeOf(rowOf(grouped)).toEqualTypeOf<{
  paid: boolean;
  link: number | null;
  joint: number | null;
  usualId: bigint;
  usualRegion: string | null;
  bulk: boolean;
  heavy: boolean | null;
  paidBulk: boolean | null;
  ids: string;
  regions: string | null;
  middleId: number;
  highPrice: Decimal;
  late: Date | null;
}>();

const whole = sales.agg((c) => ({ paid: c.paid.every(), ids: c.id.stringAgg(','), usual: c.qty.mode() }));
expectTypeOf(rowOf(whole)).toEqualTypeOf<{ paid: boolean | null; ids: string | null; usual: number | null }>();

const windows = sales.select((c) => ({
  soFar: c.id.stringAgg(',').over({ orderBy: 'id' }),
  before: c.paid.any().over({ orderBy: 'id', rows: [-2, -1] }),
}));
expectTypeOf(rowOf(windows)).toEqualTypeOf<{ soFar: string; before: boolean | null }>();

// @ts-expect-error A number is not a condition.
sales.agg((c) => ({ wrong: c.qty.any() }));
// @ts-expect-error Text has no correlation.
sales.agg((c) => ({ wrong: c.region.corr(c.qty) }));
// @ts-expect-error Nor has anything with text.
sales.agg((c) => ({ wrong: c.qty.covariance(c.region) }));
// @ts-expect-error Nothing lies between two booleans.
sales.agg((c) => ({ wrong: c.paid.approxQuantile(0.5) }));
