import { afterAll, expect, test, vi } from 'vitest';
import { col, when } from '../../../src/index.js';
import { CALENDAR_UNITS } from '../../../src/plan/calls/time.js';
import { SETTINGS } from '../../support/settings.js';
import { type Cases, duckdb, expectAgreement, tableOf } from './agreement.js';

vi.stubEnv('TZ', 'Asia/Kathmandu');
afterAll(() => void vi.unstubAllEnvs());

const n = col('n');
const UTC = { timeZone: 'UTC' };
const PARTS = ['year', 'quarter', 'month', 'day', 'hour', 'minute', 'second'] as const;

/** Every function of the columns `name` and `other`. */
function casesOf(name: string, other: string, options: { timeZone: string }): Cases {
  const subject = col(name);
  const cases: Cases = {
    [`${name}::date`]: subject.date(options),
    [`isodow(${name})`]: subject.weekday(options),
    [`${name} + to_months(n)`]: subject.plus({ months: n }, options),
    [`${name} + to_days(n)`]: subject.plus({ days: n }, options),
    [`${name} + to_days(1)`]: subject.plus({ days: 1 }, options),
    [`${name} + to_days(-1)`]: subject.plus({ days: -1 }, options),
    [`${name} + to_months(-2) + to_days(7 + n) + to_minutes(60 * n - 5) + to_milliseconds(1001)`]: subject.plus(
      { years: -1, quarters: 3, months: 1, weeks: 1, days: n, hours: n, minutes: -5, seconds: 1, milliseconds: 1 },
      options,
    ),
  };
  for (const part of PARTS) cases[`${part}(${name})`] = subject[part](options);
  for (const unit of CALENDAR_UNITS) {
    if (unit === 'hour') {
      cases[startOfHour(name)] = subject.truncate(unit, options);
      const hours = `date_diff('hour', ${other}, ${name}) - ${hoursTooLate(name)} + ${hoursTooLate(other)}`;
      cases[hours] = subject.diff(col(other), unit, options);
      continue;
    }
    cases[`date_trunc('${unit}', ${name})`] = subject.truncate(unit, options);
    // Days are compared as dates, since DuckDB loses one whose midnight is skipped.
    const as = CALENDAR_UNITS.indexOf(unit) <= CALENDAR_UNITS.indexOf('day') ? '::date' : '';
    cases[`date_diff('${unit}', ${other}${as}, ${name}${as})`] = subject.diff(col(other), unit, options);
  }
  return cases;
}

/** DuckDB truncates the first of two hours that clocks repeat to the start of the second, which lies after it. */
function startOfHour(name: string): string {
  const [theirs, own] = [`date_trunc('hour', ${name})`, `date_trunc('minute', ${name}) - to_minutes(minute(${name}))`];
  return `case when ${theirs} > ${name} then ${own} else ${theirs} end`;
}

function hoursTooLate(name: string): string {
  return `((epoch_ms(date_trunc('hour', ${name})) - epoch_ms(${startOfHour(name)})) // 3600000)`;
}

test("the host's zone is not UTC", () => {
  expect(new Date('2024-01-01').getTimezoneOffset()).toBe(-345);
});

test.each([
  ['America/New_York', ['2024-03-10 07:00', '2024-11-03 06:00', '1883-11-18 17:00', '9999-11-07 06:00'], SETTINGS],
  ['America/Sao_Paulo', ['2018-11-04 03:00', '2018-02-18 02:00']],
  ['America/Havana', ['2024-11-03 05:00', '2024-03-10 05:00']],
  ['Australia/Lord_Howe', ['2024-04-06 15:00', '2024-10-05 15:30']],
  ['Pacific/Apia', ['2011-12-30 10:00', '1892-07-04 11:26']],
  ['America/Boa_Vista', ['2000-10-08 04:00', '2000-10-15 03:00']],
  ['Europe/London', ['1970-01-01 00:00', '1700-03-01 00:00', '2500-03-28 01:00']],
  ['UTC', ['1970-01-01 00:00', '2024-02-29 00:00']],
])('instants in %s agree with DuckDB', async (timeZone, changes, settings = { default: {} }) => {
  const name = timeZone.replace('/', '_');
  await duckdb.connection.run("set timezone = 'UTC'");
  // Times close to each change, and a day or a month from it.
  const instants = await tableOf(
    name,
    `select if(step = 7, null, change + to_days(away) + to_milliseconds(step * 1500001)) as instant,
       change + to_minutes(step * step * step * 97) as other, nullif((row_number() over () % 3 - 1)::integer, step) as n
     from unnest([${changes.map((change) => `timestamptz '${change}'`)}]) changes(change),
       unnest([-31, -1, 0, 1, 30]) days(away), range(-3, 8) steps(step)`,
  );
  await duckdb.connection.run(`set timezone = '${timeZone}'`);
  await expectAgreement(name, instants, casesOf('instant', 'other', { timeZone }), settings);
});

