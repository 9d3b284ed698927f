import { expect, test } from 'vitest';
import { col, fromRows, lit, when } from '../../../src/index.js';
import type { CalendarUnit } from '../../../src/plan/calls/time.js';
import { SETTINGS } from '../../support/settings.js';
import { type Cases, duckdb, expectAgreement, tableOf } from './agreement.js';

const ONCE = { default: {} };
const [clock, instant, day] = [col('clock'), col('instant'), col('day')];

await duckdb.connection.run("set timezone = 'UTC'");
const times = await tableOf(
  'times',
  `select if(step = 3, null, make_timestamp(year, 1, 1, 0, 0, 0) + to_microseconds(step * 90061001001 * abs(step))) as clock,
     clock::date as day, clock::timestamptz as instant, clock::timestamp_ns as fine, clock::time as time_of_day,
     epoch_us(clock) as us, us // 1000 as ms, (us // 1000000000)::integer as s, ms / 1000 as float,
     (ms * 0.001)::decimal(18,3) as exact
   from unnest([1900, 1970, 2000, 2016, 2017, 2018, 2019, 2020, 2021, 2022]) years(year), range(-12, 13) steps(step)`,
);

test('weeks and days of the year agree with DuckDB', async () => {
  const cases: Cases = {};
  for (const name of ['instant', 'day']) {
    cases[`week(${name})`] = col(name).isoWeek();
    cases[`isoyear(${name})`] = col(name).isoYear();
    cases[`dayofyear(${name})`] = col(name).dayOfYear();
  }
  const zone = { timeZone: 'Pacific/Honolulu' };
  const local = "timezone('Pacific/Honolulu', instant)";
  cases[`week(${local})`] = instant.isoWeek(zone);
  cases[`isoyear(${local})`] = instant.isoYear(zone);
  cases[`dayofyear(${local})`] = instant.dayOfYear(zone);
  await expectAgreement('times', times, cases);
});

test('epochs agree with DuckDB', async () => {
  await expectAgreement('times', times, {
    'to_timestamp(s)': col('s').fromEpoch('s'),
    'to_timestamp(float)': col('float').fromEpoch('s'),
    'to_timestamp(exact)': col('exact').fromEpoch('s'),
    'epoch_ms(ms)': col('ms').fromEpoch('ms'),
    us: col('us').fromEpoch('us').epoch('us'),
    'us * 1000 + 1': col('us').mul(1000).add(1).fromEpoch('ns').epoch('ns'),
    'floor(epoch(instant))::bigint': instant.epoch('s'),
    'floor(epoch(fine))::bigint': col('fine').epoch('s'),
    'floor(epoch(time_of_day))::bigint': col('time_of_day').epoch('s'),
    'floor(epoch_us(clock) / 1000)::bigint': clock.epoch('ms'),
    'epoch_us(fine)': col('fine').epoch('us'),
    'epoch_ns(clock)': clock.epoch('ns'),
    'epoch(day)::bigint': day.epoch('s'),
    'epoch_ms(day)': day.epoch('ms'),
    'epoch_ns(day)': day.epoch('ns'),
  });
});

test('a count that is no time overflows, in live rows only', async () => {
  const n = col('n');
  for (const wild of [1.7e15, Number.NaN, Infinity]) {
    const rows = fromRows([{ n: 0.5 }, { n: wild }]);
    await expect(rows.select({ at: n.fromEpoch('s') }).toArray()).rejects.toMatchObject({
      code: 'OVERFLOW',
      message: expect.stringContaining('Check the unit'),
    });
    expect(await rows.select({ at: when(n.lt(1), n.fromEpoch('s')) }).toArray()).toEqual([
      { at: new Date(500) },
      { at: null },
    ]);
  }
  const far = fromRows([{ at: new Date('2500-01-01') }]).select({ ns: col('at').epoch('ns') });
  await expect(far.toArray()).rejects.toMatchObject({
    code: 'OVERFLOW',
    message: expect.stringContaining('coarser unit'),
  });
});

const BUCKETS: [CalendarUnit, number][] = [
  ['millisecond', 250],
  ['millisecond', 7],
  ['millisecond', 11000],
  ['second', 10],
  ['minute', 15],
  ['minute', 7],
  ['hour', 5],
  ['day', 3],
  ['day', 200],
  ['week', 2],
  ['month', 5],
  ['quarter', 2],
  ['year', 10],
];

test('buckets of several units agree with DuckDB', async () => {
  const cases: Cases = {};
  for (const [unit, every] of BUCKETS) {
    for (const name of /day|week|month|quarter|year/.test(unit) ? ['clock', 'day', 'fine'] : ['clock', 'fine'])
      cases[`time_bucket(interval ${every} ${unit}, ${name === 'fine' ? 'fine::timestamp' : name})`] = col(
        name,
      ).truncate(unit, { every });
  }
  await expectAgreement('times', times, cases);
});

