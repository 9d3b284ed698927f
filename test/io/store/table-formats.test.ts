import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { col, fromRows, scanArrow, scanCsv, scanNdjson, scanParquet } from '../../../src/index.js';
import { sequence } from '../../support/numbered-files.js';
import { backends } from '../../support/stores.js';
import { fileOf } from '../parquet/table-files.js';
import { startServer } from './s3/s3-fixtures.js';
import { failure, temporaryFolder } from './store-fixtures.js';

const file = fileOf({ id: [1] });
const ID = '0f8fad5b-d9cb-469f-a165-70867728950e';
const part = (transaction: number, index = 0): string => `part-0000${index}-tid-${transaction}-${ID}-c000.parquet`;
const commit = (added: string[], removed: string[] = []): string => JSON.stringify({ added, removed });

const DATA = [
  `lake/delta/part-${ID}.parquet`,
  `lake/delta/k=1/part-${ID}.parquet`,
  'lake/delta/_exports/a.parquet',
  `ice/data/k=1/00000-0-${ID}.parquet`,
  `hadoop/data/00000-0-${ID}.parquet`,
  `hudi/2026/a${ID}-0_1-2-3_20260101000000000.parquet`,
  `mapped/8v/part-00000-${ID}.c000.snappy.parquet`,
  'impala/data/delete-494fbbd4b792bdd2-aabb8e2000000000_1_data.0.parq',
  'notes/a.parquet',
  'lake/plain/a.pq',
  'plain/data/a.parquet',
  ...['running', 'retried', 'replaced', 'clean', 'damaged'].map((folder) => `${folder}/k=1/${part(1)}`),
  `running/k=1/${part(2)}`,
  `retried/k=1/${part(1, 1)}`,
  `replaced/k=1/${part(2)}`,
  `clean/k=1/${part(7)}`,
];
const LOGS = {
  'lake/delta/_delta_log/00000000000000000000.json': '{"commitInfo":1}',
  [`ice/metadata/00001-${ID}.metadata.json`]: '{"format-version":2}',
  'mapped/_delta_log/00000000000000000000.json': '',
  'impala/metadata/v1.metadata.json': '',
  'notes/_committed_at': 'Monday',
  'hadoop/metadata/v3.gz.metadata.json': '',
  'hudi/.hoodie/hoodie.properties': '',
  'hudi/2026/.hoodie_partition_metadata': '',
  'plain/metadata/sales.metadata.json': '{}',
  'running/k=1/_committed_1': commit([part(1)]),
  'running/k=1/_started_2': '',
  'retried/k=1/_committed_1': commit([part(1)]),
  'replaced/k=1/_committed_2': commit([part(2)], [part(1)]),
  'damaged/k=1/_committed_1': '{"added":',
  'clean/k=1/_started_1': '',
  'clean/k=1/_committed_1': commit([part(1)], [part(0)]),
  'clean/k=1/_started_9': '',
  'clean/k=1/_committed_vacuum5': commit([], ['_started_0']),
};

describe.each(backends.filter(({ hasFolders }) => hasFolders))('tables with a log in $name', (backend) => {
  const count = (key: string, options = {}) =>
    scanParquet(backend.location(key), { ...backend.options, ...options }).count();
  beforeAll(async () => {
    for (const key of DATA) await backend.put(key, file);
    for (const [key, text] of Object.entries(LOGS)) await backend.put(key, Buffer.from(text));
  });
  afterAll(() => backend.close());

  it.each([
    ...['lake/delta', 'lake', 'lake/delta/k=1', 'lake/delta/*.parquet', 'lake/delta/part-*', 'lake/delta/k=*/*'].map(
      (key) => [key, 'Delta Lake'],
    ),
    ...['ice', 'ice/**/*.parquet', 'ice/data', 'ice/data/k=1/*', 'ice/d*/**', 'hadoop'].map((key) => [key, 'Iceberg']),
    ['mapped/8v', 'Delta Lake'],
    ['impala/data', 'Iceberg'],
    ...['hudi', 'hudi/2026', 'hudi/2026/a*'].map((key) => [key, 'Hudi']),
    ...['running', 'running/k=1/part-*', 'retried', 'replaced/*/*', 'damaged'].map((key) => [key, 'Databricks']),
  ])('refuses %s as %s', async (key, format) => {
    await expect(count(key!)).rejects.toMatchObject(failure('UNSUPPORTED', format));
  });

  it.each([scanCsv, scanNdjson, scanArrow])('refuses one in every format', async (scan) => {
    const counting = scan(backend.location('lake/delta'), backend.options).count();
    await expect(counting).rejects.toMatchObject(failure('UNSUPPORTED', "tableLog: 'ignore'"));
  });

  it.each([
    ['lake/delta', 2],
    ['ice/data', 1],
    ['running', 2],
  ])("reads %s with tableLog: 'ignore'", async (key, rows) => {
    expect(await count(key, { tableLog: 'ignore' })).toBe(rows);
  });

  it.each([
    ['plain/**/*.parquet', 1],
    ['clean', 2],
    ['notes', 1],
    ['running/*/*tid-1-*', 1],
    ['lake/**/*.pq', 1],
    ['lake/delta/_exports', 1],
    [`lake/delta/part-${ID}.parquet`, 1],
  ])('reads %s', async (key, rows) => {
    expect(await count(key)).toBe(rows);
  });

  it.each(['lake/delta/_delta_log', 'ice/metadata/*.json'])('reads the log %s itself', async (key) => {
    expect(await scanNdjson(backend.location(key), backend.options).count()).toBe(1);
  });
});

it.each(['_delta_log/0.json', 'metadata/v1.metadata.json'])('sees %s while it skips partitions', async (log) => {
  const server = await startServer({ pageSize: 4 });
  for (const index of sequence(15)) server.put('b', `t/Year=${index % 3}/${index}.parquet`, file);
  server.put('b', `t/${log}`, file);
  const scan = scanParquet('s3://b/t/*=*/*.parquet', { s3: server.clientConfig }).filter(col('Year').eq(1));
  await expect(scan.count()).rejects.toMatchObject(failure('UNSUPPORTED', 'table'));
});

it('reads a partition on S3 when the policy forbids a look for the log', async () => {
  const server = await startServer();
  server.put('b', 't/k=1/part-0', file);
  server.fault = ({ key }) => (key.startsWith('t/k=1/') ? undefined : { type: 'status', status: 403 });
  expect(await scanParquet('s3://b/t/k=1/', { s3: server.clientConfig }).count()).toBe(1);
});

it('sees a table through a link, and above a folder that is yet to be made', async () => {
  const folder = await temporaryFolder();
  for (const name of ['t/_delta_log', 't/k=1', 'links']) await mkdir(join(folder, name), { recursive: true });
  await writeFile(join(folder, 't/k=1/a'), file);
  await symlink(join(folder, 't/k=1'), join(folder, 'links/k=1'));
  await expect(scanParquet(join(folder, 'links')).count()).rejects.toMatchObject(failure('UNSUPPORTED', 'Delta'));
  const writing = fromRows([{ v: 1 }]).writeCsv(join(folder, 't/k=2/m=1'), { maxFileSize: '1MiB' });
  await expect(writing).rejects.toMatchObject(failure('UNSUPPORTED', 'Write to it with writeDelta'));
});

it('refuses any other value of tableLog', () => {
  expect(() => scanCsv('t', { tableLog: 'read' as 'ignore' })).toThrow("'ignore' as tableLog");
});
