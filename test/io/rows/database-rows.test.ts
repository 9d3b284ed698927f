import { Readable } from 'node:stream';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { col, fromRows } from '../../../src/index.js';
import * as ops from '../../../src/pipeline/transforms/ops.js';

/** Like the driver's: it has a key for each unit that is not zero. */
class DriverInterval {
  constructor(units) {
    Object.assign(this, units);
  }
  toPostgres() {}
}

/** From an iterator, whose rows are copied as they come. */
async function valuesAs(x, values) {
  const rows = await fromRows(values.map((value) => ({ x: value })).values(), { schema: { x } }).toArray();
  return rows.map((row) => row.x);
}

const refusal = (message) => ({ code: 'SCHEMA_MISMATCH', message: expect.stringMatching(message) });

describe('a declared column', () => {
  it.each([
    ['int64', ['-9223372036854775808', null, '9007199254740993', 1, 2n], [-(2n ** 63n), null, 2n ** 53n + 1n, 1n, 2n]],
    ['uint64', ['18446744073709551615'], [2n ** 64n - 1n]],
    ['integer', ['12', '-7.00', 3], [12, -7, 3]],
    ['int16', ['-32768'], [-32768]],
    ['float64', ['0.1', '2.3333333333333333', 'NaN', '-Infinity', 4], [0.1, 7 / 3, Number.NaN, -Infinity, 4]],
    ['decimal(22,2)', ['12345678901234567890.12', '-0.50', 1.5], ['12345678901234567890.12', '-0.50', '1.50']],
    ['time', ['23:59:59.999999', '24:00:00'], ['23:59:59.999999', '24:00:00']],
    ['timestamp', ['2026-01-02 03:04:05.5+05:30'], [new Date('2026-01-01T21:34:05.500Z')]],
    ['binary', [Buffer.from('ab')], [Uint8Array.of(97, 98)]],
    ['variant', [{ a: [1, null] }, 'text'], [{ a: [1, null] }, 'text']],
    ['map<string, int64>', [{ a: 1 }, {}], [new Map([['a', 1n]]), new Map()]],
    ['list<list<int64>>', [[['1', null], ['2']]], [[[1n, null], [2n]]]],
  ])('of %s takes what a driver gives', async (type, given, expected) => {
    expect(await valuesAs(type, given)).toEqual(expected);
  });

  it('of intervals takes their units', async () => {
    const given = [
      { years: 1, months: 2, days: -3, hours: 4, minutes: 5, seconds: 6, milliseconds: 7.089 },
      { hours: -100_000, milliseconds: -0.001 },
      {},
    ];
    expect(await valuesAs(['interval'], [given.map((units) => new DriverInterval(units))])).toEqual([
      [
        { months: 14, days: -3, nanoseconds: 14_706_007_089_000n },
        { months: 0, days: 0, nanoseconds: -360_000_000_000_001_000n },
        { months: 0, days: 0, nanoseconds: 0n },
      ],
    ]);
  });

  it.each([
    ['int64', '9223372036854775808'],
    ['int64', '1.5'],
    ['int64', ''],
    ['int64', '0x10'],
    ['uint64', '-1'],
    ['integer', '9007199254740993'],
    ['float64', '9007199254740993'],
    ['float64', ''],
    ['float64', '$1.50'],
    ['decimal(5,2)', 'NaN'],
    ['date', Infinity],
    ['interval', { weeks: 1 }],
    ['interval', { days: 0.5 }],
    ['interval', { hours: 3_000_000 }],
    ['interval', new Date(0)],
    ['interval', []],
  ])('of %s refuses %o', async (type, value) => {
    await expect(valuesAs(type, [null, value])).rejects.toMatchObject(refusal(/row 2, column "x": .* does not fit/));
  });

  it('is the only kind that takes digits for a number', async () => {
    await expect(fromRows([{ x: 1n }, { x: '2' }]).toArray()).rejects.toMatchObject(refusal(/"2" does not fit int64/));
  });
});

