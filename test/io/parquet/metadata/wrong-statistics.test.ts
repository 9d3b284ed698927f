import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, desc, fromRows, scanParquet } from '../../../../src/index.js';
import { indexedFile } from '../../../support/indexed-parquet.js';
import {
  buildParquet,
  doubles,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
} from '../../../support/parquet-builder.js';
import { statsOf } from '../reading.js';
import { hinting } from '../table-files.js';

const x = col('x');
const bigEndian = (...values) => Buffer.concat(values.map((value) => int32s(value).reverse()));
const DECIMAL = { 6: 5, 7: 0, 8: 9 };

/** A column, with the body of a page, the value in it that is sought, and a bound that leaves that value out. */
const COLUMNS = {
  text: [leaf('x', TYPE.BYTE_ARRAY, REQUIRED, TEXT), strings('m', 'a'), 'a', 'm'],
  decimal: [leaf('x', TYPE.FIXED, REQUIRED, { 2: 4, ...DECIMAL }), bigEndian(150, 50), '50', bigEndian(150)],
  'decimal of any length': [
    leaf('x', TYPE.BYTE_ARRAY, REQUIRED, DECIMAL),
    strings(bigEndian(150), bigEndian(50)),
    '50',
    bigEndian(150),
  ],
  uint64: [leaf('x', TYPE.INT64, REQUIRED, { 6: 14 }), int64s(9, 1), 1n, int64s(9)],
  double: [leaf('x', TYPE.DOUBLE), doubles(9, 1), 1, doubles(9)],
  int32: [leaf('x', TYPE.INT32), int32s(9, 1), 1, int32s(9)],
};

const fileOf = (element, groups, footer) =>
  buildParquet({
    schema: [element],
    rowGroups: groups.map(({ statistics, details, ...page }) => ({
      rows: 2,
      chunks: [{ pages: [{ count: 2, ...page }], statistics, details }],
    })),
    footer,
  });

/** The kinds of column whose bounds are not used in a file with this footer. */
async function distrusted(footer) {
  const kinds = [];
  for (const [kind, [element, body, sought, bound]] of Object.entries(COLUMNS)) {
    const file = fileOf(element, [{ body, statistics: { 5: bound, 6: bound } }], footer);
    const { result, rowGroupsSkipped } = await statsOf(scanParquet(file).filter(x.eq(sought)));
    expect(result).toEqual(rowGroupsSkipped === 0 ? [{ x: sought }] : []);
    if (rowGroupsSkipped === 0) kinds.push(kind);
  }
  return kinds;
}

describe('writers with known defects', () => {
  const decimals = ['decimal', 'decimal of any length'];

  it.each([
    ['parquet-cpp version 1.3.2-SNAPSHOT', ['text', ...decimals, 'double']],
    ['parquet-cpp version 1.5.1-SNAPSHOT', ['text', ...decimals]],
    ['parquet-cpp-arrow version 4.0.0', ['text']],
    ['parquet-cpp-arrow version 10.0.1', ['text']],
    ['parquet-cpp-arrow version 11.0.0', []],
    ['parquet-mr version 1.9.0 (build x)', ['double']],
    ['parquet-mr version 1.10.0 (build x)', []],
    ['parquet-rs version 55.1.0', ['decimal of any length']],
    ['Polars', ['text', ...decimals, 'uint64', 'double']],
  ])('%s is not believed about %j', async (writer, kinds) => {
    expect(await distrusted({ 6: writer })).toEqual(kinds);
  });

  it.each([
    [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32()), [{ x: null }], [{ x: 'z' }]],
    [new arrow.Utf8(), [], []],
  ])('old pyarrow is believed about text unless that was a dictionary array: %s', async (type, nulls, late) => {
    const page = { definitions: [1, 0], body: strings('z'), statistics: { 3: 0n, 5: 'b', 6: 'b' } };
    const footer = { 6: 'parquet-cpp-arrow version 5.0.0', ...hinting(new arrow.Field('x', type, true)) };
    const table = scanParquet(fileOf(leaf('x', TYPE.BYTE_ARRAY, OPTIONAL, TEXT), [page], footer));
    expect(await table.filter(x.isNull()).toArray()).toEqual(nulls);
    expect(await table.filter(x.gt('b')).toArray()).toEqual(late);
  });

  it('Polars is not believed about the nulls of a dictionary array', async () => {
    const page = { definitions: [1, 0], body: int32s(1), statistics: { 3: 0n } };
    const field = new arrow.Field('x', new arrow.Dictionary(new arrow.Int32(), new arrow.Int32()), true);
    const file = fileOf(leaf('x', TYPE.INT32, OPTIONAL), [page], { 6: 'Polars', ...hinting(field) });
    expect(await scanParquet(file).filter(x.isNull()).toArray()).toEqual([{ x: null }]);
  });

  it('fastparquet is believed only about chunks without a dictionary', async () => {
    const page = { body: int32s(2, 1), statistics: { 1: int32s(2), 2: int32s(2) } };
    const groups = [page, { ...page, details: { 2: [0, 8] } }];
    const file = fileOf(leaf('x', TYPE.INT32), groups, { 6: 'fastparquet-python version 2025.12.0 (build 0)' });
    expect(await statsOf(scanParquet(file).filter(x.eq(1)))).toMatchObject({ result: [{ x: 1 }], rowGroupsSkipped: 1 });
  });
});

describe('impossible statistics', () => {
  const sound = { body: int32s(4, 5), statistics: { 6: int32s(4), 5: int32s(5) } };
  const inverted = { body: int32s(1, 9), statistics: { 6: int32s(9), 5: int32s(1) } };
  const table = scanParquet(fileOf(leaf('x', TYPE.INT32), [sound, inverted]));

  it('hide no rows from a filter, the first rows of a sort, or a join', async () => {
    for (const condition of [x.eq(9), x.gt(5), x.isIn([0, 9]), x.lte(5).not()])
      expect(await table.filter(condition).toArray()).toEqual([{ x: 9 }]);
    expect(await table.sort(desc('x')).limit(1).toArray({ threads: 1 })).toEqual([{ x: 9 }]);
    const keys = fromRows([{ x: 9 }], { schema: { x: 'int32' } });
    expect(await table.join(keys, { on: 'x' }).toArray()).toEqual([{ x: 9 }]);
  });

  it('do not make a chunk that has bounds all null', async () => {
    const page = { definitions: [1, 0], body: int32s(7), statistics: { 3: 2n, 5: int32s(7), 6: int32s(7) } };
    const found = scanParquet(fileOf(leaf('x', TYPE.INT32, OPTIONAL), [page])).filter(x.eq(7));
    expect(await found.toArray()).toEqual([{ x: 7 }]);
  });

  it.each([
    ['the wrong way round', 'z', 'a'],
    ['both left empty', '', ''],
  ])("in a page index hide no rows, with a page's bounds %s", async (_, min, max) => {
    const spoil = ({ columns }) => {
      [columns[2][0], columns[3][0]] = [min, max];
    };
    const rows = ['', 'b', 'c', 'd'].map((text) => ({ x: text }));
    const { bytes: file } = indexedFile({ columns: { x: { kind: 'text', pageRows: 2, spoil } }, rows, groupRows: 4 });
    expect(await scanParquet(file).filter(x.eq('b')).toArray()).toEqual([{ x: 'b' }]);
  });
});
