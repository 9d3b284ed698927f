import { describe, expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import {
  doubles,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  oneColumn,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
} from '../../../support/parquet-builder.js';
import { statsOf } from '../reading.js';

const x = col('x');

/** The values that pass, or 'skipped' if the one row group was not read. */
async function outcome(file, condition, options) {
  const { result, rowGroupsSkipped } = await statsOf(scanParquet(file, options).filter(condition));
  return rowGroupsSkipped === 1 ? 'skipped' : result.map((row) => row.x);
}

describe('integers', () => {
  const file = (statistics, footer) =>
    oneColumn(
      leaf('x', TYPE.INT32, OPTIONAL),
      3,
      [{ definitions: [1, 0, 1], body: int32s(10, 20) }],
      { statistics },
      footer,
    );
  const bounds = { 6: int32s(10), 5: int32s(20) };

  it.each([
    [x.lt(10), 'skipped'],
    [x.lte(10), [10]],
    [x.gt(20), 'skipped'],
    [x.gte(20), [20]],
    [x.eq(21), 'skipped'],
    [x.neq(10), [20]],
    [x.gte(10).not(), 'skipped'],
    [x.isIn([1, 30]), 'skipped'],
    [x.isIn([1, 20]), [20]],
    [x.isIn([1, null]).not(), 'skipped'],
    [x.lt(5).or(x.gt(25)), 'skipped'],
    [x.lt(5).or(x.isNull()), [null]],
  ])('prunes by bounds: case %#', async (condition, expected) => {
    expect(await outcome(file(bounds), condition)).toEqual(expected);
  });

  it('takes a missing null count as unknown', async () => {
    expect(await outcome(file(bounds), x.isNull())).toEqual([null]);
    expect(await outcome(file({ ...bounds, 3: 0n }), x.isNull())).toBe('skipped');
  });

  it('ignores bounds whose order the footer does not define', async () => {
    expect(await outcome(file(bounds, { 7: undefined }), x.gt(20))).toEqual([]);
    expect(await outcome(file(bounds, { 7: [{ 9: {} }] }), x.gt(20))).toEqual([]);
    expect(await outcome(file({ 2: int32s(10), 1: int32s(20) }, { 7: undefined }), x.gt(20))).toBe('skipped');
  });

  it('scales bounds to the declared type', async () => {
    const options = { schema: { x: 'decimal(12,2)' } };
    expect(await outcome(file(bounds), x.gt(19.99), options)).toEqual(['20.00']);
    expect(await outcome(file(bounds), x.gt(20), options)).toBe('skipped');
  });

  it('orders unsigned values past 2^63 as unsigned, and distrusts their old signed bounds', async () => {
    const unsigned = (statistics) =>
      oneColumn(leaf('x', TYPE.INT64, REQUIRED, { 6: 14 }), 2, [{ count: 2, body: int64s(1, -1) }], { statistics });
    expect(await outcome(unsigned({ 6: int64s(1), 5: int64s(-1) }), x.gt(2n ** 63n))).toEqual([2n ** 64n - 1n]);
    expect(await outcome(unsigned({ 6: int64s(1), 5: int64s(-1) }), x.lt(1))).toBe('skipped');
    expect(await outcome(unsigned({ 2: int64s(-1), 1: int64s(1) }), x.gt(2))).toEqual([2n ** 64n - 1n]);
  });
});

describe('floats', () => {
  const file = (values, statistics) =>
    oneColumn(leaf('x', TYPE.DOUBLE), values.length, [{ count: values.length, body: doubles(...values) }], {
      statistics,
    });
  const one = { 6: doubles(1), 5: doubles(1) };

  it('allows for NaN, which bounds leave out, unless the file has counted none', async () => {
    for (const condition of [x.gt(5), x.neq(1), x.eq(Number.NaN), x.lte(5).not()]) {
      expect(await outcome(file([1, Number.NaN], one), condition)).toEqual([Number.NaN]);
      expect(await outcome(file([1], { ...one, 9: 0n }), condition)).toBe('skipped');
    }
    expect(await outcome(file([1, Number.NaN], one), x.lt(1))).toBe('skipped');
  });

  it('ignores bounds when one is NaN, and does not tell zeros apart', async () => {
    expect(await outcome(file([1, 9], { 6: doubles(9), 5: doubles(Number.NaN) }), x.lt(2))).toEqual([1]);
    expect(await outcome(file([-0], { 6: doubles(0), 5: doubles(0) }), x.eq(-0))).toEqual([-0]);
  });
});

describe('text', () => {
  const file = (statistics, footer) =>
    oneColumn(
      leaf('x', TYPE.BYTE_ARRAY, REQUIRED, TEXT),
      2,
      [{ count: 2, body: strings('a', '～') }],
      { statistics },
      footer,
    );

  it('compares by UTF-8 bytes', async () => {
    expect(await outcome(file({ 6: 'a', 5: '～' }), x.gte('😀'))).toBe('skipped');
    expect(await outcome(file({ 6: 'a', 5: '～' }), x.gt('z'))).toEqual(['～']);
  });

  it.each([
    ['old bounds', { 2: '～', 1: 'a' }, {}],
    ['parquet-mr 1.7', { 6: 'b', 5: 'b' }, { 6: 'parquet-mr version 1.7.0 (build x)' }],
    ['parquet-mr 1.9', { 6: '～', 5: 'a' }, { 6: 'parquet-mr version 1.9.0' }],
    ['parquet-cpp 1.2', { 6: '～', 5: 'a' }, { 6: 'parquet-cpp version 1.2.0' }],
  ])('distrusts %s', async (_, statistics, footer) => {
    expect(await outcome(file(statistics, footer), x.eq('a'))).toEqual(['a']);
  });
});