describe.each([
  'UTC',
  'America/Los_Angeles',
  'America/Sao_Paulo',
  'Asia/Kathmandu',
  'Pacific/Kiritimati',
  'Pacific/Pago_Pago',
])('a date in %s', (zone) => {
  afterEach(() => vi.unstubAllEnvs());
  // São Paulo had no midnight on 2018-11-04, and offsets had seconds in 1850.
  const days = [
    [2026, 0, 1],
    [2026, 6, 31],
    [2018, 10, 4],
    [2018, 1, 18],
    [1969, 11, 31],
    [1850, 2, 3],
  ];
  const expected = days.map(([year, month, day]) => new Date(Date.UTC(year, month, day)));

  it('is the day of a local or a UTC midnight', async () => {
    vi.stubEnv('TZ', zone);
    const local = days.map(([year, month, day]) => new Date(year, month, day));
    expect(local[0].getTime() === expected[0].getTime()).toBe(zone === 'UTC');
    expect(await valuesAs('date', [...local, ...expected])).toEqual([...expected, ...expected]);
    expect(await valuesAs(['date'], [[...local, '2026-01-01']])).toEqual([[...expected, expected[0]]]);
  });

  it('is no other time of day', async () => {
    vi.stubEnv('TZ', zone);
    for (const others of [[], ['2026-01-01']]) {
      const reading = valuesAs('date', [new Date(2026, 0, 1, 1), ...others]);
      await expect(reading).rejects.toMatchObject(refusal(/row 1.* does not fit date/));
    }
  });
});

describe('pages of rows', () => {
  const rows = Array.from({ length: 10_000 }, (_, id) => ({ id }));
  const pages = [[], rows.slice(0, 1), rows.slice(1, 9000), [], rows.slice(9000), []];

  it.each([
    ['an array', () => pages],
    ['an iterator', () => pages.values()],
    ['a Node stream', () => Readable.from(pages)],
    ['a web stream', () => Readable.toWeb(Readable.from(pages))],
    ['single rows between them', () => [rows[0], rows.slice(1, -1), rows.at(-1)]],
  ])('give their rows in order from %s', async (_, source) => {
    expect(await fromRows(source()).toArray()).toEqual(rows);
  });

  it('pass through the transform', async () => {
    expect(await Readable.from(ops.toRows()(ops.fromRows()(Readable.from(pages)))).toArray()).toEqual(rows);
  });

  it('may be one array that is filled again', async () => {
    async function* refilled() {
      const page = rows.slice(0, 5000).map(() => ({ id: 0 }));
      for (const start of [0, 5000]) {
        for (const [at, row] of page.entries()) row.id = start + at;
        yield page;
      }
    }
    expect(await fromRows(refilled()).toArray()).toEqual(rows);
  });

  it('lose no row to schema(), or to a page that comes late', async () => {
    async function* slow() {
      for (const page of pages) yield await new Promise((resolve) => setTimeout(resolve, 30, page));
    }
    const pipeline = fromRows(slow());
    await pipeline.schema();
    expect(await pipeline.toArray()).toEqual(rows);
  });

  it('are cut into batches that fit the budget', async () => {
    const page = new Array(20_000).fill({ text: 'x'.repeat(1000) });
    const total = fromRows([page]).agg({ length: col('text').length().sum() });
    expect(await total.toArray({ memory: '8MiB', threads: 1 })).toEqual([{ length: 20_000_000 }]);
  });

  it('count rows, not pages, in a message', async () => {
    await expect(fromRows([rows, [{ id: 'x' }]]).toArray()).rejects.toMatchObject(refusal(/row 10001, column "id"/));
    await expect(fromRows([[1, 'a']]).toArray()).rejects.toThrow(/row 1: a row is a plain object, but this is 1/);
  });

  it('stop being read at a limit, and at an abort even if all are empty', async () => {
    let closed = 0;
    function* endless(page) {
      try {
        for (;;) yield page;
      } finally {
        closed++;
      }
    }
    expect(await fromRows(endless(rows)).limit(2).toArray()).toEqual(rows.slice(0, 2));
    const signal = AbortSignal.timeout(30);
    await expect(fromRows(endless([])).toArray({ signal })).rejects.toMatchObject({ name: 'TimeoutError' });
    expect(closed).toBe(2);
  });
});
