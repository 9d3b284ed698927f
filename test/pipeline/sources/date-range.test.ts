import { expect, test } from 'vitest';
import { type DateStep, dateRange } from '../../../src/index.js';
import { duckdb } from '../../compute/functions/agreement.js';
import { SETTINGS } from '../../support/settings.js';

async function daysOf(start: Date | string, end: Date | string, step?: DateStep, options = {}): Promise<string[]> {
  const rows = await dateRange(start, end, step).toArray(options);
  return rows.map(({ date }) => date.toISOString().slice(0, 10));
}

test.each(Object.entries(SETTINGS))('dates agree with DuckDB, with %s', async (_, options) => {
  for (const [start, end, step, interval] of [
    ['1969-10-01', '1970-03-01', undefined, '1 day'],
    ['2024-03-01', '2023-12-01', { weeks: -1, days: -1 }, '-8 day'],
    ['1899-01-28', '2101-01-28', { years: 1, quarters: 1 }, '15 month'],
  ] as const) {
    const sql = `select range::date::varchar from range(date '${start}', date '${end}', interval '${interval}')`;
    const expected = (await duckdb.connection.runAndReadAll(sql)).getRowsJS().flat();
    expect(await daysOf(start, end, step, options)).toEqual(expected);
  }
});

test.each<[Date | string, Date | string, DateStep, string[]]>([
  ['2024-01-31', '2024-05-31', { months: 1 }, ['2024-01-31', '2024-02-29', '2024-03-31', '2024-04-30']],
  ['2023-01-31', '2023-03-01', { months: 1 }, ['2023-01-31', '2023-02-28']],
  ['2023-03-01', '2023-01-31', { months: -1 }, ['2023-03-01', '2023-02-01']],
  ['2024-02-29', '2028-03-01', { years: 2 }, ['2024-02-29', '2026-02-28', '2028-02-29']],
  ['2026-01-31', '2026-04-03', { months: 1, days: 1 }, ['2026-01-31', '2026-03-01', '2026-04-02']],
  [new Date('2026-01-01'), '2026-01-03T00:00Z', { days: 1 }, ['2026-01-01', '2026-01-02']],
  ['2026-01-01', '2026-01-02', { years: 10 ** 9 }, ['2026-01-01']],
  ['2026-01-01', '2026-01-01', { months: 1 }, []],
  ['2026-01-02', '2026-01-01', { days: 1 }, []],
  ['2026-01-02', '2026-01-01', { months: 1 }, []],
])('from %s to %s by %o', async (start, end, step, expected) => {
  expect(await daysOf(start, end, step)).toEqual(expected);
});

test('the column is a date that is never null', async () => {
  const { fields } = await dateRange('2026-01-01', '2026-02-01').schema();
  expect(fields.map(({ name, type, nullable }) => [name, String(type), nullable])).toEqual([
    ['date', 'Date32<DAY>', false],
  ]);
});

test.each([
  [() => dateRange('2026-02-30', '2027-01-01'), 'needs a start that is a valid Date'],
  [() => dateRange('2026-01-01', new Date(Number.NaN)), 'needs an end that is a valid Date'],
  [
    () => dateRange(new Date('2026-01-01T00:00+01:00'), '2027-01-01'),
    '"2025-12-31T23:00:00.000Z" is not at midnight UTC',
  ],
  [() => dateRange('2026-01-01', '2027-01-01', {}), 'a step that moves one way'],
  [() => dateRange('2026-01-01', '2027-01-01', { months: 1, days: -30 }), 'a step that moves one way'],
  [() => dateRange('2026-01-01', '2027-01-01', { days: 0.5 }), 'a whole number of days'],
  [() => dateRange('2026-01-01', '2027-01-01', { month: 1 } as never), 'Did you mean "months"?'],
  [() => dateRange('2026-01-01', '2027-01-01', { hours: 1 } as never), 'has no option "hours"'],
])('a mistake is refused at the call: %s', (build, message) => {
  expect(build).toThrow(expect.objectContaining({ code: 'INVALID_PLAN', message: expect.stringContaining(message) }));
});