// All are after year 0, before which DuckDB counts one quarter too few.
const local = await tableOf(
  'unzoned',
  `select timestamp '1969-12-31 23:59:59.5' + to_microseconds(nullif(range, 9) * range * range * 250000003000) as clock,
     timestamp '1970-01-31' + to_hours(range * 211) as other, clock::date as day, other::date as other_day,
     clock::timestamp_ms as coarse, other::timestamp_ns as fine, clock::time as time_of_day,
     nullif(range % 30, 3)::integer as n
   from range(-60, 60)`,
);

test.each([
  ['clock', 'other'],
  ['day', 'other_day'],
  ['coarse', 'other_day'],
  ['fine', 'other'],
])('%s has no zone, and is never shifted', async (name, other) => {
  const cases = casesOf(name, other, { timeZone: 'Pacific/Auckland' });
  await expectAgreement('unzoned', local, cases, name === 'day' ? SETTINGS : { default: {} });
});

test('a time of day has the parts of a clock', async () => {
  const parts = (['hour', 'minute', 'second'] as const).map((part) => [
    `${part}(time_of_day)`,
    col('time_of_day')[part](),
  ]);
  await expectAgreement('unzoned', local, Object.fromEntries(parts), { default: {} });
});

test('an instant meets a date on the clock of the zone, which may be an offset', async () => {
  const row = await tableOf('mixed', "select timestamptz '2024-01-31 20:00Z' as instant, date '2024-02-01' as day");
  const instant = col('instant');
  const india = { timeZone: '+05:30' };
  const results = {
    utc: instant.diff(col('day'), 'day'),
    india: instant.diff(col('day'), 'minute', india),
    text: instant.diff('2024-01-31T12:00Z', 'hour'),
  };
  expect(await row.select(results).toArray()).toEqual([{ utc: -1, india: 90, text: 8 }]);
});

test.each(['years', 'days', 'hours'])('too many %s overflow, in live rows only', async (unit) => {
  const rows = await tableOf(
    unit,
    "select timestamptz '2024-01-01 00:00Z' as instant, unnest([0, 9223372036854775807, -2000000000000]) as n",
  );
  const moved = col('instant').plus({ [unit]: n }, { timeZone: 'Europe/Oslo' });
  for (const wild of [n.gt(0), n.lt(0)]) {
    await expect(rows.select({ y: when(wild, moved) }).toArray()).rejects.toMatchObject({ code: 'OVERFLOW' });
  }
  const values = (await rows.select({ y: when(n.eq(0), moved) }).toArray()).map(({ y }) => y);
  expect(values).toEqual([new Date('2024-01-01'), null, null]);
});

test('many times in few days agree with DuckDB', async () => {
  const crowded = await tableOf(
    'crowded',
    `select timestamp '1969-09-25' + to_microseconds(nullif(range % 601, 9) * 28799999999) as clock,
       (timestamp '2024-02-27' + to_minutes(range * 11))::timestamp_ns as fine, clock::date as day,
       fine::date as other_day, 1 as n
     from range(700)`,
  );
  const cases = {
    ...casesOf('clock', 'fine', UTC),
    ...casesOf('fine', 'clock', UTC),
    ...casesOf('day', 'other_day', UTC),
  };
  const chosen = Object.entries(cases).filter(([sql]) => !sql.includes(' + to_') && !sql.includes('millisecond'));
  await expectAgreement('crowded', crowded, Object.fromEntries(chosen), { default: {} });
});
