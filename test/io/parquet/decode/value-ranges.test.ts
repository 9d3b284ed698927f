import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { col, fromRows, scanArrow, scanParquet } from '../../../../src/index.js';
import {
  buildParquet,
  codes,
  group,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  oneColumn,
  REPEATED,
  REQUIRED,
  strings,
  TYPE,
} from '../../../support/parquet-builder.js';
import { expectFailure, valuesOf } from '../reading.js';

const wide = (value) => int64s(value, value >> 64n).reverse();
const FORMS = {
  INT32: [TYPE.INT32, (values) => int32s(...values.map(Number))],
  INT64: [TYPE.INT64, (values) => int64s(...values)],
  FIXED: [TYPE.FIXED, (values) => Buffer.concat(values.map(wide))],
  BYTE_ARRAY: [TYPE.BYTE_ARRAY, (values) => strings(...values.map(wide))],
};

describe.each([
  ['INT32', 3],
  ['INT64', 18],
  ['FIXED', 18],
  ['FIXED', 30],
  ['BYTE_ARRAY', 3],
])('%s decimals of %d digits', (form, precision) => {
  const [type, encode] = FORMS[form];
  const element = leaf('x', type, REQUIRED, { 2: 16, 6: 5, 7: 0, 8: precision });
  const fileOf = (...values) => oneColumn(element, values.length, [{ count: values.length, body: encode(values) }]);
  const limit = 10n ** BigInt(precision);

  it('are read up to their precision', async () => {
    const values = [limit - 1n, 0n, 1n - limit];
    expect(await valuesOf(fileOf(...values))).toEqual(values.map(String));
  });

  it('are refused beyond it, and read when declared as the error says', async () => {
    for (const values of [[limit], [0n, -limit], [limit, 0n, 0n, 0n], [0n, 0n, 0n, -limit, 0n]]) {
      const file = fileOf(...values);
      await expectFailure(scanParquet(file), 'CORRUPT_DATA', /does not fit decimal.*declare "decimal\(38,0\)"/);
      expect(await scanParquet(file, { schema: { x: 'decimal(38,0)' } }).toArray()).toEqual(
        values.map((value) => ({ x: String(value) })),
      );
    }
  });
});

it('does not let the bounds of a decimal beyond its precision hide it from a filter', async () => {
  const pages = [
    { kind: 'dictionary', count: 1, body: int32s(30_000) },
    { encoding: 8, count: 1, body: codes([0], 1) },
  ];
  const statistics = { 5: int32s(30_000), 6: int32s(30_000) };
  const file = oneColumn(leaf('x', TYPE.INT32, REQUIRED, { 6: 5, 7: 2, 8: 3 }), 1, pages, { statistics });
  for (const condition of [col('x').gt(100), col('x').eq(300), col('x').isIn([300])]) {
    await expect(scanParquet(file).filter(condition).count()).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
    const declared = scanParquet(file, { schema: { x: 'decimal(38,2)' } });
    expect(await declared.filter(condition).toArray()).toEqual([{ x: '300.00' }]);
  }
});

describe('times', () => {
  const fileOf = (value) =>
    oneColumn(leaf('x', TYPE.INT32, REQUIRED, { 6: 7 }), 1, [{ count: 1, body: int32s(value) }]);

  it('are read from 00:00:00 to 24:00:00', async () => {
    expect(await valuesOf([fileOf(0), fileOf(86_400_000)])).toEqual(['00:00:00', '24:00:00']);
    for (const value of [-1, 86_400_001]) await expectFailure(scanParquet(fileOf(value)), 'CORRUPT_DATA', /fit time/);
  });

  describe.each([
    ['arrow', scanArrow],
    ['parquet', scanParquet],
  ])('in %s', (format, scan) => {
    const written = (rows) => buffer(rows.toReadable(format));

    it.each([
      ['time(ms)', '24:00:00'],
      ['time(ns)', '24:00:00'],
      ['list<struct<at: time>>', [{ at: null }, { at: '24:00:00' }]],
    ])('are not written as 24:00:00 in %s, but their text is', async (type, x) => {
      const rows = fromRows([{ x }], { schema: { x: type } });
      const refusal = { code: 'INVALID_VALUE', message: expect.stringMatching(/Column "x.*24:00:00.*"string"/) };
      await expect(written(rows)).rejects.toMatchObject(refusal);
      const text = rows.select({ x: col('x').cast('string') });
      expect(await scan(await written(text)).toArray()).toEqual([{ x: expect.stringContaining('24:00:00') }]);
    });

    it('are written up to the last nanosecond of the day', async () => {
      const rows = [{ x: '23:59:59.999999999' }, { x: null }, { x: '00:00:00' }];
      expect(await scan(await written(fromRows(rows, { schema: { x: 'time(ns)' } }))).toArray()).toEqual(rows);
    });
  });
});

it("refuses a map's null key, but not a key that is only declared optional", async () => {
  const entries = group('key_value', REPEATED, [leaf('key', TYPE.INT32, OPTIONAL), leaf('value', TYPE.INT32)]);
  const chunkOf = (definition, body) => ({ pages: [{ definitions: [definition], repetitions: [0], body }] });
  const fileOf = (key) =>
    buildParquet({
      schema: [group('x', REQUIRED, [entries], { 6: 1 })],
      rowGroups: [{ rows: 1, chunks: [key, chunkOf(1, int32s(7))] }],
    });
  expect(await valuesOf(fileOf(chunkOf(2, int32s(1))))).toEqual([new Map([[1, 7]])]);
  await expectFailure(scanParquet(fileOf(chunkOf(1, int32s()))), 'SCHEMA_MISMATCH', /null/);
});
