import { describe, expect, test } from 'vitest';
import { col, concat, lit, type RunStats, when } from '../../../src/index.js';
import { tableOf } from '../../compute/functions/agreement.js';
import { SETTINGS } from '../../support/settings.js';

const [name, day, instant, id] = [col('name'), col('day'), col('instant'), col('id')];

// Four row groups, of 2,048 days each, whose names start with é0 to é3.
const events = await tableOf(
  'events',
  `select range::integer as id, 'é' || id // 2048 || '-' || id as name, date '2000-05-24' + id as day,
     to_timestamp(epoch(day) + 80000) as instant from range(8192)`,
);

describe('pruning', () => {
  test.each([
    ['startsWith', name.startsWith('é1'), 1],
    ['not startsWith', name.startsWith('é1').not(), 3],
    ['a prefix like', name.like('é2%'), 1],
    ['a like that starts with text', name.like('é2-%7'), 1],
    ['not such a like', name.like('é2-%7').not(), 4],
    ['a like that starts with a wildcard', name.like('_2%'), 4],
    ['year of a date', day.year().eq(2006), 1],
    ['year in a list', instant.year().isIn([2001, 2020]), 2],
    ['year in a zone', instant.year({ timeZone: 'Asia/Tokyo' }).eq(2006), 2],
    ['date', instant.date().lte('2005-12-31'), 1],
    ['date in a zone', instant.date({ timeZone: 'Asia/Tokyo' }).eq('2006-01-01'), 2],
    ['a folded date', day.lt(lit('2006-02-01').plus({ months: -1 })), 1],
    ['a folded timestamp beside a date', day.lt(lit(new Date('2006-01-02')).plus({ hours: -25 })), 1],
    ['a folded date beside a timestamp', instant.lt(lit('2006-02-01').truncate('year')), 1],
    ['folded text', name.startsWith(concat(lit('É').lower(), 3)), 1],
  ])('sees through %s', async (_, condition, groups) => {
    const stats: RunStats[] = [];
    const kept = events.filter(condition).agg({ rows: id.count(), total: id.sum() });
    const rows = await kept.toArray({ onProgress: (latest) => void stats.push(latest) });
    expect(rows).toEqual(await kept.toArray(SETTINGS['a tiny budget, unoptimised']));
    expect(rows[0]!.rows).toBeGreaterThan(0);
    expect(stats.at(-1)!.rowGroupsRead).toBe(groups);
  });
});

test('explain shows calls with their options, and folded ones as values', async () => {
  const plan = await events
    .select({
      a: instant.truncate('week', { timeZone: 'Europe/Oslo' }).plus({ days: 1, hours: id.cast('int64') }),
      b: name.matches(/^é\d/iu),
      c: lit(2).pow(10).sqrt(),
      d: day.year({ timeZone: 'Europe/Oslo' }),
    })
    .explain();
  expect(plan).toContain(
    "plus(truncate(instant, unit: 'week', timeZone: 'Europe/Oslo'), days: 1, hours: CAST(id AS int64)) AS a",
  );
  expect(plan).toContain('matches(name, /^é\\d/iu) AS b');
  expect(plan).toContain('32 AS c');
  expect(plan).toContain('year(day) AS d');
});

test('a call on literals that overflows fails only where it is used', async () => {
  const never = lit('2024-01-01').plus({ years: 10 ** 9 });
  expect(await events.filter(when(id.lt(0), never).isNull()).count()).toBe(8192);
  await expect(events.select({ never }).toArray()).rejects.toMatchObject({ code: 'OVERFLOW' });
});

test.each([
  [() => day.truncate('months' as never), 'truncate() has no unit "months". Did you mean "month"?'],
  [() => day.diff(day, undefined as never), 'diff() needs a unit'],
  [() => day.year({ timeZone: 'Mars/Olympus' }), 'year() needs a known time zone'],
  [() => day.year({ timeZone: '+25:00' }), 'year() needs a known time zone'],
  [() => day.year({ timezone: 'UTC' } as never), 'Did you mean "timeZone"?'],
  [() => day.plus({ day: 1 } as never), 'Did you mean "days"?'],
  [() => day.plus({}), 'plus() needs at least one amount'],
  [() => day.plus({ days: 1.5 }), 'plus() needs a whole number as days, but got the number 1.5'],
  [() => day.diff('2024-02-30', 'day'), 'is not a valid date'],
  [() => name.year(), "year() needs a date or a timestamp, but got name (string). Convert the text with .cast('date')"],
  [() => name.like('a!', { escape: '!' }), 'ends in its escape character'],
  [() => name.like('a', { escape: '!!' }), 'one character as its escape'],
  [() => name.like(name, { escape: '!' }), 'a plain pattern to go with an escape'],
  [() => name.matches('a' as never), 'matches() needs a RegExp'],
  [() => name.slice(0.5), 'slice() needs a whole number as a position'],
  [() => id.lower(), "lower() needs text, but got id (int32). Convert it with .cast('string')."],
  [() => name.round(), 'round() needs a number'],
  [() => id.round(0.5), 'round() needs a whole number of digits'],
  [() => name.contains('a') && name.contains('b'), 'built a condition and left it out'],
])('a mistake is INVALID_PLAN before any rows are read: %s', async (build, message) => {
  const planning = (async () => events.select({ y: build }).schema())();
  await expect(planning).rejects.toMatchObject({ code: 'INVALID_PLAN', message: expect.stringContaining(message) });
});

test('an argument that planning turns into null is still null', async () => {
  const missing = when(lit('a').contains('b'), 'x');
  const parity = when(id.mod(2).eq(0), 'null').otherwise('odd');
  expect(
    await events
      .derive({ missing })
      .filter(parity.contains(col('missing')).isNull())
      .count(),
  ).toBe(8192);
  expect(
    await events
      .select({ y: concat(parity, missing) })
      .limit(2)
      .toArray(),
  ).toEqual([{ y: 'null' }, { y: 'odd' }]);
});
