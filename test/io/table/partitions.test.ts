import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { LoopbackS3 } from '../../../examples/support/loopback-s3.js';
import { and, col, MemoryBudget, or, scanParquet } from '../../../src/index.js';
import { KIB } from '../../../src/memory/sizes.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, rowsOf, statsOf } from '../parquet/reading.js';
import { fileOf, withProperties, writeTable } from '../parquet/table-files.js';

const parent = temporaryFolder();
const tableOf = (files) => writeTable(parent, files);
/** Opening it fails, so a scan that succeeds has not. */
const POISON = Buffer.from('not Parquet');
const [year, id] = [col('year'), col('id')];

describe('partition keys', () => {
  const sales = tableOf({
    'year=2025/code=007/day=2025-12-31/a': { id: [1, 2] },
    'year=2026/code=a%2Fb/day=__HIVE_DEFAULT_PARTITION__/a': { id: [3] },
    _SUCCESS: POISON,
  });

  it('become typed columns after those of the files', async () => {
    const rows = await rowsOf(scanParquet(sales).filter(id.gt(1)));
    expect(rows).toEqual([
      { id: 2, year: 2025, code: '007', day: new Date('2025-12-31') },
      { id: 3, year: 2026, code: 'a/b', day: null },
    ]);
    expect(Object.keys(rows[0])).toEqual(['id', 'year', 'code', 'day']);
  });

  it('keep their types whichever files are pruned', async () => {
    const table = tableOf({ 'k=1/a': { id: [1] }, 'k=x/a': POISON });
    expect(await rowsOf(scanParquet(table).filter(col('k').eq('1')))).toEqual([{ id: 1, k: '1' }]);
  });

  it('are chosen and typed by schema and partitions, in any letter case', async () => {
    const options = { schema: { Year: 'int64', id: 'int32' }, partitions: { code: 'string!' } };
    expect(await rowsOf(scanParquet(sales, options).limit(1))).toEqual([{ Year: 2025n, id: 1, code: '007' }]);
    expect(await rowsOf(scanParquet(sales, { partitions: false }).limit(1))).toEqual([{ id: 1 }]);
  });

  it('count in the fixed part of a location only next to the table, or when declared', async () => {
    const root = tableOf({ 'user=ann/t/year=1/month=2/a': { id: [1] }, 'user=ann/t/year=2/month=2/a': { id: [2] } });
    const at = (path) => join(root, 'user=ann/t', path);
    for (const path of ['year=1', 'year=1/*/*', 'year=1/month=2/a']) {
      expect(await scanParquet(at(path)).toArray()).toEqual([{ id: 1, year: 1, month: 2 }]);
    }
    const both = scanParquet([at('year=2/month=2/a'), at('year=1')], { partitions: { user: 'string' } });
    expect(await statsOf(both.filter(year.eq(2)))).toMatchObject({
      result: [{ id: 2, user: 'ann', year: 2, month: 2 }],
      filesSkipped: 1,
    });
  });

  it('replace a column of the files, unless all the locations share them', async () => {
    const table = tableOf({ 'year=1/a': { year: [7n], id: [1] } });
    expect(JSON.stringify(await rowsOf(scanParquet(table)))).toBe('[{"year":1,"id":1}]');
    expect(await rowsOf(scanParquet(join(table, 'year=1')).filter(year.eq(7)))).toEqual([{ year: 7n, id: 1 }]);
  });

  it('come from the file, or are null, where a path lacks them', async () => {
    const table = tableOf({ a: { id: [1, 2], year: [1, 2] }, b: { id: [3] }, 'year=2/extra/m=5/a': { id: [4] } });
    expect(await rowsOf(scanParquet(table).filter(or(year.eq(2), year.isNull())))).toEqual([
      { id: 2, year: 2, m: null },
      { id: 3, year: null, m: null },
      { id: 4, year: 2, m: 5 },
    ]);
  });

  it.each([
    [{ partitions: { yaer: 'int32' } }, /key "yaer" that no folder has. Did you mean "year"/],
    [{ partitions: { code: 'int32' } }, /key "code" of ".*code=a%2Fb.*": "a\/b" is not a valid int32/],
    [{ schema: { day: 'date!' } }, /key "day" of .* declared not null/],
    [{ fileColumn: 'year' }, /has a column "year" already/],
    [{ rowIndexColumn: 'id' }, /has a column "id" already/],
  ])('contradict %j', (options, message) => expectFailure(scanParquet(sales, options), 'SCHEMA_MISMATCH', message));

  it('cannot have two values in one path', () =>
    expectFailure(scanParquet(tableOf({ 'k=1/k=2/a': { id: [1] } })), 'SCHEMA_MISMATCH', /"k" two values/));
});

