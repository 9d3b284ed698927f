import { Field, Int32, Schema } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, MemoryBudget, scanParquet } from '../../../src/index.js';
import { buildParquet, group, int32s, leaf, REPEATED, REQUIRED, TYPE } from '../../support/parquet-builder.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, rowsOf } from '../parquet/reading.js';
import { fileOf, writeTable } from '../parquet/table-files.js';

const parent = temporaryFolder();
const scan = (files, options = {}) =>
  scanParquet(
    files.map((columns) => fileOf(columns)),
    options,
  );

describe('columns and fields', () => {
  it('match by name in any order, widen, and are null where missing', async () => {
    const table = scan([
      { id: [1], user: { age: [30], name: ['ann'] } },
      { note: ['x'], user: { city: ['Oslo'], age: [0.5] }, id: [2n] },
    ]);
    expect(await rowsOf(table)).toEqual([
      { id: 1n, user: { age: 30, name: 'ann', city: null }, note: null },
      { id: 2n, user: { age: 0.5, name: null, city: 'Oslo' }, note: 'x' },
    ]);
    expect((await table.schema()).fields.map(({ nullable }) => nullable)).toEqual([false, false, true]);
  });

  it('match within lists', async () => {
    const listOf = (name) =>
      buildParquet({
        schema: [group('items', REPEATED, [leaf(name, TYPE.INT32, REQUIRED)])],
        rowGroups: [
          { rows: 1, chunks: [{ pages: [{ body: int32s(1, 2), definitions: [1, 1], repetitions: [0, 1] }] }] },
        ],
      });
    const table = scanParquet(['a', 'A', 'b'].map(listOf), { defaults: { 'items.b': 0 } });
    expect((await rowsOf(table)).map(({ items }) => items[1])).toEqual([
      { a: 2, b: 0 },
      { a: 2, b: 0 },
      { a: null, b: 2 },
    ]);
  });

  it('match in any letter case', async () => {
    const files = [
      { Id: [1], s: { X: [1] } },
      { ID: [2], S: { x: [2] } },
    ];
    expect(await rowsOf(scan(files))).toEqual([1, 2].map((value) => ({ Id: value, s: { X: value } })));
    expect(await rowsOf(scan(files, { schema: { id: 'int32!' } }))).toEqual([{ id: 1 }, { id: 2 }]);
  });

  it('match exactly once any file has both spellings, whatever is selected', async () => {
    const columns = [{ a: [1] }, { A: ['two'] }, { a: [3], A: ['four'] }];
    const expected = [{ x: null }, { x: 'two' }, { x: 'four' }];
    expect(await rowsOf(scan(columns).select({ x: col('A') }))).toEqual(expected);
    expect(await rowsOf(scan(columns.map((s) => ({ s }))).select({ x: col('s').field('A') }))).toEqual(expected);
  });

  it('are refused when a name could mean either of two', () =>
    expectFailure(scan([{ Ab: [1], AB: [2] }], { schema: { ab: 'int32' } }), 'SCHEMA_MISMATCH', /"Ab" and "AB"/));

  it('name both files in a conflict', async () => {
    const table = writeTable(parent, {
      a: { y: [1] },
      b: { s: { x: [1] } },
      c: { s: { x: [1] } },
      d: { s: { X: ['1'] } },
    });
    await expectFailure(scanParquet(table), 'SCHEMA_MISMATCH', /"s.x" is int32 in ".*\/b" but string in ".*\/d"/);
    await expectFailure(scan([{ s: { x: [1] } }, { s: [1] }]), 'SCHEMA_MISMATCH', /struct<x: int32> in .* but int32/);
  });
});

it('files whose schemas differ only at the very end are not taken for one another', async () => {
  const files = [{ 'x#1': [1] }, { 'x#2': [2] }, { 'x#1': [3] }];
  expect(await scan(files, { fieldIds: { x: 1 } }).toArray()).toEqual([{ x: 1 }, { x: null }, { x: 3 }]);
});

