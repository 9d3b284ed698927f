import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { PreciseDate, scanCsv } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { day, expectFailure } from '../../support/text-files.js';

const folder = temporaryFolder();

const fileOf = (texts: readonly string[]) => Buffer.from(`v\n${texts.map((text) => `"${text}"\n`).join('')}`);
const values = async (texts: readonly string[], options?) =>
  (await scanCsv(fileOf(texts), options).toArray()).map(({ v }) => v);

describe('inferring', () => {
  it.each<[string[], unknown[], object?]>([
    [
      ['1', ' -2 ', '9007199254740991'],
      [1, -2, 2 ** 53 - 1],
    ],
    [
      ['1', '9007199254740993'],
      [1n, 9007199254740993n],
    ],
    [
      ['1', '18446744073709551616'],
      ['1', '18446744073709551616'],
    ],
    [
      ['1.5', '2', '1e3', 'NaN', '-Infinity', '-0'],
      [1.5, 2, 1000, Number.NaN, -Infinity, -0],
    ],
    [
      ['0.30000000000000004', '1.000000000000000056e-01'],
      [0.1 + 0.2, 0.1],
    ],
    [
      ['1234567890123456.7', '1'],
      ['1234567890123456.7', '1.0'],
    ],
    [
      ['0.5', '9007199254740993'],
      ['0.5', '9007199254740993.0'],
    ],
    [
      ['−1.5', '(2.50)', '3.5-'],
      [-1.5, -2.5, -3.5],
    ],
    [
      ['TRUE', 'false'],
      [true, false],
    ],
    [
      ['2026-01-31', '2026/2/1', '3 Feb 2026', 'February 4th, 2026'],
      ['01-31', '02-01', '02-03', '02-04'].map((rest) => day(`2026-${rest}`)),
    ],
    [
      ['01/02/2026', '13.02.2026'],
      [day('2026-02-01'), day('2026-02-13')],
    ],
    [
      ['1/2/2026 12:05 AM', '1/13/2026 3:04:05 pm'],
      [new Date('2026-01-02T00:05Z'), new Date('2026-01-13T15:04:05Z')],
    ],
    [
      ['2026-01-31T10:00:00+02:00', '2026-01-31'],
      [new Date('2026-01-31T08:00Z'), day('2026-01-31')],
    ],
    [['1970-01-01 00:00:00.000000001'], [new PreciseDate(1n)]],
    [['01/02/2026', '1-Mar-99'], [day('2026-02-01'), day('1999-03-01')], { dayFirst: true }],
    [['1.234,5', '7'], [1234.5, 7], { thousands: '.' }],
    [['1\u202f234,5', '1 000'], [1234.5, 1000], { thousands: ' ', decimal: ',' }],
    [['12,34,567', '1,000'], [1234567, 1000], { thousands: ',' }],
  ])('reads %j', async (texts, expected, options) => expect(await values(texts, options)).toStrictEqual(expected));

  it.each([
    ['007', '8'],
    ['+15550100'],
    ['1_000'],
    ['1e400'],
    ['9'.repeat(39)],
    ['yes', 'no'],
    ['Nan'],
    ['(1)', '(2)'],
    ['1.2.10', '2026.1.5'],
    ['192.168.100.200'],
    ['555 123 456'],
    ['2026-02-30'],
    ['13/01/2026', '01/13/2026'],
    ['2026-01-31T00:00:00.0000000001'],
  ])('leaves %j as text', async (...texts) => expect(await values(texts)).toEqual(texts));

  it.each<[string[], RegExp, object?]>([
    [['2026-01-01', '01/02/2026'], /line 3: "01\/02\/2026" in column "v".*dayFirst/],
    [['01/02/2026'], /dayFirst/, { schema: { v: 'date' } }],
    [['13/02/26'], /two digits.*dayFirst/],
    [['7', '1,5'], /line 3: "1,5".*Pass decimal: ',', or declare/],
    [['3', '1.200'], /decimal: '\.' or thousands: '\.'/],
    [['3', '1 200'], /thousands: ' '/],
    [['1,234'], /decimal: ',' or thousands: ','/],
    [['1.234,5'], /thousands: '\.'/, { decimal: ',' }],
    [['1.234'], /decimal: '\.' or thousands: '\.'/, { delimiter: ';' }],
  ])('asks about %j', (texts, message, options) => expectFailure(values(texts, options), 'INVALID_VALUE', message));

  it('asks nothing about a column that is not read, or whose order another shows', async () => {
    const file = Buffer.from('a;b;c\n1,5;01/02/2026;13/02/2026\n');
    expect(await scanCsv(file).select('b').toArray()).toEqual([{ b: day('2026-02-01') }]);
  });

  it.each([
    ['1', '1.5'],
    ['1', '007'],
    ['1', '9007199254740993'],
    ['1.5', '0.12345678901234567890'],
    ['true', 'no'],
    ['2026-01-31', '2026-01-31 10:00'],
    ['2026-01-31', '01/02/2026'],
    ['2026-01-31 10:00', '2026-01-31 10:00+02'],
    ['2026-01-31 10:00', '2026-01-31 10:00:00.1234567'],
  ])('refuses, after a sample of %j, %j', async (usual, late) => {
    const count = Math.ceil(70_000 / (usual.length + 3));
    const rows = values([...Array(count).fill(usual), late], { sampleSize: 1 });
    await expectFailure(rows, 'SCHEMA_MISMATCH', new RegExp(`line ${count + 2}: .* column "v".*inferred`));
    await expect(rows).rejects.toThrow(late);
  });
});

