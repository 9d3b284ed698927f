import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { col, range, scanParquet } from '../../../../src/index.js';

const folder = mkdtempSync(join(tmpdir(), 'spillway-wide-files-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('the chunks of many local columns are not read whole under a small budget', async () => {
  const path = join(folder, 'wide.parquet');
  const each = (value) => Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`c${at}`, value(`c${at}`, at)]));
  await range(0, 35_000)
    .select(each((_, at) => col('id').add(at)))
    .writeParquet(path, { compression: 'none' });
  const sums = scanParquet(path).agg(each((name) => col(name).sum()));
  expect(await sums.toArray({ memory: '9MiB', int64: 'number' })).toEqual([each((_, at) => 35_000 * (17_499.5 + at))]);
});