describe('pruning', () => {
  const table = tableOf({ 'year=1/a': POISON, 'year=2/a': { id: [1, 2] }, 'year=3/a': POISON });

  it.each([
    ['a comparison', [year.eq(2), id.eq(2)]],
    ['arithmetic', [and(id.eq(2), year.mod(2).eq(0))]],
    ['a cast', [id.eq(2), year.cast('string').isIn(['2', '4'])]],
    ['branches that use other columns too', [or(and(year.eq(2), id.eq(2)), and(year.gt(3), id.eq(1)))]],
  ])('by %s opens no other file', async (_, filters) => {
    for (const schema of [undefined, { id: 'int32', year: 'int32' }]) {
      const pipeline = filters.reduce((rows, filter) => rows.filter(filter), scanParquet(table, { schema }));
      expect(await rowsOf(pipeline)).toEqual([{ id: 2, year: 2 }]);
      expect(await statsOf(pipeline)).toMatchObject({ filesRead: 1, filesSkipped: 2 });
    }
  });

  it('applies filters that the optimiser moves to the scan', async () => {
    const later = tableOf({ 'year=1/a': { id: [1] }, 'year=2/a': POISON });
    const scan = scanParquet(later, { schema: { id: 'int32', year: 'int32' } });
    expect(await scan.rename({ year: 'y' }).filter(col('y').eq(1)).toArray()).toEqual([{ id: 1, y: 1 }]);
  });

  it('leaves alone filters that mean something else', async () => {
    const scan = scanParquet(tableOf({ 'year=1/a': { id: [1] }, 'year=2/a': { id: [2] } }));
    expect(await rowsOf(scan.limit(1).filter(year.eq(2)))).toEqual([]);
    expect(await rowsOf(scan.derive({ year: year.add(1) }).filter(year.eq(2)))).toEqual([{ id: 1, year: 2 }]);
    expect(await scan.filter(or(year.eq(1), id.eq(2))).count()).toBe(2);
  });

  it('fails on a value only if a row reaches it', async () => {
    const scan = scanParquet(tableOf({ 'k=1/a': { id: [1] }, 'k=x/a': { id: [2] } }));
    const risky = col('k').cast('int32').eq(1);
    expect(await rowsOf(scan.filter(id.eq(1)).filter(risky))).toEqual([{ id: 1, k: '1' }]);
    await expectFailure(scan.filter(risky), 'INVALID_VALUE', /'x' is not a valid int32/);
  });

  it('that leaves no file still finds the columns that the steps name', async () => {
    const drifted = tableOf({ 'year=1/a': POISON, 'year=2/a': { id: [1], old: [1] }, 'year=3/a': { id: [1] } });
    const none = scanParquet(drifted).filter(year.eq(9));
    const sum = none.derive({ twice: col('old').mul(2) }).agg({ sum: col('twice').sum() });
    expect(await statsOf(sum)).toMatchObject({ result: [{ sum: null }], filesRead: 0, filesSkipped: 3 });
    expect((await none.toTable()).schema.names).toEqual(['id', 'year']);
    const declared = scanParquet(table, { schema: { id: 'int32', year: 'int32' } }).filter(year.eq(9));
    expect(await statsOf(declared)).toMatchObject({ result: [], bytesRead: 0 });
  });

  it('does not make a declared column that only pruned files have an error', async () => {
    const drifted = tableOf({ 'year=1/a': { id: [1] }, 'year=2/a': { id: [2], note: ['x'] } });
    const scan = scanParquet(drifted, { schema: { note: 'string', year: 'int32' } });
    expect(await rowsOf(scan.filter(year.eq(1)))).toEqual([{ note: null, year: 1 }]);
  });
});