describe('defaults', () => {
  const files = [
    { id: [1], user: { name: ['ann'] } },
    { id: [2], user: { age: [30] }, country: ['NO'] },
  ];

  it('stand in for missing columns and fields', async () => {
    const table = scan(files, { defaults: { country: 'US', user: { age: 0 }, active: true } });
    expect(await rowsOf(table.filter(col('country').eq('US')))).toEqual([
      { id: 1, user: { name: 'ann', age: 0 }, country: 'US', active: true },
    ]);
  });

  it('allow a declared column that no file has', async () => {
    const schema = { id: 'int32', since: 'date!' };
    await expectFailure(scan(files, { schema }), 'SCHEMA_MISMATCH', /"since" that no file has/);
    const table = scan(files, { schema, defaults: { since: '2026-01-31' } });
    expect(await rowsOf(table.limit(1))).toEqual([{ id: 1, since: new Date('2026-01-31') }]);
  });

  it('reach a column that the files spell otherwise', async () => {
    const table = scan([{ Note: ['a'] }, { NOTE: ['b'] }, { id: [1] }], { defaults: { note: 'none' } });
    expect(await rowsOf(table.select('note'))).toEqual([{ note: 'a' }, { note: 'b' }, { note: 'none' }]);
  });

  it('must fit their columns', () =>
    expectFailure(scan(files, { defaults: { id: 0.5 } }), 'INVALID_PLAN', /default of "id".* as int32/));
});

describe('fieldIds', () => {
  const swapped = [
    { 'a#1': [1], 'b#2': [2], 's#3': { 'x#4': [3] } },
    { 'a#2': [20], 'b#1': [10], 't#3': { 'y#4': [30] } },
  ];

  it('follow renames, and give the latest names', async () => {
    expect(await rowsOf(scan(swapped, { fieldIds: true }))).toEqual([
      { b: 1, a: 2, t: { y: 3 } },
      { b: 10, a: 20, t: { y: 30 } },
    ]);
  });

  it('come from the option or from an Arrow schema', async () => {
    const fieldIds = { first: 1, group: 3, 'group.inner': 4 };
    const expected = [1, 10].map((first) => ({ first, group: { inner: 3 * first } }));
    const schema = { first: 'int32', group: { inner: 'int32' } };
    expect(await rowsOf(scan(swapped, { schema, fieldIds }))).toEqual(expected);
    expect(await rowsOf(scan(swapped, { fieldIds }).drop('a'))).toEqual(expected);
    const arrow = new Schema([new Field('a', new Int32(), true, new Map([['PARQUET:field_id', '1']]))]);
    expect(await rowsOf(scan(swapped, { schema: arrow, fieldIds: true }))).toEqual([{ a: 1 }, { a: 10 }]);
    expect(await rowsOf(scan(swapped, { schema: arrow }))).toEqual([{ a: 1 }, { a: 20 }]);
  });

  it('do not bring back a dropped column, and fall back on names in files without ids', async () => {
    const files = [{ x: [0] }, { 'x#1': [1] }, { 'x#2': [2] }];
    for (const schema of [undefined, { x: 'int32' }]) {
      expect(await rowsOf(scan(files, { schema, fieldIds: { x: 2 } }))).toEqual([{ x: 0 }, { x: null }, { x: 2 }]);
    }
    await expectFailure(scan(files, { fieldIds: true }), 'SCHEMA_MISMATCH', /"x" has the id 1 in .* but 2 in/);
  });
});

it('with a schema, rows flow before later files are opened', async () => {
  const broken = Buffer.from('not Parquet');
  const read = (files, schema) => scanParquet(files, { schema }).limit(1).toArray();
  expect(await read([fileOf({ id: [1] }), broken], { id: 'int32' })).toEqual([{ id: 1 }]);
  const added = [fileOf({ id: [1] }), broken, fileOf({ note: ['x'] })];
  expect(await read(added, { id: 'int32', note: 'string' })).toEqual([{ id: 1, note: null }]);
});

it('1,000 columns in opposite orders and cases fit 64 MiB', async () => {
  const columns = Array.from({ length: 1000 }, (_, index) => [`c${index}`, [index]]);
  const reversed = columns.map(([name, values]) => [name.toUpperCase(), values]).reverse();
  const table = scan([Object.fromEntries(columns), Object.fromEntries(reversed)]);
  const row = Object.fromEntries(columns.map(([name, [value]]) => [name, value]));
  expect(await table.toArray({ memory: '64MiB', threads: 1 })).toEqual([row, row]);
});

it('10,000 files fit 64 MiB', async () => {
  const files = [...new Array(9999).fill(fileOf({ id: [1] })), fileOf({ id: [1], late: [7] })];
  const memory = new MemoryBudget('64MiB');
  const sums = scanParquet(files).agg({ id: col('id').sum(), late: col('late').sum() });
  expect(await sums.toArray({ memory, threads: 1 })).toEqual([{ id: 10_000, late: 7 }]);
  expect(memory.peak).toBeLessThanOrEqual(memory.limit);
}, 60_000);
