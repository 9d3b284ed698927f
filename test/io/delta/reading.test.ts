import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { DeltaLogWriter, deltaStruct, encodeZ85 } from '../../../bench/tables/delta-log.js';
import { deletionVector } from '../../../bench/tables/roaring.js';
import { col, count, fromRows, range, scanDelta, scanParquet } from '../../../src/index.js';
import { failure } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { filesBelow, newFolders, numbersIn, upTo } from '../lakehouse/tables.js';
import { startServer } from '../store/s3/s3-fixtures.js';

const newFolder = newFolders();
const ID = { id: 'long' };

/** A table at version 0, with a file for each pipeline that is not yet in its log. */
async function tableWith(types, setup, files = {}) {
  const log = new DeltaLogWriter(newFolder());
  log.commit(DeltaLogWriter.setup(types, setup));
  for (const [name, rows] of Object.entries(files))
    await rows.writeParquet(join(log.folder, name), { rowGroupSize: 300 });
  return log;
}

const refusal = (pipeline, code, message) => expect(pipeline.toArray()).rejects.toThrow(failure(code, message));

describe('a Delta log', () => {
  it('is replayed in order, to any version or time', async () => {
    const log = await tableWith(ID, {}, { 'a b.parquet': range(0, 2), 'c%.parquet': range(2, 4) });
    log.commit([log.add('a b.parquet'), log.add('c%.parquet')]);
    log.commit([{ remove: { path: pathToFileURL(join(log.folder, 'a b.parquet')).href } }, log.add('c%.parquet')]);
    log.commit([{ txn: null, add: log.add('a b.parquet').add }, { unknownAction: {} }]);
    for (const version of upTo(4)) utimesSync(log.logFile(version), 10 * version + 10, 10 * version + 10);
    const at = (options) => numbersIn(scanDelta(log.folder, options));
    expect(await Promise.all(upTo(4).map((version) => at({ version })))).toEqual([[], upTo(4), [2, 3], upTo(4)]);
    expect(await at({ timestamp: '1970-01-01T00:00:39Z' })).toEqual([2, 3]);
    await refusal(scanDelta(log.folder, { timestamp: new Date(0) }), 'NOT_FOUND', /oldest is from 1970-01-01T00:00:10/);
    await refusal(scanDelta(log.folder, { version: 4 }), 'NOT_FOUND', /Its newest is 3/);
    rmSync(log.logFile(2));
    await refusal(scanDelta(log.folder), 'CORRUPT_DATA', /lacks the commit of version 2/);
    await refusal(scanDelta(newFolder()), 'NOT_FOUND', /is not a Delta table/);
  });

  it('goes by the times that its commits record', async () => {
    const log = new DeltaLogWriter(newFolder());
    const setup = {
      writerFeatures: ['inCommitTimestamp'],
      configuration: { 'delta.enableInCommitTimestamps': 'true' },
    };
    const future = Date.now() + 1e6;
    log.commit([{ commitInfo: { inCommitTimestamp: future } }, ...DeltaLogWriter.setup(ID, setup)]);
    await range(0, 2).writeDelta(log.folder, { mode: 'append' });
    const counts = [future, future + 1].map((time) => scanDelta(log.folder, { timestamp: new Date(time) }).count());
    expect(await Promise.all(counts)).toEqual([0, 2]);
  });

  it('passes over a stale pointer and a checkpoint that lacks a part', async () => {
    const log = await tableWith(ID, { configuration: { 'delta.checkpointInterval': '2' } });
    for (const id of upTo(3)) await range(id, id + 1).writeDelta(log.folder, { mode: 'append' });
    rmSync(log.logFile(1));
    writeFileSync(log.logFile(3, 'checkpoint.0000000001.0000000002.parquet'), 'a part');
    for (const pointer of ['{"version":9}', '{"version":3}', '{"vers']) {
      writeFileSync(join(log.folder, '_delta_log/_last_checkpoint'), pointer);
      expect(await numbersIn(scanDelta(log.folder))).toEqual(upTo(3));
    }
    await refusal(scanDelta(log.folder, { version: 1 }), 'NOT_FOUND', /no longer has version 1\. It has version 2/);
    rmSync(log.logFile(0));
    log.version = 0;
    log.commit([]);
    utimesSync(log.logFile(1), 1, 1);
    await refusal(scanDelta(log.folder, { timestamp: new Date(2000) }), 'NOT_FOUND', /no version as old/);

    mkdirSync(join(log.folder, '_delta_log/_sidecars'));
    const sidecar = join(log.folder, '_delta_log/_sidecars/files.parquet');
    await scanParquet(log.logFile(2, 'checkpoint.parquet')).select('add').writeParquet(sidecar);
    rmSync(log.logFile(2, 'checkpoint.parquet'));
    const actions = [
      ...DeltaLogWriter.setup(ID, { features: ['v2Checkpoint'] }),
      { sidecar: { path: 'files.parquet', sizeInBytes: 1 } },
    ];
    writeFileSync(
      log.logFile(2, `checkpoint.${crypto.randomUUID()}.json`),
      actions.map((each) => JSON.stringify(each)).join('\r\n'),
    );
    expect(await numbersIn(scanDelta(log.folder))).toEqual(upTo(3));
  });

  it('of many files is replayed within a small budget, and one partition opens one file', async () => {
    const log = await tableWith(
      { ...ID, day: 'integer' },
      { partitionColumns: ['day'] },
      { 'real.parquet': range(0, 3) },
    );
    const absent = (day) => log.add(`${day}.parquet`, { size: 1, partitionValues: { day: String(day) } });
    log.commit([...upTo(12_000).map(absent), log.add('real.parquet', { partitionValues: { day: '77' } })]);
    log.commit([{ remove: absent(77).add }]);
    const { rows, stats } = await withStats(scanDelta(log.folder).filter(col('day').mod(20_000).eq(77)), {
      memory: '4MiB',
    });
    expect([rows.length, stats.filesRead, stats.filesSkipped]).toEqual([3, 1, 11_999]);
  });

  it.each([
    [{ features: ['catalogManaged'] }, ID, /feature "catalogManaged"/],
    [{}, { id: 'interval day' }, /type "interval day"/],
    [
      { features: ['columnMapping'], configuration: { 'delta.columnMapping.mode': 'other' } },
      ID,
      /mapping mode "other"/,
    ],
  ])('with %j is refused by name', async (setup, types, message) => {
    await refusal(scanDelta((await tableWith(types, setup)).folder), 'UNSUPPORTED', message);
  });

  it('on S3 can name neither a local file nor a URL', async () => {
    const server = await startServer();
    const log = await tableWith(ID, { features: ['deletionVectors'] }, { 'a.parquet': range(0, 2) });
    const local = join(log.folder, 'a.parquet');
    server.putFile('b', 't/a.parquet', local);
    server.putFile('b', 'other/a.parquet', local);
    server.putFile('b', 't/_delta_log/00000000000000000000.json', log.logFile(0));
    const scanWith = (add, options) => {
      server.put('b', 't/_delta_log/00000000000000000001.json', Buffer.from(JSON.stringify(log.add('a.parquet', add))));
      return scanDelta('s3://b/t', { s3: server.clientConfig, ...options });
    };
    for (const path of [local, `file:${local}`, pathToFileURL(local).href, encodeURIComponent(local)])
      await refusal(scanWith({ path }), 'ACCESS_DENIED', /may not name a file on this machine/);
    await refusal(
      scanWith({ path: `${server.endpoint}/b/t/a.parquet?token=secret` }),
      'UNSUPPORTED',
      /a\.parquet", which is neither/,
    );
    const vector = { storageType: 'p', pathOrInlineDv: `file://${local}`, sizeInBytes: 4, cardinality: 1 };
    await refusal(scanWith({ deletionVector: vector }), 'ACCESS_DENIED', /may not name a file/);
    const relocate = { from: 'hdfs://old/t', to: log.folder };
    await refusal(scanWith({ path: 'hdfs://old/t/../a.parquet' }, { relocate }), 'ACCESS_DENIED', /leads out of/);
    for (const size of [0, 10, 1e7])
      expect(await numbersIn(scanWith({ path: 's3a://b/other/a.parquet', size }))).toEqual([0, 1]);
  });
});

