import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { LoopbackS3 } from '../../../../examples/support/loopback-s3.js';
import { col, scanParquet } from '../../../../src/index.js';
import { numberedFile, sequence } from '../../../support/numbered-files.js';
import { leaf, oneColumn, REQUIRED, strings, TEXT, TYPE } from '../../../support/parquet-builder.js';
import { SETTINGS, tuned } from '../../../support/settings.js';
import { withStats } from '../../../support/stats.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';
import { fileOf, writeTable } from '../table-files.js';

const folder = temporaryFolder();
const s3 = await LoopbackS3.start();
afterAll(() => s3.close());

function saved(name: string, bytes: Uint8Array): string {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

/** Batches end where splits do, so their lengths show the cuts. */
async function batchLengths(pipeline, batchRows: number): Promise<number[]> {
  const lengths: number[] = [];
  for await (const batch of pipeline.batches(tuned({ threads: 3 }, { forceWorkers: true, batchRows })))
    lengths.push(batch.numRows);
  return lengths;
}

describe('a file of one row group', () => {
  const path = saved('one.parquet', numberedFile({ groups: 1, groupRows: 900, pageRows: 35 }));

  it('is cut into a part for each thread', async () => {
    expect(await batchLengths(scanParquet(path), 140)).toEqual([140, 140, 20, 140, 140, 20, 140, 140, 20]);
  });

  it.each(Object.entries(SETTINGS))('gives its rows in order and counts once, with %s', async (_, options) => {
    const { rows, stats } = await withStats(scanParquet(path, { rowIndexColumn: 'row' }), options);
    expect(rows).toEqual(sequence(900).map((id) => ({ id, half: id / 2, twice: 2 * id, row: id })));
    expect(stats).toMatchObject({ rowGroupsRead: 1, pagesSkipped: 0 });
  });

  it('is cut only between large pages of text', async () => {
    const texts = sequence(900).map((row) => `the text of row ${row}`);
    const pages = [texts.slice(0, 530), texts.slice(530)].map((all) => ({ body: strings(...all), count: all.length }));
    const file = scanParquet(saved('text.parquet', oneColumn(leaf('x', TYPE.BYTE_ARRAY, REQUIRED, TEXT), 900, pages)));
    expect(await batchLengths(file, 150)).toEqual([150, 150, 150, 80, 150, 150, 70]);
    expect(await file.toArray(SETTINGS['spilling everything'])).toEqual(texts.map((x) => ({ x })));
  });

  it('has no byte fetched twice', async () => {
    const bytes = numberedFile({ groups: 1, groupRows: 90_000, pageRows: 3000 });
    s3.put('test', 'one', bytes);
    const remote = scanParquet('s3://test/one', { s3: s3.clientConfig, read: { smallFile: 0 } }).select('id');
    expect(await batchLengths(remote, 14_000)).toEqual(sequence(3).flatMap(() => [14_000, 14_000, 2000]));
    const cut = await withStats(
      remote.filter(col('id').neq(-1)).agg({ n: col('id').sum() }),
      tuned({ threads: 3 }, { batchRows: 14_000 }),
    );
    const whole = await withStats(remote.filter(col('id').neq(-1)).agg({ n: col('id').sum() }), { threads: 1 });
    expect([cut.rows, cut.stats.bytesRead]).toEqual([whole.rows, whole.stats.bytesRead]);
  });
});

describe('many small files', () => {
  // Every seventh file has its columns in another order, and one more.
  const contentOf = (n: number) => (n % 7 === 3 ? { extra: ['x'], n: [n] } : { n: [n] });
  const files = Object.fromEntries(sequence(60).map((n) => [`k=${100 + n}/data.parquet`, contentOf(n)]));
  const table = writeTable(folder, files);

  it.each(Object.entries(SETTINGS))('keep their order, columns and counts, with %s', async (_, options) => {
    const { rows, stats } = await withStats(scanParquet(table), options);
    expect(rows).toEqual(sequence(60).map((n) => ({ n, extra: n % 7 === 3 ? 'x' : null, k: 100 + n })));
    expect(stats).toMatchObject({ filesRead: 60, rowGroupsRead: 60 });
    expect(await scanParquet(table).select('n').toArray(options)).toEqual(sequence(60).map((n) => ({ n })));
  });

  it.each([41, 42, 43])('give all the rows before a damaged file, number %d', async (damaged) => {
    const broken = writeTable(folder, {
      ...files,
      [`k=${100 + damaged}/data.parquet`]: fileOf({ n: [1] }).subarray(0, 30),
    });
    const seen: unknown[] = [];
    const read = async () => {
      for await (const batch of scanParquet(broken, { schema: { n: 'int32' } }).batches(SETTINGS['workers only']))
        seen.push(...batch.getChild('n')!);
    };
    await expect(read()).rejects.toMatchObject({
      code: 'CORRUPT_DATA',
      message: expect.stringContaining(`k=${100 + damaged}`),
    });
    expect(seen).toEqual(sequence(damaged));
  });
});
