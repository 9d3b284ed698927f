import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { IcebergWriter, numbered } from '../../../bench/tables/iceberg-metadata.js';
import { columnOfScalars } from '../../../src/compute/column/scalars.js';
import { bucketsOf } from '../../../src/compute/functions/partition.js';
import { col, fromRows, icebergCatalog, range, scanIceberg } from '../../../src/index.js';
import { deferred } from '../../../src/streams/deferred.js';
import { parseSchema } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { failure } from '../../support/output.js';
import { filesBelow, newFolders, numbersIn, tableSite } from '../lakehouse/tables.js';

const newFolder = newFolders();
const APPEND = { mode: 'append' };

describe('the bucket of a value', () => {
  it.each([
    ['int32', '34', 2017239379],
    ['int64', '34', 2017239379],
    ['decimal(4,2)', '1420', -500754589],
    ['date', '17486', -653330422],
    ['time', '81068000000', -662762989],
    ['timestamp', '1510871468000001', -1207196810],
    ['timestamp(ns)', '1510871468000001001', -1207196810],
    ['string', 'iceberg', 1210000089],
    ['uuid', 'f79c3e09677c4bbda4793f349cb785e7', 1488055340],
    ['binary', '00010203', -188683207],
  ])("of type %s follows the specification's hash", (name, scalar, hash) => {
    const [arena, [{ type }], buckets] = [testArena(), parseSchema({ value: name }), 2 ** 31 - 1];
    const { values } = bucketsOf(arena, columnOfScalars(arena, type, [scalar]), type, buckets);
    expect(arena.heap.u32(values)).toBe((hash & 0x7fffffff) % buckets);
  });
});

