import { readdirSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';
import { col, count, range, scanCsv, scanParquet } from '../../src/index.js';
import { filesBelow, newFolders, numbersIn, tableSite, upTo } from '../io/lakehouse/tables.js';
import { runJob } from '../support/cluster.js';
import { failure } from '../support/output.js';
import { backends } from '../support/stores.js';

const newFolder = newFolders();
const TINY = { taskSize: 800 };
const rowsOf = (start, end) => range(start, end).derive((c) => ({ part: c.id.mod(3) }));
const failing = (rows) => rows.derive((c) => ({ id: c.id.add(c.id.div(c.id.sub(350)).cast('int8').mul(0)) }));

describe.each(backends.filter(({ hasFolders }) => hasFolders))('a folder on $name', (backend) => {
  afterAll(() => backend.close());
  let folders = 0;

  async function newPlace() {
    await backend.put('other', Uint8Array.of(0));
    const folder = backend.location(`out${++folders}/`);
    // The worker's own way to reach S3 serves the destination and scratch.
    const worker = { ...backend.options, ...(backend.options.s3 && { scratch: backend.location('scratch') }) };
    return {
      write: (rows, options) => runJob(() => rows.output('parquet', folder, options), TINY, worker),
      scan: () => scanParquet(folder, backend.options),
    };
  }

  it('takes every mode', async () => {
    const { write, scan } = await newPlace();
    const partitionBy = 'part';
    expect(await write(rowsOf(0, 300).sort('id'), { partitionBy })).toMatchObject({ rows: 300, isClean: true });
    await expect(write(rowsOf(0, 1), { partitionBy })).rejects.toThrow(failure('ALREADY_EXISTS', /./));
    await write(rowsOf(300, 400), { partitionBy, mode: 'append' });
    expect(await numbersIn(scan())).toEqual(upTo(400));
    await write(rowsOf(0, 300).filter(col('id').eq(3)), { partitionBy, mode: 'overwritePartitions' });
    expect(await numbersIn(scan())).toEqual(upTo(400).filter((id) => id % 3 !== 0 || id === 3));
    await write(scan().filter(col('id').lt(5)), { mode: 'overwrite' });
    expect(await numbersIn(scan())).toEqual([1, 2, 3, 4]);
  });

  it('stays as it was if the job fails', async () => {
    const { write, scan } = await newPlace();
    await write(rowsOf(0, 5));
    await expect(write(failing(rowsOf(0, 400)), { mode: 'overwrite' })).rejects.toThrow(
      failure(expect.any(String), /./),
    );
    expect(await numbersIn(scan())).toEqual(upTo(5));
    expect(await backend.openUploads('')).toBe(0);
  });
});

it('writes one file for a result without rows, and leaves nothing else in the folder', async () => {
  const folder = `${newFolder()}/`;
  await runJob(() => rowsOf(0, 400).filter(col('id').mul(2).eq(1)).output('csv', folder), TINY);
  expect(readdirSync(folder)).toHaveLength(1);
  expect((await scanCsv(folder).schema()).fields.map(({ name }) => name)).toEqual(['id', 'part']);
});

it('writes several outputs, and none if a task of the last fails', async () => {
  const [first, second] = [`${newFolder()}/`, `${newFolder()}/`];
  const job = (rows) => async () => [
    rowsOf(0, 400).output('parquet', first),
    rows
      .groupBy('part')
      .agg((c) => ({ n: count(), last: c.id.max() }))
      .output('csv', second),
  ];
  await expect(runJob(job(failing(rowsOf(0, 400))), TINY)).rejects.toThrow();
  expect([...filesBelow(first), ...filesBelow(second)]).toEqual([]);
  expect(await runJob(job(rowsOf(0, 400)), TINY)).toMatchObject({ rows: 403 });
  expect(await numbersIn(scanCsv(second), 'n')).toEqual([133, 133, 134]);
});

it('says which outputs stay, if the commit of a later one fails', async () => {
  const [first, second] = [`${newFolder()}/`, `${newFolder()}/`];
  const interfering = async ({ id }) => id !== 399 || range(0, 1).writeCsv(second, { mode: 'append' });
  const job = () => [rowsOf(0, 400).output('csv', first), rowsOf(0, 400).filterRows(interfering).output('csv', second)];
  await expect(runJob(job, TINY)).rejects.toThrow(
    failure('ALREADY_EXISTS', /Output 1 of the job was committed before that, and stays\.$/),
  );
  expect([await scanCsv(first).count(), await scanCsv(second).count()]).toEqual([400, 1]);
});

describe.each([
  ['delta', 'disk'],
  ['delta', 'S3'],
  ['iceberg', 'disk'],
  ['iceberg', 'S3'],
])('a %s table on %s', (format, store) => {
  const site = tableSite(format, store);
  const dataFiles = ({ files }) => files().filter((name) => name.endsWith('.parquet'));

  it('gets the files of all tasks in one commit', async () => {
    const table = site.table();
    const stats = await runJob(() => table.output(rowsOf(0, 400), { partitionBy: 'part' }), TINY);
    expect(stats.files).toBeGreaterThan(3);
    expect(dataFiles(table)).toHaveLength(stats.files);
    expect(await numbersIn(table.scan())).toEqual(upTo(400));
    expect(table.files().filter((name) => /\d{20}\.json$|\/snap-/.test(name))).toHaveLength(1);
    await runJob(() => table.output(table.scan().filter(col('id').lt(4)), { mode: 'overwrite' }), TINY);
    expect(await numbersIn(table.scan())).toEqual(upTo(4));
  });

  it('takes a transaction once, and nothing from a job that fails', async () => {
    const table = site.table();
    const append = (rows, version) =>
      runJob(() => table.output(rows, { mode: 'append', transaction: { appId: 'a', version } }), TINY);
    await append(rowsOf(0, 200), 1);
    const files = table.files();
    expect(await append(rowsOf(0, 200), 1)).toMatchObject({ tasks: 0, files: 0 });
    await expect(append(failing(rowsOf(0, 400)), 2)).rejects.toThrow();
    expect(table.files()).toEqual(files);
  });
});
