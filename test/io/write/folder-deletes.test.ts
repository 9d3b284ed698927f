import { setTimeout as delay } from 'node:timers/promises';
import { beforeEach, describe, expect, it } from 'vitest';
import type { Fault, LoopbackS3 } from '../../../examples/support/loopback-s3.js';
import { col, fromRows, lit, range, scanCsv, scanParquet } from '../../../src/index.js';
import { sequence } from '../../support/numbered-files.js';
import { inTurn, operations, startServer } from '../store/s3/s3-fixtures.js';
import { failure } from '../store/store-fixtures.js';

const denied: Fault = { type: 'status', status: 403 };

let server: LoopbackS3;
let old: string[];
beforeEach(async () => {
  server = await startServer();
  old = ['t/k=1/old.csv', 't/k=2/old.csv'];
  for (const key of old) server.put('b', key, Buffer.from('v\nold\n'));
});

const write = (mode: string, keys = [1, 2], location = 's3://b/t/') =>
  fromRows(keys.map((k) => ({ k, v: 'new' }))).writeCsv(location, { s3: server.clientConfig, partitionBy: 'k', mode });
const onDelete = (fault: Fault) => {
  server.fault = ({ operation }) => (operation === 'DELETE' ? fault : undefined);
};
const urls = (keys: string[]) => keys.map((key) => `s3://b/${key}`);

describe.each(['overwrite', 'overwritePartitions'])('the mode %s', (mode) => {
  it.each<Fault>([denied, { type: 'keep', keys: /^t\/k=1\// }])('writes nothing if deletes meet %j', async (fault) => {
    onDelete(fault);
    await expect(write(mode)).rejects.toMatchObject(failure('ACCESS_DENIED', 'permission to delete'));
    expect([server.keys('b'), operations(server).includes('PUT')]).toEqual([old, false]);
  });

  it('leaves the old version alone if a later partition is protected', async () => {
    onDelete({ type: 'keep', keys: /^t\/k=2\// });
    await expect(write(mode)).rejects.toMatchObject(failure('ACCESS_DENIED', 't/k=2'));
    expect(server.keys('b')).toEqual(old);
  });

  it('is undone if every old file turns out to be locked', async () => {
    onDelete({ type: 'keep', keys: /old/ });
    await expect(write(mode)).rejects.toMatchObject(failure('ACCESS_DENIED', 'undone'));
    expect(server.keys('b')).toEqual(old);
  });

  it('names the old files that stay once others have gone', async () => {
    onDelete({ type: 'keep', keys: /2\/old/ });
    const error = await write(mode).catch((error) => error);
    expect(error).toMatchObject({ ...failure('ACCESS_DENIED', 's3://b/t/k=2/old.csv'), leftBehind: urls([old[1]!]) });
    server.delete('b', old[1]!);
    const rows = await scanCsv('s3://b/t/', { s3: server.clientConfig }).select('v').toArray();
    expect(rows).toEqual([{ v: 'new' }, { v: 'new' }]);
  });

  it('deletes with Content-MD5 and no newer checksum', async () => {
    await write(mode);
    const deletes = server.requests.filter(({ operation }) => operation === 'DELETE');
    const checksums = deletes.map(({ headers }) => Object.keys(headers).filter((name) => /md5|checksum/.test(name)));
    expect(new Set(checksums.map(String))).toEqual(new Set(['content-md5']));
    expect(server.keys('b').filter((key) => old.includes(key))).toEqual([]);
  });
});

describe('replacing many partitions', () => {
  const s3 = () => server.clientConfig;
  const fill = (keys: number[]) => {
    for (const k of keys) server.put('b', `t/k=${k}/old.csv`, Buffer.from('v\nold\n'));
  };

  it('stays in the budget while the checks are slow', async () => {
    fill(sequence(10));
    server.fault = ({ operation }) => (operation === 'DELETE' ? { type: 'wait', until: delay(150) } : undefined);
    const rows = range(0, 20_000).derive({ k: col('id').mod(10), v: lit('x'.repeat(800)) });
    await rows.writeCsv('s3://b/t/', { s3: s3(), partitionBy: 'k', mode: 'overwritePartitions', memory: '32MiB' });
    expect(await scanCsv('s3://b/t/', { s3: s3() }).count()).toBe(20_000);
  });

  it('checks most of them in one request', async () => {
    fill(sequence(60));
    await write('overwritePartitions', sequence(60));
    expect(operations(server).filter((operation) => operation === 'DELETE').length).toBeLessThan(25);
    expect(server.keys('b').map((key) => key.includes('/part-'))).toEqual(Array(60).fill(true));
  });

  it('is refused only for a protected partition that it replaces', async () => {
    fill(sequence(30));
    const before = server.keys('b');
    onDelete({ type: 'keep', keys: /^t\/k=29\// });
    await expect(write('overwritePartitions', sequence(30))).rejects.toMatchObject(failure('ACCESS_DENIED', 'k=29'));
    expect(server.keys('b')).toEqual(before);
    await write('overwritePartitions', sequence(29));
    expect(server.keys('b').filter((key) => before.includes(key))).toEqual(['t/k=29/old.csv']);
  });
});

describe('a role that may not delete', () => {
  it.each([
    ['append', 's3://b/t/'],
    ['overwritePartitions', 's3://b/t/'],
    ['overwrite', 's3://b/new/'],
  ])('can write in the mode %s where nothing is replaced', async (mode, location) => {
    onDelete(denied);
    await write(mode, [3], location);
    expect(server.keys('b')).toHaveLength(3);
  });

  it('writes no new partition if a later one would be replaced', async () => {
    onDelete(denied);
    await expect(write('overwritePartitions', [-1, 0, 2])).rejects.toMatchObject(
      failure('ACCESS_DENIED', 'permission'),
    );
    expect([server.keys('b'), operations(server).includes('PUT')]).toEqual([old, false]);
  });

  it('writes every row of new partitions that do not fit in memory', async () => {
    onDelete(denied);
    const s3 = server.clientConfig;
    const rows = range(0, 300_000).derive({ k: col('id').mod(3).add(3) });
    await rows.writeParquet('s3://b/t/', { s3, partitionBy: 'k', mode: 'overwritePartitions', memory: '32MiB' });
    const written = scanParquet('s3://b/t/*/*.parquet', { s3 }).filter(col('id').mod(3).add(3).eq(col('k')));
    expect(await written.select('id').distinct().count()).toBe(300_000);
  });

  it('is told which files a failed write has left', async () => {
    const puts = inTurn('PUT', undefined, { type: 'status', status: 400, code: 'QuotaExceeded' });
    server.fault = (request) => (request.operation === 'DELETE' ? denied : puts(request));
    const error = await write('append').catch((error) => error);
    const left = urls(server.keys('b').filter((key) => !old.includes(key)));
    expect(left).toHaveLength(1);
    expect(error).toMatchObject({ ...failure('IO', left[0]), leftBehind: left, cause: failure('IO', 'QuotaExceeded') });
  });

  it('is told of no files if it may not write either', async () => {
    server.fault = ({ operation }) => (operation === 'LIST' ? undefined : denied);
    const error = await write('append').catch((error) => error);
    expect([error.code, error.cause.name, error.leftBehind]).toEqual(['ACCESS_DENIED', 'AccessDenied', undefined]);
  });
});
