import { expectTypeOf } from 'vitest';
import { col, dateRange, lit } from '../../../src/index.js';
import { rowOf, sales } from './sales.js';

const results = sales.select((c) => ({
  parsed: lit('31.01.2026').parseDate('%d.%m.%Y'),
  tried: lit('31.01.2026').tryParseDate('%d.%m.%Y'),
  logged: c.region.parseTimestamp('%c', { timeZone: 'Europe/Oslo' }),
  text: lit(new Date()).format('%Y-%m'),
  unknown: col('anything').format('%Y'),
  at: c.id.fromEpoch('ms'),
  seconds: c.id.fromEpoch('ms').epoch('s'),
  nanoseconds: c.price.fromEpoch('s').epoch('ns'),
  wall: c.id.fromEpoch('s').toZone('Asia/Tokyo').assumeZone('UTC'),
  slot: c.day.truncate('day', { every: 3, timeZone: 'UTC' }),
  week: c.day.isoWeek().add(c.day.isoYear()).add(c.day.dayOfYear()),
}));

expectTypeOf(rowOf(results)).toEqualTypeOf<{
  parsed: Date;
  tried: Date | null;
  logged: Date | null;
  text: string;
  unknown: string | null;
  at: Date;
  seconds: number;
  nanoseconds: bigint;
  wall: Date;
  slot: Date | null;
  week: number | null;
}>();

expectTypeOf(rowOf(dateRange('2026-01-01', new Date(), { months: 1 }))).toEqualTypeOf<{ date: Date }>();

// @ts-expect-error A date needs no parsing.
sales.select((c) => ({ y: c.day.parseDate('%F') }));
// @ts-expect-error A number is not a time.
sales.select((c) => ({ y: c.qty.format('%F') }));
// @ts-expect-error Text is not a count.
sales.select((c) => ({ y: c.region.fromEpoch('s') }));
// @ts-expect-error There is no such unit.
sales.select((c) => ({ y: c.day.epoch('day') }));
// @ts-expect-error Dates are at least a day apart.
dateRange('2026-01-01', '2026-02-01', { hours: 1 });