describe('a commit to a catalog', () => {
  const site = tableSite('iceberg', 'disk');

  async function appendAfter(arrange, options) {
    const table = site.table();
    await table.write(range(0, 1));
    site.catalog.requests.length = 0;
    await arrange(table);
    const outcome = await table.write(range(1, 2), { ...APPEND, ...options }).catch((error) => error);
    site.catalog.before = undefined;
    const commits = site.catalog.requestsOf('commit').length;
    const dataFiles = table.files().filter((path) => path.endsWith('.parquet')).length;
    return { outcome, commits, dataFiles, ids: await numbersIn(table.scan()), table };
  }

  it.each(['drop', 409, 500, 502, 504])(
    'that is applied and then gives %s is looked up, and not sent again',
    async (fault) => {
      const result = await appendAfter(() => site.catalog.once('after', 'commit', fault));
      expect(result).toMatchObject({ outcome: { rows: 1 }, commits: 1, dataFiles: 2, ids: [0, 1] });
    },
  );

  it('that is applied and then throttled lands once', async () => {
    const result = await appendAfter(() => site.catalog.once('after', 'commit', 429));
    expect(result).toMatchObject({ outcome: { rows: 1 }, dataFiles: 2, ids: [0, 1] });
  });

  it('that was not applied is sent again', async () => {
    const result = await appendAfter(() => site.catalog.once('before', 'commit', 500));
    expect(result).toMatchObject({ outcome: { rows: 1 }, commits: 2, ids: [0, 1] });
  });

  it('that is applied late, after it was looked for, lands once', async () => {
    const late = deferred();
    const result = await appendAfter(
      () => {
        site.catalog.once('before', 'commit', () => late.promise);
        site.catalog.once('before', 'commit', () => delay(20, late.resolve()));
      },
      { write: { timeout: 150 } },
    );
    expect(result).toMatchObject({ outcome: { rows: 1 }, commits: 2, ids: [0, 1] });
  });

  it('that never gets a reply keeps its files, and one that is refused removes them', async () => {
    const unanswered = await appendAfter(() => {
      site.catalog.before = ({ kind }) => (kind === 'commit' ? 500 : undefined);
    });
    expect(unanswered).toMatchObject({ outcome: failure('IO', /files were kept/), dataFiles: 2, ids: [0] });
    const refused = await appendAfter(() => site.catalog.once('before', 'commit', 403));
    expect(refused).toMatchObject({ outcome: { code: 'ACCESS_DENIED' }, ids: [0] });
    expect(refused.table.files()).toHaveLength(3);
  });

  it('that is aborted without a reply says that it may have landed', async () => {
    const controller = new AbortController();
    const abort = () => site.catalog.once('before', 'commit', () => controller.abort('stop') ?? 500);
    const { outcome, dataFiles } = await appendAfter(abort, { signal: controller.signal });
    expect([outcome, outcome.cause, dataFiles]).toEqual([failure('IO', /may have been committed/), 'stop', 2]);
  });

  it('gives each partition field a name of its own', async () => {
    const { write, metadata } = site.table();
    await write(range(0, 1).derive({ id_trunc: 1 }), {
      partitionBy: ['bucket(4, id)', 'bucket(8, id)', 'truncate(2, id)'],
    });
    expect(metadata()['partition-specs'][0].fields.map(({ name }) => name)).toEqual([
      'id_bucket',
      'id_bucket_2',
      'id_trunc_2',
    ]);
  });

  it('that loses a race is built again on the winner, and leaves no manifest behind', async () => {
    const result = await appendAfter((table) =>
      site.catalog.once('before', 'commit', async () => void (await table.write(range(5, 6), APPEND))),
    );
    expect(result).toMatchObject({ commits: 3, ids: [0, 1, 5] });
    expect(result.table.files()).toHaveLength(9);
    expect(result.table.metadata().snapshots.at(-1).summary).toMatchObject({
      operation: 'append',
      'added-records': '1',
      'total-records': '3',
      'total-data-files': '3',
    });
  });

  it('is finished though the run is aborted meanwhile', async () => {
    const controller = new AbortController();
    const result = await appendAfter(() => site.catalog.once('before', 'commit', () => void controller.abort()), {
      signal: controller.signal,
    });
    expect(result).toMatchObject({ outcome: { rows: 1 }, ids: [0, 1] });
  });

  it('creates the table first where the catalog cannot stage one', async () => {
    site.catalog.options.staging = false;
    onTestFinished(() => void Object.assign(site.catalog.options, { staging: true }));
    const { write, scan } = site.table();
    await write(range(0, 2), { partitionBy: 'bucket(2, id)' });
    expect(await numbersIn(scan())).toEqual([0, 1]);
  });

  describe("to another writer's table", () => {
    const byPart = [{ name: 'part', 'source-id': 2, 'field-id': 1000, transform: 'identity', avro: 'int' }];
    const fields = [
      { id: 1, name: 'id', type: 'long', required: true },
      { id: 2, name: 'part', type: 'int', 'write-default': 7 },
    ];

    function register(writer) {
      site.catalog.register(['other', basename(writer.folder)], writer.metadata);
      return icebergCatalog({ uri: site.catalog.uri, warehouse: writer.folder }).table([
        'other',
        basename(writer.folder),
      ]);
    }

    it('keeps the deletes of the files that stay, and applies none to new files', async () => {
      const writer = new IcebergWriter(newFolder(), fields, byPart);
      for (const name of ['a', 'b', 'keys']) await range(0, name === 'keys' ? 1 : 3).writeParquet(writer.pathOf(name));
      await writer.commit({
        files: [0, 7].map((part) => ({ file_path: part ? 'b' : 'a', partition: { part }, record_count: 3 })),
      });
      await writer.commit({
        files: [0, 7].map((part) => ({
          file_path: 'keys',
          partition: { part },
          record_count: 1,
          content: 2,
          equality_ids: [1],
        })),
      });
      const table = register(writer);
      await range(0, 1).writeIceberg(table, { mode: 'overwritePartitions' });
      expect(await scanIceberg(table).sort('id').toArray()).toEqual([
        { id: 0n, part: 7 },
        { id: 1n, part: 0 },
        { id: 2n, part: 0 },
      ]);
      await expect(fromRows([{ id: null, part: 1 }]).writeIceberg(table, APPEND)).rejects.toThrow(
        failure('INVALID_VALUE', /nulls in "id"/),
      );
      await range(0, 1).writeIceberg(table, { mode: 'overwrite' });
      expect(await scanIceberg(table).explain()).not.toContain('deletes');
    });

    it.each([
      [fields, [[]], { 'format-version': 3 }, /version 3 of the Iceberg format, which Spillway cannot write/],
      [fields, [[{ ...byPart[0], transform: 'zorder' }]], {}, /transform "zorder"/],
      [numbered({ id: 'long', part: 'fixed[4]' }), [[]], {}, /type "fixed\[4\]"/],
      [fields, [[], byPart], {}, /files from an earlier partitioning/],
    ])('is refused for what it cannot honour (%#)', async (columns, specs, overrides, message) => {
      const writer = new IcebergWriter(newFolder(), columns, ...specs);
      Object.assign(writer.overrides, overrides);
      await writer.commit({ files: [{ file_path: 'a', file_size_in_bytes: 1 }], spec: 0 });
      const before = filesBelow(writer.folder);
      await expect(range(0, 1).writeIceberg(register(writer), { mode: 'overwritePartitions' })).rejects.toThrow(
        failure('UNSUPPORTED', message),
      );
      expect(filesBelow(writer.folder)).toEqual(before);
    });
  });
});

describe('a table whose catalog vends credentials', () => {
  const site = tableSite('iceberg', 'S3');

  it('is written and read with them alone', async () => {
    const config = {
      's3.access-key-id': 'vended',
      's3.secret-access-key': 'secret',
      's3.endpoint': site.s3.endpoint,
      's3.path-style-access': 'true',
      'client.region': 'us-east-1',
    };
    site.catalog.options.vend = () => ({ config });
    const { table, options } = site.table();
    await range(0, 4).writeIceberg(table, options);
    await range(4, 5).writeIceberg(table, { ...options, ...APPEND });
    expect(await numbersIn(scanIceberg(table, options).filter(col('id').gt(2)))).toEqual([3, 4]);
    expect(new Set(site.s3.requests.map(({ accessKeyId }) => accessKeyId))).toEqual(new Set(['vended']));
  });

  it('is never written to this machine', async () => {
    const folder = newFolder();
    site.catalog.options.warehouse = folder;
    await expect(site.table().write(range(0, 1))).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
    expect(filesBelow(folder)).toEqual([]);
  });
});