describe("a Delta table's files", () => {
  it.each(Object.entries(SETTINGS))('lose the rows of their deletion vectors, with %s', async (_, settings) => {
    const files = { 'a.parquet': range(0, 1000), 'b.parquet': range(1000, 1010), 'c.parquet': range(1010, 1012) };
    const log = await tableWith(ID, { features: ['deletionVectors'] }, files);
    log.commit(Object.keys(files).map((name) => log.add(name, { stats: '{"numRecords":5}' })));
    const [deleted, inline] = [[0, 1, ...upTo(610, 290), 999], deletionVector([2, 9])];
    const vectors = {
      'a.parquet': log.storeVector(deleted),
      'b.parquet': { storageType: 'i', pathOrInlineDv: encodeZ85(inline), sizeInBytes: inline.length, cardinality: 2 },
    };
    log.commit(
      Object.entries(vectors).flatMap(([path, deletionVector]) => [
        log.add(path, { deletionVector }),
        { remove: { path } },
      ]),
    );
    const live = upTo(1012).filter((id) => ![...deleted, 1002, 1009].includes(id));
    const table = scanDelta(log.folder, { schema: { id: 'integer' }, rowIndexColumn: 'row' });
    const id = col('id');
    expect(await numbersIn(table, 'id', settings)).toEqual(live);
    expect(await table.count(settings)).toBe(live.length);
    expect(await table.agg({ n: count(), least: id.min() }).toArray(settings)).toEqual([{ n: live.length, least: 2 }]);
    expect((await table.limit(4).toArray(settings)).map(({ id, row }) => `${id} at ${row}`)).toEqual([
      '1010 at 0',
      '1011 at 1',
      '2 at 2',
      '3 at 3',
    ]);
    expect(await numbersIn(table.filter(id.between(288, 611)), 'id', settings)).toEqual([288, 289, 610, 611]);
  });

  it('are refused if their vector is damaged', async () => {
    const log = await tableWith(ID, { features: ['deletionVectors'] }, { 'a.parquet': range(0, 9) });
    log.commit([log.add('a.parquet', { deletionVector: log.storeVector([1]) })]);
    const path = filesBelow(log.folder).find((name) => name.endsWith('.bin'));
    writeFileSync(path, readFileSync(path).fill(2, 37, 38));
    await refusal(scanDelta(log.folder), 'CORRUPT_DATA', /deleted rows of ".*a\.parquet".*does not match its checksum/);
  });

  it('are read by physical names, at every depth', async () => {
    const mapped = (id, physical, type) => ({
      type,
      metadata: { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': physical },
    });
    const types = {
      a: mapped(1, 'b', 'long'),
      b: mapped(2, 'c', deltaStruct({ x: mapped(3, 'y', 'long'), y: mapped(4, 'z', 'long') })),
      key: mapped(5, 'k', 'string'),
    };
    const setup = {
      features: ['columnMapping'],
      partitionColumns: ['key'],
      configuration: { 'delta.columnMapping.mode': 'name' },
    };
    const log = await tableWith(types, setup, { 'a.parquet': fromRows([{ a: 1n, b: 2n, c: { y: 3n } }]) });
    log.commit([
      log.add('a.parquet', {
        partitionValues: { k: 'north' },
        stats: '{"minValues":{"a":1,"b":2},"maxValues":{"a":1,"b":2}}',
      }),
    ]);
    await fromRows([{ a: 5, b: { y: 6 }, key: 'south' }]).writeDelta(log.folder, { mode: 'append' });
    expect(await scanDelta(log.folder).filter(col('a').gte(2)).toArray()).toEqual([
      { a: 2n, b: { x: 3n, y: null }, key: 'north' },
      { a: 5n, b: { x: null, y: 6n }, key: 'south' },
    ]);
  });

  it('are widened to the types of the table, also where they are skipped by', async () => {
    const stored = fromRows([{ n: 7, f: 1.1, d: new Date('2026-01-31'), p: '1.5' }], {
      schema: { n: 'int32', f: 'float32', d: 'date', p: 'decimal(3,1)' },
    });
    const log = await tableWith(
      { n: 'decimal(12,2)', f: 'double', d: 'timestamp_ntz', p: 'decimal(20,3)' },
      { features: ['typeWidening', 'timestampNtz'] },
    );
    await stored.writeParquet(join(log.folder, 'a.parquet'), { bloomFilters: ['n', 'd'] });
    const values = { n: 7, f: 1.1, d: '2026-01-31', p: 1.5 };
    log.commit([log.add('a.parquet', { stats: JSON.stringify({ minValues: values, maxValues: values }) })]);
    const row = { n: '7.00', f: Math.fround(1.1), d: new Date('2026-01-31'), p: '1.500' };
    for (const [name, value] of Object.entries(row))
      expect(await scanDelta(log.folder).filter(col(name).eq(value)).toArray()).toEqual([row]);
  });

  it('are not skipped by statistics that were cut or rounded', async () => {
    const row = { at: '2026-01-31T09:30:00.000999Z', text: 'abc😀', big: 2n ** 53n + 1n };
    const log = await tableWith(
      { at: 'timestamp', text: 'string', big: 'long' },
      {},
      { 'a.parquet': fromRows([row]).derive({ at: col('at').cast('timestamp') }) },
    );
    const bounds = '{"at":"2026-01-31T10:30:00.000+01:00","text":"abc\\ud83d","big":9007199254740993}';
    log.commit([log.add('a.parquet', { stats: `{"numRecords":1,"minValues":${bounds},"maxValues":${bounds}}` })]);
    for (const [name, value] of Object.entries(row))
      expect(await scanDelta(log.folder).filter(col(name).eq(value)).count()).toBe(1);
    rmSync(join(log.folder, 'a.parquet'));
    for (const condition of [col('at').gt('2026-01-31T09:30:00.001Z'), col('text').gte('abd'), col('big').lt(5)])
      expect(await scanDelta(log.folder).filter(condition).count()).toBe(0);
    expect(await scanDelta(log.folder).count()).toBe(1);
  });

  it('are read as delta-rs lists them, with clamped bounds, escaped bytes and unsigned integers', async () => {
    const row = { wide: '9'.repeat(26), n: 7 };
    const files = { 'a.parquet': fromRows([row], { schema: { wide: 'decimal(26,0)', n: 'uint64' } }) };
    const log = await tableWith(
      { wide: 'decimal(26,0)', n: 'integer', key: 'binary' },
      { partitionColumns: ['key'] },
      files,
    );
    const stats = '{"minValues":{"wide":9223372036854775807},"maxValues":{"wide":9223372036854775807}}';
    log.commit([log.add('a.parquet', { stats, partitionValues: { key: '\\u0061\\u00FF' } })]);
    const found = scanDelta(log.folder).filter(
      col('wide')
        .eq(row.wide)
        .and(col('n').isIn([-1, 7])),
    );
    expect(await found.toArray()).toEqual([{ ...row, key: Uint8Array.of(97, 255) }]);
    await fromRows([{ n: 2 ** 31 }], { schema: { n: 'uint32' } }).writeParquet(join(log.folder, 'a.parquet'));
    await refusal(scanDelta(log.folder), 'SCHEMA_MISMATCH', /2147483648 cannot be read as int32/);
  });

  it('get their partition values from the log, in the declared types', async () => {
    const types = { id: 'long', at: 'timestamp', n: 'long', text: 'string' };
    const log = await tableWith(types, { partitionColumns: ['at', 'n', 'text'] }, { 'a.parquet': range(0, 1) });
    log.commit([log.add('a.parquet', { partitionValues: { at: '2026-07-01 12:00:00', n: '3', text: '' } })]);
    expect(await scanDelta(log.folder).toArray()).toEqual([
      { id: 0n, at: new Date('2026-07-01T12:00:00Z'), n: 3n, text: null },
    ]);
    const declared = scanDelta(log.folder, {
      timeZone: 'Europe/Paris',
      schema: { at: 'timestamp(ms)', n: 'decimal(22,1)' },
    });
    expect(await declared.filter(col('n').eq(3)).toArray()).toEqual([
      { at: new Date('2026-07-01T10:00:00Z'), n: '3.0' },
    ]);
    await refusal(scanDelta(log.folder, { schema: { txet: 'string' } }), 'SCHEMA_MISMATCH', /Did you mean "text"/);
    await refusal(scanDelta(log.folder, { schema: { n: 'string' } }), 'SCHEMA_MISMATCH', /"n" is int64 in the table/);
  });

  it('have variants, which Spark stores as plain structs', async () => {
    const parts = { value: Uint8Array.of(0x0c, 42), metadata: Uint8Array.of(1, 0, 0) };
    const log = await tableWith(
      { v: 'variant' },
      { features: ['variantType'] },
      { 'a.parquet': fromRows([{ v: parts }]) },
    );
    log.commit([log.add('a.parquet')]);
    await fromRows([{ v: '{"a":[1]}' }])
      .derive({ v: col('v').parseJson() })
      .writeDelta(log.folder, { mode: 'append' });
    expect(await scanDelta(log.folder).toArray()).toEqual([{ v: 42 }, { v: { a: [1] } }]);
  });
});