describe('a declared type', () => {
  it.each([
    ['int32', '007', 7],
    ['int32', '2.0', 2],
    ['decimal(5,2)', '1.500', '1.50'],
    ['float64', '0.12345678901234567890', 0.12345678901234568],
    ['bool', 'no', false],
    ['date', '20260131', day('2026-01-31')],
    ['date', '2026-01-31 00:00:00', day('2026-01-31')],
    ['time', '1:05 PM', '13:05:00'],
  ])('%s takes %j', async (type, text, value) =>
    expect(await values([text], { schema: { v: type } })).toEqual([value]),
  );

  it.each([
    ['int32', '1.5'],
    ['int8', '128'],
    ['decimal(5,2)', '1.005'],
    ['timestamp(ms)', '2026-01-31T10:00:00.0005Z'],
    ['int32!', ''],
    ['binary', 'xyz'],
    ['list<int32>', '[1.5]'],
  ])('%s refuses %j', (type, text) =>
    expectFailure(values([text], { schema: { v: type } }), 'SCHEMA_MISMATCH', /line 2.*column "v"/),
  );
});

it('reads back what writeCsv writes, of every type', async () => {
  const schema = {
    ' a ': 'string',
    big: 'uint64',
    id: 'uuid',
    bytes: 'binary',
    span: 'interval',
    at: 'timestamp(ns)',
    user: { tags: ['decimal(30,2)'], scores: 'map<int32, float64>' },
    any: 'variant',
  } as const;
  const text = `" a ",big,id,bytes,span,at,user,any
"",18446744073709551615,123e4567-e89b-12d3-a456-426614174000,00ff,P1Y-3DT-4.5S,2026-01-31T10:00:00.123456789Z,"{""tags"":[1234567890123456789012.34,null],""scores"":{""1"":""NaN""}}","{""a"":[9007199254740993]}"
,0,,"",,,,
`;
  const copy = join(folder, 'types.csv');
  await scanCsv(Buffer.from(text), { schema }).writeCsv(copy);
  expect(readFileSync(copy, 'utf8')).toBe(text);
  const tags = await scanCsv(copy, { schema })
    .select({ tags: (c) => c.user.field('tags') })
    .toArray();
  expect(tags).toEqual([{ tags: ['1234567890123456789012.34', null] }, { tags: null }]);
});

it('reads any doubles back exactly, and writes them as JavaScript does', async () => {
  const short = fc
    .tuple(fc.integer(), fc.integer({ min: -25, max: 25 }))
    .map(([digits, power]) => Number(`${digits}e${power}`));
  const doubles = [0.5, ...fc.sample(fc.oneof(fc.double(), short), { seed: 1, numRuns: 4000 })];
  const text = `v\n${doubles.map((value) => (Object.is(value, -0) ? '-0' : value)).join('\n')}\n`;
  expect((await scanCsv(Buffer.from(text)).toArray()).map(({ v }) => v)).toEqual(doubles);
  const copy = join(folder, 'doubles.csv');
  await scanCsv(Buffer.from(text)).writeCsv(copy);
  expect(readFileSync(copy, 'utf8')).toBe(text);
});
