import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { IcebergWriter, numbered } from '../../bench/tables/iceberg-metadata.js';
import {
  col,
  concat,
  count,
  from,
  range,
  scanCsv,
  scanIceberg,
  scanLines,
  scanParquet,
  scanXlsx,
} from '../../src/index.js';
import { newFolders, tableSite, upTo } from '../io/lakehouse/tables.js';
import { expectSame, onCluster } from '../support/cluster.js';
import { failure } from '../support/output.js';
import { FORMATS, GZIP_CSV } from '../support/table-formats.js';

const newFolder = newFolders();
const TINY = { taskSize: 1000 };
const part = (number) =>
  range(300 * number, 300 * (number + 1)).derive((c) => ({ name: concat(c.id.mod(7).cast('string'), 'x') }));

async function filesOf(encode, names) {
  const folder = newFolder();
  for (const [number, name] of names.entries()) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    writeFileSync(`${folder}/${name}`, await encode(part(number)));
  }
  return folder;
}

describe.each([...FORMATS, GZIP_CSV])('$name', ({ scan, encode }) => {
  it('is read by several tasks, with the keys of its folders', async () => {
    const folder = await filesOf(encode, ['day=1/a', 'day=1/b', 'day=2/a', 'day=3/a']);
    expect((await expectSame(scan(`${folder}/**`), TINY, 'in order')).stats.tasks).toBeGreaterThan(2);
    await expectSame(scan(`${folder}/**`).filter(col('day').gt(1)).groupBy('name').agg({ n: count() }), TINY);
  });
});

it("leaves the values of folders out of a stage's name", async () => {
  const folder = await filesOf(GZIP_CSV.encode, ['people/email=ann/a']);
  expect((await onCluster(scanCsv(`${folder}/people/email=ann/`))).stats.stages[0].name).toBe('scan people, write');
});

it('reads lines and workbooks', async () => {
  const lines = await filesOf(GZIP_CSV.encode, ['a.txt', 'b.txt']);
  await expectSame(scanLines(`${lines}/*`), TINY, 'in order');
  const books = newFolder();
  mkdirSync(books);
  for (const number of upTo(3)) await part(number).writeXlsx(`${books}/${number}.xlsx`);
  expect((await expectSame(scanXlsx(`${books}/*`), TINY, 'in order')).stats.tasks).toBe(3);
});

it('gives every file of text the types that planning has found', async () => {
  const folder = newFolder();
  mkdirSync(folder);
  writeFileSync(`${folder}/a.csv`, `code;day\n${'A1;31.01.2026\n'.repeat(100)}`);
  writeFileSync(`${folder}/b.csv`, `day;code\n${'01.02.2026;007\n'.repeat(100)}`);
  await expectSame(scanCsv(`${folder}/`), TINY, 'in order');
});

it('counts each invalid row once, and holds all tasks together to maxInvalid', async () => {
  const folder = newFolder();
  mkdirSync(folder);
  for (const number of upTo(4)) writeFileSync(`${folder}/${number}.csv`, `id\nbad\n${'1\n'.repeat(500)}`);
  const scan = (maxInvalid) => scanCsv(`${folder}/`, { schema: { id: 'int32' }, maxInvalid }).mapRows((row) => row);
  expect((await expectSame(scan(4), TINY)).stats.rowsRejected).toBe(4);
  await expect(onCluster(scan(3), TINY)).rejects.toThrow(failure('LIMIT_EXCEEDED', /4 invalid rows.*allows 3/));
});

it('reads one Parquet file in parts, and bytes in memory', async () => {
  const path = `${newFolder()}.parquet`;
  await part(0).writeParquet(path, { rowGroupSize: 50 });
  expect((await expectSame(scanParquet(path), TINY, 'in order')).stats.tasks).toBeGreaterThan(2);
  await expectSame(scanParquet(readFileSync(path)), TINY, 'in order');
});

it('refuses a stream', async () => {
  for (const source of [scanCsv(Readable.from(['id\n1\n'])), from(part(0))])
    await expect(onCluster(source)).rejects.toThrow(
      failure('UNSUPPORTED', /cannot read a stream.*Write its rows to files/),
    );
});

describe.each(['delta', 'iceberg'])('a %s table', (format) => {
  const site = tableSite(format, 'S3');

  it('is read by several tasks, and only in the partitions that a filter wants', async () => {
    const { write, scan } = site.table();
    for (const number of upTo(2)) await write(part(number), { mode: 'append', partitionBy: 'name' });
    expect((await expectSame(scan(), TINY)).stats.tasks).toBeGreaterThan(4);
    site.s3.reset();
    await onCluster(scan().filter(col('name').eq('3x')), TINY);
    expect(new Set(site.s3.requests.map(({ key }) => key).filter((key) => key.endsWith('.parquet'))).size).toBe(2);
  });
});

describe('Iceberg tables', () => {
  const site = tableSite('iceberg', 'disk');

  it('that are bucketed alike are joined without a shuffle', async () => {
    const [left, right, other] = [site.table(), site.table(), site.table()];
    await left.write(part(0).union(part(1)), { partitionBy: 'bucket(4, id)' });
    await right.write(part(1).union(part(2)), { partitionBy: 'bucket(4, id)' });
    await other.write(part(1), { partitionBy: 'bucket(3, id)' });
    const sizes = { ...TINY, broadcastSize: 0 };
    const { stats } = await expectSame(left.scan().join(right.scan(), { on: 'id', type: 'full' }), sizes);
    expect(stats).toMatchObject({ shuffledBytes: 0, tasks: 4 });
    expect((await expectSame(left.scan().join(other.scan(), { on: 'id' }), sizes)).stats.shuffledBytes).toBeGreaterThan(
      0,
    );
  });

  it('lose their deleted rows in every task', async () => {
    const table = new IcebergWriter(newFolder(), numbered({ id: 'long' }));
    async function fileOf(file_path, rows, more = {}) {
      await rows.writeParquet(table.pathOf(file_path), { rowGroupSize: 100 });
      return { file_path, ...more };
    }
    await table.commit({
      files: [await fileOf('a.parquet', range(0, 500)), await fileOf('b.parquet', range(500, 900))],
    });
    const evens = range(0, 900).filter(col('id').mod(2).eq(0));
    await table.commit({ files: [await fileOf('evens.parquet', evens, { content: 2, equality_ids: [1] })] });
    const { stats } = await expectSame(scanIceberg(table.folder), TINY);
    expect(stats.rows).toBe(450);
    expect(stats.tasks).toBeGreaterThan(2);
  });
});