test.each([
  ['Europe/Oslo', ['2024-03-31 01:00', '2024-10-27 01:00'], SETTINGS],
  ['America/Sao_Paulo', ['2018-11-04 03:00', '2018-02-18 02:00'], ONCE],
  ['Australia/Lord_Howe', ['2024-04-06 15:00', '2024-10-05 15:30'], ONCE],
])('wall clocks and buckets in %s', async (timeZone, changes, settings) => {
  const name = timeZone.replace('/', '_');
  const rows = await tableOf(
    name,
    `select change + to_milliseconds(nullif(step, 77) * 600001) as instant,
       timezone('${timeZone}', change) + to_minutes(nullif(step, 77) * 10) as clock, clock::date as day
     from unnest([${changes.map((change) => `timestamptz '${change}Z'`)}]) changes(change), range(-80, 80) steps(step)`,
  );
  const cases = {
    [`timezone('${timeZone}', instant)`]: instant.toZone(timeZone),
    [`timezone('${timeZone}', clock)`]: clock.assumeZone(timeZone),
    [`timezone('${timeZone}', day::timestamp)`]: day.assumeZone(timeZone),
    [`time_bucket(interval 15 minute, instant, '${timeZone}')`]: instant.truncate('minute', { every: 15, timeZone }),
    [`time_bucket(interval 2 month, instant, '${timeZone}')`]: instant.truncate('month', { every: 2, timeZone }),
    [`time_bucket(interval 3 day, timezone('${timeZone}', instant)::date)`]: instant
      .truncate('day', { every: 3, timeZone })
      .date({ timeZone }),
  };
  await expectAgreement(name, rows, cases, settings);

  // A bucket starts no later than its times, and is its own bucket.
  for (const [unit, every] of [
    ['minute', 50],
    ['minute', 90],
    ['hour', 2],
    ['hour', 6],
  ] as const) {
    const start = instant.truncate(unit, { every, timeZone });
    const strays = rows.filter(start.gt(instant).or(start.truncate(unit, { every, timeZone }).neq(start)));
    expect(await strays.toArray(), `${every} ${unit}s`).toEqual([]);
  }
});

test("buckets of hours follow the zone's clocks in summer as in winter", async () => {
  const timeZone = 'Europe/Oslo';
  const rows = fromRows(
    ['2024-01-05T07:08Z', '2024-07-05T07:08Z', '2024-03-31T03:00Z'].map((at) => ({ instant: new Date(at) })),
  );
  const starts = await rows
    .select({ at: instant.truncate('hour', { every: 6, timeZone }).format('%R%z', { timeZone }) })
    .toArray();
  expect(starts.map(({ at }) => at)).toEqual(['06:00+0100', '06:00+0200', '00:00+0100']);
});

test('literals, nulls and UTC have zones too', async () => {
  const results = {
    wall: lit('2026-07-01T12:00').assumeZone('Europe/Oslo').cast('string'),
    utc: lit('2026-07-01T12:00Z').toZone('UTC').cast('string'),
    back: lit('2026-07-01').assumeZone('UTC').toZone('-03:30').cast('string'),
    none: lit(null).toZone('Asia/Tokyo').assumeZone('Asia/Tokyo').format('%z'),
    count: lit(null).fromEpoch('s').epoch('ns'),
  };
  expect(
    await fromRows([{ id: 1 }])
      .select(results)
      .toArray(),
  ).toEqual([
    { wall: '2026-07-01T10:00:00Z', utc: '2026-07-01T12:00:00', back: '2026-06-30T20:30:00', none: null, count: null },
  ]);
});

test('a whole float gives its exact time, however far off', async () => {
  const counts = [253402300799001, 253402300799999, -62135596799999, null].map((ms) => ({ ms }));
  const back = fromRows(counts).select((c) => ({
    ms: c.ms.fromEpoch('ms').epoch('us').sub(c.ms.cast('int64').mul(1000)),
  }));
  expect(await back.toArray({ int64: 'number' })).toEqual([0, 0, 0, null].map((ms) => ({ ms })));
});

test('buckets never go back in time when clocks do', async () => {
  const starts = (unit, every, times) =>
    fromRows(times.map((time) => ({ at: new Date(`2026-10-${time}Z`) })))
      .select((c) => ({ at: c.at.truncate(unit, { every, timeZone: 'Europe/Oslo' }).format('%dT%H:%M') }))
      .toArray()
      .then((rows) => rows.map(({ at }) => at));
  expect(await starts('minute', 45, ['24T23:40', '25T00:40', '25T01:05', '25T01:20'])).toEqual([
    '24T23:30',
    '25T00:15',
    '25T01:00',
    '25T01:15',
  ]);
  expect(await starts('hour', 6, ['25T00:40', '25T01:05'])).toEqual(['24T22:00', '24T22:00']);
});
