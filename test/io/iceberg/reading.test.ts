import { copyFileSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { IcebergWriter, numbered } from '../../../bench/tables/iceberg-metadata.js';
import { col, fromRows, icebergCatalog, range, scanIceberg } from '../../../src/index.js';
import { MockCatalog } from '../../support/iceberg-catalog.js';
import { failure } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { filesBelow, newFolders, numbersIn, upTo } from '../lakehouse/tables.js';
import { startServer } from '../store/s3/s3-fixtures.js';

const newFolder = newFolders();
const ID = numbered({ id: 'long' });
const refusal = (pipeline, code, message) => expect(pipeline.toArray()).rejects.toThrow(failure(code, message));
const specField = (source, transform, avro, id = 1000) => ({
  name: `key${id}`,
  'source-id': source,
  'field-id': id,
  transform,
  avro,
});
const int32 = (value) => Buffer.from(Int32Array.of(value).buffer);

let files = 0;
/** Writes a file into a table's folder, and gives its record. */
async function fileOf(table, rows, more = {}) {
  const file_path = `${++files}.parquet`;
  await rows.writeParquet(table.pathOf(file_path), { rowGroupSize: 40 });
  return { file_path, ...more };
}

describe('an Iceberg table', () => {
  it('is read at a snapshot, a time or a ref, with the schema that it had', async () => {
    const table = new IcebergWriter(newFolder(), ID);
    table.save();
    expect(await scanIceberg(table.folder).toArray()).toEqual([]);
    const first = await table.commit({ files: [await fileOf(table, range(0, 1))] });
    table.evolve([{ ...ID[0], name: 'renamed' }]);
    table.overrides.refs = {
      old: { type: 'tag', 'snapshot-id': first },
      side: { type: 'branch', 'snapshot-id': first },
    };
    await table.commit({ files: [await fileOf(table, range(1, 2))] });
    const at = (options) => scanIceberg(table.folder, options);
    expect(await at({ ref: 'main' }).toArray()).toEqual([{ renamed: 0n }, { renamed: 1n }]);
    for (const options of [
      { snapshotId: first },
      { snapshotId: String(first) },
      { timestamp: new Date(1999) },
      { ref: 'old' },
    ])
      expect(await at(options).toArray()).toEqual([{ id: 0n }]);
    expect(await at({ ref: 'side' }).toArray()).toEqual([{ renamed: 0n }]);
    await refusal(at({ snapshotId: first + 9n }), 'NOT_FOUND', /no snapshot 4611686018427387914/);
    await refusal(at({ ref: 'odl' }), 'NOT_FOUND', /Did you mean "old"/);
    await refusal(at({ timestamp: new Date(5) }), 'NOT_FOUND', /no version as old/);
    expect(() => at({ snapshotId: Number(first) })).toThrow(/a number rounds a long id/);
    expect(() => at({ ref: 'old', snapshotId: first })).toThrow(/only one of/);
  });

  it.each([
    ['was made again', 'v1', { 'table-uuid': 'another' }],
    ['was taken over by a catalog', '00000-a', {}],
  ])('that %s is not read from its old metadata', async (_, stem, changes) => {
    const table = new IcebergWriter(newFolder(), ID);
    for (const id of upTo(2)) await table.commit({ files: [await fileOf(table, range(id, id + 1))] });
    if (stem !== 'v1') writeFileSync(table.pathOf('metadata/version-hint.text'), '2');
    const path = table.pathOf(`metadata/${stem}.metadata.json`);
    function rewrite(updated) {
      writeFileSync(path, JSON.stringify({ ...changes, 'last-updated-ms': updated }));
      utimesSync(path, 2 ** 31, 2 ** 31);
    }
    rewrite(1);
    expect(await scanIceberg(table.folder).count()).toBe(2);
    rewrite(9000);
    await refusal(scanIceberg(table.folder), 'UNSUPPORTED', /Only its catalog knows whether "v2/);
  });

  it('applies deletes within a partition whose field has a low id', async () => {
    const table = new IcebergWriter(newFolder(), numbered({ id: 'long', part: 'int' }), [
      specField(2, 'identity', 'int', 3),
    ]);
    const inPart = (key3, more) => fileOf(table, range(0, 1), { partition: { key3 }, ...more });
    await table.commit({ files: [await inPart(1), await inPart(2)] });
    await table.commit({ files: [await inPart(1, { content: 2, equality_ids: [1] })] });
    expect(await scanIceberg(table.folder).toArray()).toEqual([{ id: 0n, part: 2 }]);
  });

  it('is found by a stale hint, in gzip, and after it has moved', async () => {
    const table = new IcebergWriter(newFolder(), ID);
    for (const id of upTo(2)) await table.commit({ files: [await fileOf(table, range(id, id + 1))] });
    const named = (name) => table.pathOf(`metadata/${name}`);
    writeFileSync(named('v2.gz.metadata.json'), gzipSync(readFileSync(named('v2.metadata.json'))));
    rmSync(named('v2.metadata.json'));
    writeFileSync(named('version-hint.text'), '1\n');
    expect(await numbersIn(scanIceberg(table.folder))).toEqual([0, 1]);

    const moved = newFolder();
    renameSync(table.folder, moved);
    const error = await scanIceberg(moved)
      .count()
      .catch((each) => each);
    const [, from, to] = /relocate: \{ from: "(.*)", to: "(.*)" \}/.exec(error.message);
    expect(await numbersIn(scanIceberg(moved, { relocate: { from, to } }))).toEqual([0, 1]);
    rmSync(`${moved}/metadata/version-hint.text`);
    copyFileSync(`${moved}/metadata/v1.metadata.json`, `${moved}/metadata/00002-other.metadata.json`);
    await refusal(scanIceberg(moved), 'UNSUPPORTED', /Only its catalog knows/);
  });

  it('gives a column that a file lacks its partition value, its default or null', async () => {
    const point = (more) => ({
      type: 'struct',
      fields: [{ id: 20 + more, name: 'x', type: 'int', 'initial-default': 4 }],
    });
    const fields = [
      ...numbered({ id: 'long', zero: 'int', none: 'string' }),
      { id: 4, name: 'day', type: 'date', 'initial-default': '2026-01-31' },
      { id: 5, name: 'big', type: 'long', 'initial-default': 2n ** 62n + 1n },
      { id: 6, name: 'filled', type: point(0), 'initial-default': {} },
      { id: 7, name: 'unset', type: point(1) },
      { id: 8, name: 'untyped', type: 'unknown' },
    ];
    const table = new IcebergWriter(newFolder(), fields, [specField(2, 'identity', 'int')]);
    table.overrides['format-version'] = 3;
    await table.commit({ files: [await fileOf(table, range(0, 1), { partition: { key1000: 0 } })] });
    expect(await scanIceberg(table.folder).filter(col('filled').field('x').eq(4)).toArray()).toEqual([
      {
        id: 0n,
        zero: 0,
        none: null,
        day: new Date('2026-01-31'),
        big: 2n ** 62n + 1n,
        filled: { x: 4 },
        unset: null,
        untyped: null,
      },
    ]);
  });

  it('reads promoted columns, and skips by the bounds that they had', async () => {
    const table = new IcebergWriter(newFolder(), numbered({ n: 'int', day: 'date' }));
    const rows = fromRows([{ n: -7, day: new Date('1970-01-03') }], { schema: { n: 'int32', day: 'date' } });
    const bounds = [
      { key: 1, value: int32(-7) },
      { key: 2, value: int32(2) },
    ];
    await table.commit({ files: [await fileOf(table, rows, { lower_bounds: bounds, upper_bounds: bounds })] });
    table.evolve(numbered({ n: 'long', day: 'timestamp_ns' }));
    const scan = scanIceberg(table.save());
    expect(await scan.filter(col('n').eq(-7).and(col('day').eq('1970-01-03'))).toArray()).toEqual([
      { n: -7n, day: new Date('1970-01-03') },
    ]);
    rmSync(table.pathOf(`${files}.parquet`));
    expect(await scan.filter(col('n').gt(-7).or(col('day').lt('1970-01-03'))).count()).toBe(0);
  });

  it('opens no manifest that its own spec rules out, and prunes nothing by an unknown transform', async () => {
    const table = new IcebergWriter(
      newFolder(),
      ID,
      [specField(1, 'zorder', 'int')],
      [specField(1, 'bucket[16]', 'int', 1001)],
    );
    const inBucket = (bucket) => ({ contains_null: false, lower_bound: int32(bucket), upper_bound: int32(bucket) });
    await table.commit({
      files: [{ file_path: 'absent', file_size_in_bytes: 1, partition: { key1001: 4 } }],
      partitions: [inBucket(4)],
    });
    rmSync(filesBelow(table.folder).find((path) => path.endsWith('m0.avro')));
    // The specification gives 2017239379 as the hash of 34.
    const bucket = 2017239379 % 16;
    await table.commit(
      {
        files: [await fileOf(table, range(34, 35), { partition: { key1000: 9 } })],
        spec: 0,
        partitions: [inBucket(9)],
      },
      {
        files: [await fileOf(table, range(34, 35), { partition: { key1001: bucket } })],
        partitions: [inBucket(bucket)],
      },
    );
    expect((await withStats(scanIceberg(table.folder).filter(col('id').eq(34)), {})).stats).toMatchObject({
      rows: 2,
      filesSkipped: 1,
    });
  });

  it.each([
    [{ file_format: 'ORC' }, {}, 'UNSUPPORTED', /format "ORC"/],
    [{ key_metadata: Buffer.of(1) }, {}, 'UNSUPPORTED', /table encryption/],
    [{}, { 'format-version': 4 }, 'UNSUPPORTED', /version 4 of the Iceberg format/],
    [{}, { properties: {} }, 'SCHEMA_MISMATCH', /no field ids, and the table has no name mapping/],
    [
      { file_path: 'https://127.0.0.1/a?token=secret', file_size_in_bytes: 1 },
      {},
      'UNSUPPORTED',
      /127\.0\.0\.1\/a", which is neither/,
    ],
  ])('with %j and %j is refused', async (record, overrides, code, message) => {
    const table = new IcebergWriter(newFolder(), ID);
    Object.assign(table.overrides, overrides);
    await table.commit({ files: [await fileOf(table, range(0, 1), record)] });
    await refusal(scanIceberg(table.folder), code, message);
  });

  it('on S3 or in a catalog reads no local file that the caller has not named', async () => {
    const table = new IcebergWriter(newFolder(), ID);
    await table.commit({ files: [await fileOf(table, range(0, 2))] });
    const server = await startServer();
    server.putFile('b', 't/metadata/v1.metadata.json', table.pathOf('metadata/v1.metadata.json'));
    await refusal(
      scanIceberg('s3://b/t', { s3: server.clientConfig }),
      'ACCESS_DENIED',
      /may not name a file on this machine/,
    );

    const catalog = await MockCatalog.start({ warehouse: 'unused', token: 'secret-token' });
    onTestFinished(() => catalog.close());
    catalog.register('shop.orders', table.metadata);
    const scan = (warehouse) =>
      scanIceberg(icebergCatalog({ uri: catalog.uri, token: 'secret-token', warehouse }).table('shop.orders'));
    for (const warehouse of ['lake', `${table.folder}x`])
      await refusal(scan(warehouse), 'ACCESS_DENIED', /as the warehouse/);
    expect(await scan(`file://${table.folder}`).count()).toBe(2);
    const shown = [
      await scan(table.folder).explain({ analyze: true }),
      inspect(scan(table.folder), { depth: null }),
    ].join();
    expect(shown).toContain('iceberg shop.orders');
    expect(shown).not.toContain('secret');
  });
});

describe.each(Object.entries(SETTINGS))("Iceberg's deletes, with %s,", (_, settings) => {
  const byPart = [specField(2, 'identity', 'int')];
  const inPart = (part, more) => ({ partition: { key1000: part }, ...more });

  it('remove positions from the files that they apply to', async () => {
    const table = new IcebergWriter(newFolder(), numbered({ id: 'long', part: 'int' }), byPart);
    const data = await Promise.all(
      upTo(5).map((file) => fileOf(table, range(100 * file, 100 * file + 100), inPart(file === 3 ? 1 : 0))),
    );
    const positions = (pairs, more) =>
      fileOf(
        table,
        fromRows(pairs.map(([file, pos]) => ({ file_path: table.pathOf(data[file].file_path), pos: BigInt(pos) }))),
        inPart(0, { content: 1, ...more }),
      );
    const shared = [...upTo(90).map((row) => [0, row]), [1, 5], [2, 5], [3, 5], [4, 5], [1, 6], [1, 700]];
    await table.commit({ files: data.slice(0, 4) }, { files: [await positions(shared)] });
    const single = await positions([[1, 99]], { referenced_data_file: table.pathOf(data[1].file_path) });
    await table.commit({ files: [data[4]] }, { files: [single, inPart(0, table.storeVector(data[2].file_path, [7]))] });
    const deleted = [...upTo(90), 105, 106, 199, 207];
    const scan = scanIceberg(table.folder);
    expect(await numbersIn(scan, 'id', settings)).toEqual(upTo(500).filter((id) => !deleted.includes(id)));
    expect([await scan.count(settings), await numbersIn(scan.limit(1), 'id', settings)]).toEqual([
      500 - deleted.length,
      [90],
    ]);
  });

  it('remove older rows with equal keys, in their partition or in all', async () => {
    const inner = { type: 'struct', fields: [{ id: 9, name: 'code', type: 'string' }] };
    const fields = numbered({ id: 'long', part: 'int', name: 'string', inner });
    const table = new IcebergWriter(newFolder(), fields, [], byPart);
    const schema = { id: 'int64', name: 'string', inner: { code: 'string' } };
    const rowsOf = (ids) =>
      fromRows(
        ids.map((id) => ({ id, name: id % 10 === 1 ? null : `n${id}`, inner: { code: `c${id}` } })),
        { schema },
      );
    const keys = (rows, equality_ids, more) =>
      fileOf(table, fromRows(rows, { schema }), { content: 2, equality_ids, ...more });
    await table.commit({
      files: [await fileOf(table, rowsOf(upTo(10)), inPart(0)), await fileOf(table, rowsOf(upTo(20, 10)), inPart(1))],
    });
    await table.commit(
      { files: [await fileOf(table, rowsOf([2]), inPart(0))] },
      {
        files: [
          await keys([{ id: 2 }, { id: 2 }, { id: 12 }], [1], inPart(0)),
          await keys([{ name: null }], [3], inPart(1)),
        ],
      },
      {
        files: [
          await keys(
            [
              { id: 3, inner: { code: 'c3' } },
              { id: 13, inner: { code: 'c13' } },
              { id: 4, inner: null },
            ],
            [9, 1],
          ),
        ],
        spec: 0,
      },
    );
    table.evolve(fields.filter(({ name }) => name !== 'name'));
    const scan = scanIceberg(table.save());
    const live = upTo(20).filter((id) => ![3, 11, 13].includes(id));
    expect(await numbersIn(scan, 'id', settings)).toEqual(live);
    expect(await scan.count(settings)).toBe(live.length);
    expect(await scan.filter(col('id').eq(2)).toArray(settings)).toEqual([{ id: 2n, part: 0, inner: { code: 'c2' } }]);
    expect(await scan.filter(col('part').eq(1)).select('inner').count(settings)).toBe(8);
  });
});