describe('fileColumn and rowIndexColumn', () => {
  const table = tableOf({ a: POISON, b: fileOf({ id: [5, 6] }, {}, 2) });
  const file = join(table, 'b');

  it.each([undefined, { id: 'int32' }])('say where each row is, with the schema %j', async (schema) => {
    const scan = scanParquet(table, { schema, fileColumn: 'file', rowIndexColumn: 'row' });
    expect(await rowsOf(scan.filter(and(col('file').eq(file), id.eq(6))))).toEqual([
      { id: 6, file, row: 1 },
      { id: 6, file, row: 3 },
    ]);
  });
});

it.each([
  [{ partitions: ['year'] }, /needs partitions such as/],
  [{ partitions: { k: ['int32'] } }, /"k" cannot have the type list<int32>/],
  [{ schema: { k: 'date' }, partitions: { k: 'int32' } }, /date in schema but int32 in partitions/],
  [{ fileColumn: true }, /name as fileColumn/],
  [{ fileColumn: 'x', rowIndexColumn: 'x' }, /both "x"/],
  [{ schema: { x: 'date' }, fileColumn: 'x' }, /another name for fileColumn/],
  [{ defaults: { x: [] } }, /default of "x"/],
  [{ schema: { note: 'string' }, defaults: { noet: '' } }, /Did you mean "note"/],
  [{ fieldIds: { a: 1, b: 1 } }, /both "a" and "b"/],
  [{ schema: { a: 'int32' }, fieldIds: true }, /no field ids/],
])('the options %j are refused at the call', (options, message) => {
  expect(() => scanParquet('x', options)).toThrow(message);
});

describe('on S3', async () => {
  const s3 = await LoopbackS3.start();
  const file = fileOf({ id: new Array(50_000).fill(1) });
  for (const key of ['t/year=1/a', 't/year=2/a']) s3.put('test', key, file);
  beforeEach(() => s3.reset());
  afterAll(() => s3.close());
  const scan = (key, options = {}) => scanParquet(`s3://test/${key}`, { s3: s3.clientConfig, ...options });
  const footer = `GET test/t/year=2/a bytes=${file.length - 128 * KIB}-${file.length - 1}`;

  it.each([
    ['count()', (rows) => rows.count()],
    ['schema()', (rows) => rows.schema()],
    ['a query of keys alone', (rows) => rows.agg({ last: year.max() }).toArray()],
  ])('%s fetches only the footers of the files that are left', async (_, run) => {
    await run(scan('t/').filter(year.eq(2)));
    expect(s3.log).toEqual(['LIST test/t/', footer]);
  });

  it('count() of one object fetches only its end', async () => {
    expect(await scan('t/year=1/a').count()).toBe(50_000);
    expect(s3.log).toEqual([`GET test/t/year=1/a bytes=-${128 * KIB}`]);
  });

  it('long footers that would not fit together are read in turn', async () => {
    const long = fileOf({ id: [1] }, withProperties({ padding: 'x'.repeat(1024 * KIB) }));
    for (let index = 0; index < 16; index++) s3.put('test', `long/${index}`, long);
    const memory = new MemoryBudget('8MiB');
    expect(await scan('long/').count({ memory })).toBe(16);
    expect(memory.peak).toBeLessThanOrEqual(memory.limit);
  });
});
