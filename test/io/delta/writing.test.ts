import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DeltaLogWriter, deltaStruct } from '../../../bench/tables/delta-log.js';
import { fromRows, lit, range, scanDelta, scanParquet } from '../../../src/index.js';
import { failure } from '../../support/output.js';
import { canonical, everyType } from '../lakehouse/rows.js';
import { filesBelow, newFolders, numbersIn, upTo } from '../lakehouse/tables.js';
import { startServer } from '../store/s3/s3-fixtures.js';

const newFolder = newFolders();
const APPEND = { mode: 'append' };

function tableWith(types, setup) {
  const log = new DeltaLogWriter(newFolder());
  log.commit(DeltaLogWriter.setup(types, setup));
  return log;
}

const actionsOf = (log, version) =>
  readFileSync(log.logFile(version), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

describe('writeDelta', () => {
  it('keeps partition values of every type, inside the table', async () => {
    const folder = newFolder();
    const partitionBy = ['flag', 'big', 'single', 'double', 'price', 'wide', 'day', 'at', 'local'];
    await everyType().writeDelta(folder, { partitionBy });
    expect(canonical(await scanDelta(folder).toArray())).toEqual(canonical(await everyType().toArray()));

    const other = newFolder();
    const rows = [
      '../up',
      'a/b=c %41 + é',
      '.',
      '__HIVE_DEFAULT_PARTITION__',
      '😀'.repeat(100),
      `${'😀'.repeat(100)}!`,
      '%'.repeat(300),
      null,
    ].map((text, id) => ({ id, text }));
    const { files } = await fromRows(rows).writeDelta(other, { partitionBy: 'text' });
    expect(files.map(({ path }) => path).sort()).toEqual(
      filesBelow(other)
        .filter((path) => path.endsWith('.parquet'))
        .sort(),
    );
    expect(await scanDelta(other).sort('id').toArray()).toEqual(rows);
    await expect(fromRows([{ id: 1, text: '' }]).writeDelta(other, APPEND)).rejects.toThrow(
      failure('INVALID_VALUE', /empty text/),
    );
  });

  it('records exact statistics', async () => {
    const log = new DeltaLogWriter(newFolder());
    await everyType().select('big', 'wide', 'at', 'user').writeDelta(log.folder);
    expect(actionsOf(log, 0).at(-1).add.stats).toBe(
      '{"numRecords":3,' +
        '"minValues":{"big":5,"wide":-9999999999999999999999999999.9999999999,"at":"1969-12-31T23:59:59.999Z","user":{"name":"Ann"}},' +
        '"maxValues":{"big":9223372036854775807,"wide":1.0000000001,"at":"2026-01-31T09:30:00.123Z","user":{"name":"Ann"}},' +
        '"nullCount":{"big":1,"wide":1,"at":1,"user":{"name":2}}}',
    );
  });

  it.each([
    ['float64', Number.NaN, undefined],
    ['float64', Infinity, undefined],
    ['timestamp', '9999-12-31T23:59:59.999999Z', { id: 1, value: '9999-12-31T23:59:59.999Z' }],
  ])('bounds every column of a file with the %s %s, or none', async (type, value, maxValues) => {
    const log = new DeltaLogWriter(newFolder());
    await fromRows([{ id: 1, value }], { schema: { value: type } }).writeDelta(log.folder);
    expect(JSON.parse(actionsOf(log, 0).at(-1).add.stats).maxValues).toEqual(maxValues);
  });

  it('writes a checkpoint that has all that the commits had', async () => {
    const log = tableWith(
      { id: 'long' },
      {
        features: ['deletionVectors'],
        writerFeatures: ['domainMetadata'],
        configuration: { 'delta.checkpointInterval': '3' },
      },
    );
    await range(0, 5).writeParquet(join(log.folder, 'a.parquet'));
    const deletionVector = log.storeVector([1]);
    const domainMetadata = { domain: 'other', configuration: '{}', removed: false };
    const removes = [0, Date.now()].map((deletionTimestamp) => ({
      remove: { path: `${deletionTimestamp}`, deletionTimestamp },
    }));
    log.commit([log.add('a.parquet', { deletionVector, tags: { by: 'other' } }), { domainMetadata }, ...removes]);
    const transaction = { appId: 'job', version: 2n ** 60n + 1n };
    await range(5, 6).writeDelta(log.folder, { ...APPEND, transaction });
    await range(6, 7).writeDelta(log.folder, APPEND);
    for (const version of upTo(4)) rmSync(log.logFile(version));
    expect(await numbersIn(scanDelta(log.folder))).toEqual([0, 2, 3, 4, 5, 6]);
    const actions = await scanParquet(log.logFile(3, 'checkpoint.parquet')).toArray();
    const all = (kind) => actions.flatMap((action) => action[kind] ?? []);
    expect(all('remove').map(({ path }) => path)).toEqual([removes[1].remove.path]);
    expect([all('domainMetadata'), all('txn'), all('add')[0].tags]).toMatchObject([
      [domainMetadata],
      [transaction],
      new Map([['by', 'other']]),
    ]);
    expect(JSON.parse(readFileSync(join(log.folder, '_delta_log/_last_checkpoint'), 'utf8'))).toMatchObject({
      version: 3,
      size: actions.length,
    });

    await range(0, 1).writeDelta(log.folder, { mode: 'overwrite' });
    expect(actionsOf(log, 4)[1].remove.deletionVector).toEqual(deletionVector);
    expect(await numbersIn(scanDelta(log.folder))).toEqual([0]);
  });

  it('restores an earlier version, and overwrites a copy with its original', async () => {
    const [folder, copy] = [newFolder(), newFolder()];
    await range(0, 2).writeDelta(folder);
    cpSync(folder, copy, { recursive: true });
    await range(2, 3).writeDelta(folder, APPEND);
    await scanDelta(folder).writeDelta(copy, { mode: 'overwrite' });
    await scanDelta(folder, { version: 0 }).writeDelta(folder, { mode: 'overwrite' });
    expect([await numbersIn(scanDelta(folder)), await numbersIn(scanDelta(copy))]).toEqual([upTo(2), upTo(3)]);
  });

  it('does not hide the files of a plain folder', async () => {
    const folder = newFolder();
    mkdirSync(folder);
    await range(0, 1).writeParquet(join(folder, 'old.parquet'));
    await expect(range(0, 1).writeDelta(folder, { mode: 'overwrite' })).rejects.toThrow(
      failure('ALREADY_EXISTS', /"old\.parquet"/),
    );
  });

  it('makes no table around another, or in one of its partitions', async () => {
    const lake = newFolder();
    await fromRows([{ id: 1, day: 2 }]).writeDelta(join(lake, 'sales'), { partitionBy: 'day' });
    await expect(range(0, 1).writeDelta(lake)).rejects.toThrow(failure('ALREADY_EXISTS', /other data, such as "sales/));
    await expect(range(0, 1).writeDelta(join(lake, 'sales/day=2'))).rejects.toThrow(
      failure('ALREADY_EXISTS', /is a partition of/),
    );
    expect(await range(0, 1).writeDelta(join(lake, 'tenant=1'))).toMatchObject({ rows: 1 });
  });

  it("keeps text within the length of Spark's varchar", async () => {
    const { folder } = tableWith({ code: { type: 'string', metadata: { __CHAR_VARCHAR_TYPE_STRING: 'varchar(3)' } } });
    await fromRows([{ code: 'é😀z' }, { code: null }]).writeDelta(folder, APPEND);
    await expect(fromRows([{ code: 'long' }]).writeDelta(folder, APPEND)).rejects.toThrow(
      failure('INVALID_VALUE', /varchar\(3\)/),
    );
  });

  it.each([
    ['id > 0 AND `Name` IS NOT NULL', { id: 1, name: 'a' }, { id: 1 }],
    ["name NOT IN ('x', 'y') or id between -2 and 2 * (1 + 1)", { id: 4, name: 'x' }, { id: 5, name: 'y' }],
    ['NOT (length(name) <> 2) AND user.age >= 0.5', { name: 'ab', user: { age: 1 } }, { name: 'ab', user: { age: 0 } }],
    ["day >= DATE '2026-01-01'", { day: new Date('2026-01-01') }, { id: 1 }],
  ])('checks the constraint %s', async (sql, good, bad) => {
    const types = { id: 'long', name: 'string', day: 'date', user: deltaStruct({ age: 'integer' }) };
    const { folder } = tableWith(types, {
      writerFeatures: ['checkConstraints'],
      configuration: { 'delta.constraints.sound': sql },
    });
    await fromRows([good]).writeDelta(folder, APPEND);
    await expect(fromRows([bad]).writeDelta(folder, APPEND)).rejects.toThrow(
      failure('INVALID_VALUE', /^A row with "\w+" = .* breaks the CHECK constraint "sound"/),
    );
    expect(await scanDelta(folder).count()).toBe(1);
  });

  it('refuses nulls and values that the columns do not allow', async () => {
    const invariant = { 'delta.invariants': JSON.stringify({ expression: { expression: 'id < 9' } }) };
    const items = { type: 'array', elementType: 'long', containsNull: false };
    const { folder } = tableWith({
      id: { type: 'long', nullable: false, metadata: invariant },
      user: deltaStruct({ items: { type: items, nullable: false } }),
    });
    const schema = { id: 'int64', user: { items: 'list<int64>' } };
    const write = (...rows) => fromRows(rows, { schema }).writeDelta(folder, APPEND);
    const rows = [
      { id: 1n, user: null },
      { id: 2n, user: { items: [3n] } },
    ];
    await write(...rows);
    await expect(write({ id: 9 })).rejects.toThrow(failure('INVALID_VALUE', /"id" = 9 breaks the invariant of "id"/));
    await expect(write({ id: 1, user: {} })).rejects.toThrow(failure('INVALID_VALUE', /nulls in "user\.items"/));
    await expect(write({ id: 1, user: { items: [null] } })).rejects.toThrow(/nulls in "user\.items\.element"/);
    await expect(
      range(0, 1)
        .select({ user: lit(null) })
        .writeDelta(folder, APPEND),
    ).rejects.toThrow(failure('SCHEMA_MISMATCH', /lack "id"/));
    expect(await scanDelta(folder).toArray()).toEqual(rows);
  });

  const column = (metadata) => ({ id: 'long', other: { type: 'long', metadata } });
  it.each([
    [{ id: 'long' }, { writerFeatures: ['rowTracking'] }, 'UNSUPPORTED', /"rowTracking", which Spillway cannot write/],
    [column({ 'delta.generationExpression': 'id + 1' }), {}, 'UNSUPPORTED', /generatedColumns for "other"/],
    [column({ 'delta.identity.start': 1 }), {}, 'UNSUPPORTED', /identityColumns for "other"/],
    [
      column({ CURRENT_DEFAULT: '4' }),
      { writerFeatures: ['allowColumnDefaults'] },
      'SCHEMA_MISMATCH',
      /lack "other".*default/,
    ],
    [{ id: 'long' }, { configuration: { 'delta.appendOnly': 'true' } }, 'UNSUPPORTED', /appendOnly/],
    [{ id: 'long' }, { configuration: { 'delta.constraints.odd': 'isodd(id)' } }, 'UNSUPPORTED', /constraint "odd"/],
    [
      { id: 'long' },
      { configuration: { 'delta.constraints.now': 'id < current_date' } },
      'UNSUPPORTED',
      /constraint "now"/,
    ],
  ])('refuses a table of %j with %j', async (types, setup, code, message) => {
    const { folder } = tableWith(types, setup);
    await expect(range(0, 1).writeDelta(folder, { mode: 'overwrite' })).rejects.toThrow(failure(code, message));
    expect(filesBelow(folder)).toHaveLength(1);
  });
});

describe('a commit to S3', () => {
  const isCommit = ({ operation, key }) => operation === 'PUT' && key.endsWith('.json');

  async function appendWith(faultOf) {
    const server = await startServer();
    const options = { s3: server.clientConfig, ...APPEND, write: { retries: 1, timeout: 150 } };
    await range(0, 1).writeDelta('s3://b/t', options);
    let commits = 0;
    server.fault = (request) => (isCommit(request) ? faultOf(commits++, server) : undefined);
    const outcome = await range(1, 2)
      .writeDelta('s3://b/t', options)
      .catch((error) => error);
    server.reset();
    const dataFiles = server.keys('b').filter((key) => key.endsWith('.parquet')).length;
    return { outcome, dataFiles, ids: await numbersIn(scanDelta('s3://b/t', { s3: server.clientConfig })) };
  }

  it.each([
    ['whose reply is lost', { type: 'stall', afterBytes: 0 }],
    ['that is dropped', { type: 'reset' }],
    ['that fails', { type: 'status', status: 500 }],
    ['that meets another under way', { type: 'status', status: 409, code: 'ConditionalRequestConflict' }],
  ])('%s lands once', async (_, fault) => {
    expect(await appendWith((turn) => (turn === 0 ? fault : undefined))).toMatchObject({
      outcome: { rows: 1 },
      dataFiles: 2,
      ids: [0, 1],
    });
  });

  it('that is refused leaves no file', async () => {
    const result = await appendWith(() => ({ type: 'status', status: 403, code: 'AccessDenied' }));
    expect(result).toMatchObject({ outcome: { code: 'ACCESS_DENIED' }, dataFiles: 1, ids: [0] });
  });

  it('that never gets a reply keeps its files, and says so', async () => {
    const result = await appendWith(() => ({ type: 'reset' }));
    expect(result).toMatchObject({
      outcome: failure('IO', /may have been committed all the same/),
      dataFiles: 2,
      ids: [0],
    });
  });
});
