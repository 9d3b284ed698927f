import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { fromRows, range, scanDelta, scanParquet } from '../../src/index.js';
import { canonical, EVERY_TYPE, everyType } from '../io/lakehouse/rows.js';
import { newFolders, numbersIn, upTo } from '../io/lakehouse/tables.js';
import { failure } from '../support/output.js';
import { backends } from '../support/stores.js';
import { peer, required } from './peers.js';

const deltalake = peer('SPILLWAY_TEST_DELTALAKE', 'with_deltalake.py');
const newName = newFolders();
const newFile = () => `${newName()}.parquet`;

describe('deltalake, on MinIO', () => {
  const minio = backends.find(({ name }) => name === 'MinIO');
  beforeAll(() => required('SPILLWAY_TEST_S3_ENDPOINT') && minio.put('other', Uint8Array.of(0)));
  afterAll(() => minio?.close());

  function newTable() {
    const { endpoint, region, credentials } = minio.options.s3;
    const location = minio.location(newName().split('/').at(-1));
    const storage = {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_ALLOW_HTTP: 'true',
    };
    return {
      theirs: (...steps) => deltalake({ location, storage }, ...steps),
      write: (rows, options) => rows.writeDelta(location, { ...minio.options, ...options }),
      scan: (options) => scanDelta(location, { ...minio.options, ...options }),
    };
  }

  it.each([
    [[], true],
    [['flag', 'big', 'day', 'at', 'local'], true],
    // deltalake cannot write a negative decimal as a partition's value.
    [['price'], false],
  ])('reads every type that we write, partitioned by %j, and we read what it appends', async (partitionBy, appends) => {
    const { theirs, write, scan } = newTable();
    const [path, rows] = [newFile(), await everyType().toArray()];
    await write(everyType(), { partitionBy });
    const filters = [
      'big > 5',
      'price < 0',
      "day < '1970-01-01'",
      "at > '2026-01-31T09:30:00.122Z'",
      "text > 'b'",
      'double < 1',
      'flag IS NULL',
    ];
    const [, ...found] = await theirs(['export', path], ...filters.map((where) => ['ids', where]));
    const least = -(2 ** 31);
    expect(found).toEqual([[least], [least], [least], [1], [least], [1], [3]]);
    expect(canonical(await scanParquet(path, { schema: EVERY_TYPE }).toArray())).toEqual(canonical(rows));
    if (!appends) return;
    await theirs(['append', path]);
    expect(canonical(await scan({ schema: EVERY_TYPE }).toArray())).toEqual(canonical([...rows, ...rows]));
  });

  it('agrees on partition values that need escapes', async () => {
    const { theirs, write, scan } = newTable();
    const rows = ['a/b=c %41 + é', '../up', 'two  spaces', '#?:*"<>|', null].map((text, id) => ({ id, text }));
    await write(fromRows(rows), { partitionBy: 'text' });
    const path = newFile();
    await theirs(['export', path], ['append', path]);
    expect(canonical(await scan().toArray())).toEqual(canonical([...rows, ...rows]));
  });

  it('takes turns with us in every mode, through the checkpoints of both', async () => {
    const { theirs, write, scan } = newTable();
    const ids = (start, end) => range(start, end).derive((c) => ({ part: c.id.mod(2) }));
    for (const version of upTo(12))
      await write(ids(version, version + 1), {
        mode: 'append',
        partitionBy: 'part',
        transaction: { appId: 'job', version },
      });
    const steps = [
      ['ids', 'true'],
      ['transaction', 'job'],
      ['compact'],
      ['delete', 'id < 2'],
      ['constrain', 'small', 'id < 100'],
      ['checkpoint'],
    ];
    expect(await theirs(...steps)).toEqual([upTo(12), 11, 12, 2, null, null]);
    expect(await numbersIn(scan())).toEqual(upTo(12, 2));
    expect(await write(ids(0, 1), { mode: 'append', transaction: { appId: 'job', version: 11 } })).toMatchObject({
      rows: 0,
    });
    await expect(write(ids(100, 101), { mode: 'append' })).rejects.toThrow(failure('INVALID_VALUE', /"small"/));
    await write(ids(21, 22), { mode: 'overwritePartitions' });
    expect(await theirs(['ids', 'true'])).toEqual([[2, 4, 6, 8, 10, 21]]);
    await write(ids(30, 32), { mode: 'overwrite' });
    expect(await theirs(['ids', 'part = 0'])).toEqual([[30]]);
  });

  it('races with us, and every append lands', async () => {
    const { theirs, write, scan } = newTable();
    const path = newFile();
    await range(0, 1).writeParquet(path);
    await write(range(1, 2));
    let isDone = false;
    const appending = theirs(...upTo(10).map(() => ['append', path])).finally(() => {
      isDone = true;
    });
    let next = 2;
    for (; !isDone; next++) await write(range(next, next + 1), { mode: 'append' });
    await appending;
    expect(await numbersIn(scan())).toEqual([...upTo(10).fill(0), ...upTo(next, 1)]);
  });
});
