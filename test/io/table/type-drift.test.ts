import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { col, fromRows, scanArrow, scanParquet } from '../../../src/index.js';
import { bytesOf } from '../../support/output.js';
import {
  buildParquet,
  doubles,
  group,
  int32s,
  leaf,
  OPTIONAL,
  oneColumn,
  TYPE,
} from '../../support/parquet-builder.js';
import { ARROW, PARQUET } from '../../support/table-formats.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, rowsOf, statsOf, valuesOf } from '../parquet/reading.js';
import { fileOf, writeTable } from '../parquet/table-files.js';

const parent = temporaryFolder();
const column = (type, values) =>
  fromRows(
    values.map((x) => ({ x })),
    { schema: { x: type } },
  );
const parquetOf = (type, values, options = {}) => bytesOf(column(type, values), 'writeParquet', options);
const ordersOf = (items) =>
  items.length < 2
    ? [items]
    : items.flatMap((item, at) => ordersOf(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
const typeOf = async (pipeline) => String((await pipeline.schema()).fields[0].type);

describe('what files disagree on', () => {
  const table = scanParquet(
    writeTable(parent, {
      a: { id: [1], x: [1], s: { bad: [1], good: ['a'] } },
      b: { id: [2], x: ['1'], s: { bad: ['1'], good: ['b'] } },
    }),
  );
  const ids = [{ id: 1 }, { id: 2 }];

  it('stops no run that does not read it', async () => {
    expect(await table.count()).toBe(2);
    expect(await table.drop('x', 's').toArray()).toEqual(ids);
    expect(await table.rename({ x: 'y' }).sort('id').select('id').toArray()).toEqual(ids);
    expect(
      await table
        .derive({ x: col('id') })
        .select({ id: col('x') })
        .toArray(),
    ).toEqual(ids);
    expect(await table.join(table, { on: 'id' }).sort('id').select('id').toArray()).toEqual(ids);
    expect(await table.union(table).select('id').toArray()).toEqual([...ids, ...ids]);
    expect(await table.mapRows((row) => row, { columns: ['id'] }).toArray()).toEqual(ids);
    expect(await table.select({ v: col('s').field('good') }).toArray()).toEqual([{ v: 'a' }, { v: 'b' }]);
    expect(await table.filter(col('s').isNotNull()).count()).toBe(2);
  });

  it.each([
    ['the result', () => table.drop('s')],
    ['a filter', () => table.filter(col('x').isNull()).select('id')],
    ['a function of the other type', () => table.select({ y: col('x').upper() })],
    [
      'a key',
      () =>
        table
          .groupBy('x')
          .agg({ n: col('id').count() })
          .select('n'),
    ],
    ['a join', () => table.join(table, { on: 'x' }).select('id')],
    ['distinct rows', () => table.drop('s').distinct().select('id')],
    ['a union', () => table.drop('s').union(fromRows([{ id: 3, x: 3 }]))],
    ['a callback', () => table.drop('s').mapRows(({ id }) => ({ id }))],
  ])('fails %s', async (_, pipeline) => {
    await expectFailure(pipeline(), 'SCHEMA_MISMATCH', /"x" is int32 in ".*\/a" but string in ".*\/b"/);
  });

  it('fails a struct that is read whole, and the schema', async () => {
    await expectFailure(table.select('s'), 'SCHEMA_MISMATCH', /"s.bad" is int32/);
    await expectFailure(table.select({ y: col('s').field('bad') }), 'SCHEMA_MISMATCH', /"s.bad" is int32/);
    await expect(table.schema()).rejects.toThrow(/"x" is int32/);
  });

  it('stops no run that does not read it with a schema either', async () => {
    const declared = scanParquet(fileOf({ id: [1], x: [1] }), { schema: { id: 'int32', x: 'string' } });
    expect(await declared.select('id').toArray()).toEqual([{ id: 1 }]);
    await expectFailure(declared, 'SCHEMA_MISMATCH', /"x" is int32, which cannot be read as string/);
  });
});

describe('a type that is not supported', () => {
  it('fails only the runs that read it from Parquet', async () => {
    const wide = leaf('wide', TYPE.FIXED, OPTIONAL, { 2: 32, 6: 5, 7: 38, 8: 76 });
    const page = (body, level) => ({ pages: [{ body, definitions: [level] }] });
    const table = scanParquet(
      buildParquet({
        schema: [wide, group('s', OPTIONAL, [wide, leaf('n', TYPE.INT32)])],
        rowGroups: [{ rows: 1, chunks: [page(Buffer.alloc(32), 1), page(Buffer.alloc(32), 2), page(int32s(7), 1)] }],
      }),
    );
    expect(await table.select({ n: col('s').field('n') }).toArray()).toEqual([{ n: 7 }]);
    await expectFailure(table.drop('s'), 'UNSUPPORTED', /: column "wide": decimals have at most 38 digits, not 76/);
    await expectFailure(table.select('s'), 'UNSUPPORTED', /: column "s.wide": decimals/);
  });

  it('fails only the runs that read it from Arrow', async () => {
    const wide = arrow.makeData({ type: new arrow.Decimal(0, 39, 128), length: 1, data: new Uint32Array(4) });
    const n = arrow.makeData({ type: new arrow.Int32(), length: 1, data: Int32Array.of(7) });
    const type = new arrow.Struct([new arrow.Field('wide', wide.type), new arrow.Field('n', n.type)]);
    const s = arrow.makeData({ type, length: 1, children: [wide, n] });
    const [flat, nested] = [{ wide, n }, { s }].map((columns) =>
      scanArrow(arrow.tableToIPC(new arrow.Table(new arrow.RecordBatch(columns)), 'file')),
    );
    expect(await flat.select('n').toArray()).toEqual([{ n: 7 }]);
    expect(await nested.select({ n: col('s').field('n') }).toArray()).toEqual([{ n: 7 }]);
    await expectFailure(flat, 'UNSUPPORTED', /: Column "wide": decimal\(39,0\) is not supported/);
    await expectFailure(nested, 'UNSUPPORTED', /: Column "s": Field "wide": decimal/);
  });
});

describe('integers and floats', () => {
  it('meet as float64 in any order', async () => {
    const files = [
      [await parquetOf('int64', [-(2n ** 60n)]), -(2 ** 60)],
      [await parquetOf('uint64', [2n ** 63n]), 2 ** 63],
      [await parquetOf('float32', [0.5]), 0.5],
    ];
    for (const order of ordersOf(files)) {
      const rows = await scanParquet(order.map(([file]) => file)).toArray();
      expect(rows).toEqual(order.map(([, x]) => ({ x })));
    }
    expect(await typeOf(scanParquet([await parquetOf('int8', [1]), files[2][0]]))).toBe('Float64');
    expect(await valuesOf([await parquetOf(['integer'], [[1]]), await parquetOf(['float64'], [[0.5]])])).toEqual([
      [1],
      [0.5],
    ]);
  });

  it.each([2n ** 53n + 1n, -(2n ** 53n) - 1n])(
    'fail for %s, even where its rounded bounds would hide it',
    async (x) => {
      const folder = writeTable(parent, {
        a: { x: [0.5] },
        b: await parquetOf('int64', [0n, x], { bloomFilters: ['x'] }),
      });
      const message = new RegExp(`/b", row group 0, column "x": ${x} cannot be read as float64 without loss`);
      const beyond = x > 0 ? col('x').gt(2 ** 53) : col('x').lt(-(2 ** 53));
      await expectFailure(scanParquet(folder), 'SCHEMA_MISMATCH', message);
      await expectFailure(scanParquet(folder).filter(beyond), 'SCHEMA_MISMATCH', message);
      await expectFailure(scanParquet(folder).filter(col('x').eq(x)), 'SCHEMA_MISMATCH', message);
      expect(await valuesOf(join(folder, 'b'))).toEqual([0n, x]);
    },
  );

  it.each([
    ['bloom filters', { bloomFilters: ['x'] }],
    ['dictionaries', {}],
  ])('are skipped rightly by statistics and %s', async (_, options) => {
    // The second column makes the row groups worth skipping.
    const values = Array.from({ length: 60_000 }, (_, row) => 1000 * Math.floor(row / 20_000) + 2 * (row % 50) - 20);
    const rowsIn = (type, offset) =>
      fromRows(
        values.map((x, row) => ({ x: x + offset, noise: Math.sin(row) })),
        { schema: { x: type } },
      );
    const write = (rows) => bytesOf(rows, 'writeParquet', { ...options, rowGroupSize: 20_000 });
    const table = scanParquet(
      writeTable(parent, { a: await write(rowsIn('int64', 0)), b: await write(rowsIn('float64', 0.5)) }),
    );
    const all = [...values, ...values.map((x) => x + 0.5)];
    for (const [condition, passes, read] of [
      [col('x').eq(1002), (x) => x === 1002, 1],
      [col('x').eq(1003), () => false, 0],
      [col('x').eq(-0), (x) => x === 0, 1],
      [col('x').isIn([-4, 2002.5, 1e300, Infinity]), (x) => x === -4 || x === 2002.5, 2],
      [col('x').gt(2077.5), (x) => x > 2077.5, 2],
      [col('x').lt(-19.75), (x) => x < -19.75, 1],
    ]) {
      const { result, rowGroupsRead } = await statsOf(table.filter(condition));
      expect({ values: result.map(({ x }) => x), rowGroupsRead }).toEqual({
        values: all.filter(passes),
        rowGroupsRead: read,
      });
    }
  });

  it('meet in Arrow files as the message says', async () => {
    const files = [await ARROW.encode(column('int64', [1n])), await ARROW.encode(column('float64', [0.5]))];
    await expectFailure(scanArrow(files), 'SCHEMA_MISMATCH', /schema option, such as "float64"/);
    expect(await scanArrow(files, { schema: { x: 'float64' } }).toArray()).toEqual([{ x: 1 }, { x: 0.5 }]);
    const large = await ARROW.encode(column('int64', [2n ** 53n + 1n]));
    await expectFailure(
      scanArrow([files[1], large]),
      'SCHEMA_MISMATCH',
      /"x": 9007199254740993 cannot be read as float64/,
    );
  });
});

describe.each([PARQUET, ARROW])('what is all null in $name', ({ scan, encode }) => {
  it.each([
    ['float64', [null], 'string', ['a']],
    ['string', [null], 'int64', [2n ** 53n + 1n]],
    ['bool', [], 'date', [new Date(0)]],
    ['float64', [null], ['string'], [['a']]],
    [{ y: 'int32' }, [null], 'string', ['a']],
    [['float64'], [[], [null], null], ['string'], [['a']]],
    [{ y: 'float64', z: 'int32' }, [{ y: null, z: 1 }, null], { y: 'string', z: 'int32' }, [{ y: 'a', z: 2 }]],
    ['map<int32, bool>', [new Map()], 'map<string, string>', [new Map([['a', 'b']])]],
  ])('as %j, with %j, takes the type %j', async (emptyType, nulls, type, values) => {
    const files = [
      [await encode(column(emptyType, nulls)), nulls],
      [await encode(column(type, values)), values],
      [await encode(column('timestamp', [null])), [null]],
    ];
    for (const order of ordersOf(files)) {
      const rows = await scan(order.map(([file]) => file)).toArray();
      expect(rows.map(({ x }) => x)).toEqual(order.flatMap(([, own]) => own));
    }
    const expected = [...nulls, ...values].map((x) => ({ x }));
    expect(await rowsOf(scan([files[0][0], files[1][0]], { schema: { x: type } }))).toEqual(expected);
  });

  it.each([
    ['float64', [null, Number.NaN]],
    [['float64'], [[]]],
    [{ y: 'float64' }, [{ y: null }]],
  ])('is not %j with %j', async (type, values) => {
    const files = [
      await encode(column(type, [null])),
      await encode(column(type, values)),
      await encode(column('string', ['a'])),
    ];
    for (const order of ordersOf(files))
      await expect(scan(order).toArray()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' });
  });

  it('is filtered as null, and cannot be declared not null', async () => {
    const files = [await encode(column('float64', [null])), await encode(column('string', ['a']))];
    expect(await rowsOf(scan(files).filter(col('x').isNull()))).toEqual([{ x: null }]);
    expect(await rowsOf(scan(files).filter(col('x').neq('b')))).toEqual([{ x: 'a' }]);
    await expect(scan(files, { schema: { x: 'string!' } }).toArray()).rejects.toMatchObject({
      code: 'SCHEMA_MISMATCH',
    });
  });
});

describe('a Parquet column of nulls', () => {
  const text = fileOf({ x: ['a'] });
  const nulls = { body: Buffer.alloc(0), definitions: new Array(5000).fill(0) };
  const value = { body: doubles(1), definitions: [1] };
  const x = leaf('x', TYPE.DOUBLE, OPTIONAL);

  it('does not widen the type of the others', async () => {
    const files = [await parquetOf('float64', [null]), await parquetOf('int64', [2n ** 53n + 1n])];
    expect(await valuesOf(files)).toEqual([null, 2n ** 53n + 1n]);
  });

  it('has the type null if no file has a value and their types do not meet', async () => {
    const files = [await parquetOf('float64', [null]), await parquetOf('string', [null])];
    expect(await typeOf(scanParquet(files))).toBe('Null');
    expect(await valuesOf(files)).toEqual([null, null]);
  });

  it('is known by its levels where statistics are missing', async () => {
    const file = oneColumn(x, 10_000, [nulls, { ...nulls, kind: 'v2' }]);
    expect(await scanParquet([file, text]).filter(col('x').isNull()).count()).toBe(10_000);
    const late = oneColumn(x, 5001, [nulls, value]);
    await expectFailure(scanParquet([late, text]), 'SCHEMA_MISMATCH', /"x" is float64 in .* but string/);
    await expectFailure(
      scanParquet([text, late], { schema: { x: 'string' } }),
      'SCHEMA_MISMATCH',
      /"x" is float64, which/,
    );
  });

  it('is not believed on statistics that contradict themselves', async () => {
    const file = oneColumn(x, 1, [value], { statistics: { 3: 1n, 5: doubles(1), 6: doubles(1) } });
    await expectFailure(scanParquet([file, text]), 'SCHEMA_MISMATCH', /"x" is float64/);
  });

  it("is found in DuckDB's files, under another spelling", async () => {
    const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
    const path = join(parent, 'nulls.parquet');
    const connection = await instance.connect();
    await connection.run(`copy (select null::double as "X" from range(3)) to '${path}'`);
    connection.closeSync();
    instance.closeSync();
    expect(await valuesOf([text, readFileSync(path)])).toEqual(['a', null, null, null]);
  });
});
