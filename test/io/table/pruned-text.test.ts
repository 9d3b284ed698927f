import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { col, scanCsv, scanNdjson } from '../../../src/index.js';
import { withStats } from '../../support/stats.js';
import { temporaryFolder } from '../store/store-fixtures.js';

/** A table with one file in each of the folders `k=0`, `k=1` and so on. */
async function tableOf(...texts: string[]): Promise<string> {
  const folder = await temporaryFolder();
  for (const [index, text] of texts.entries()) {
    const path = join(folder, `k=${index}`, 'a');
    await mkdir(dirname(path));
    await writeFile(path, text);
  }
  return folder;
}

const second = col('k').eq(1);

describe('a filter on a key', () => {
  it.each([
    ['text', scanCsv, ['zip\n007\n', 'zip\n12\n'], { zip: '12' }],
    ['a date', scanCsv, ['day\n13/02/2026\n', 'day\n01/02/2026\n'], { day: new Date('2026-02-01') }],
    ['a large integer', scanNdjson, ['{"n":9007199254740993}', '{"n":1}'], { n: 1n }],
    ['a missing key', scanNdjson, ['{"a":1,"b":2}', '{"a":1}'], { a: 1, b: null }],
  ])('leaves %s as it is without the filter', async (_, scan, texts, row) => {
    const table = scan(await tableOf(...texts));
    expect(await table.filter(second).toArray()).toEqual([{ ...row, k: 1 }]);
    expect(await table.filter(second).schema()).toEqual(await table.schema());
    expect(await table.filter(col('k').eq(9)).schema()).toEqual(await table.schema());
  });

  it.each([
    ['are damaged', ['a\n1,2,3\n"', 'a\n1\n'], { a: 1 }],
    ['have other columns', ['b\n1\n', 'a\n1\n'], { a: 1 }],
    ['fill the sample with another type', [`a\n${'1\n'.repeat(40_000)}`, 'a\nx\n'], { a: 'x' }],
  ])('still reads its files if the others %s', async (_, texts, row) => {
    const table = scanCsv(await tableOf(...texts), { sampleSize: '1KiB' });
    expect(await table.filter(second).toArray()).toEqual([{ ...row, k: 1 }]);
  });

  it('opens no other file when the columns in use are declared', async () => {
    const table = scanCsv(await tableOf('a\n100\n', 'a\n1\n'), { schema: { a: 'int32' } });
    expect((await withStats(table.filter(second).select('a'), {})).stats).toMatchObject({
      bytesRead: 4,
      filesSkipped: 1,
    });
  });
});
