import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it, vi } from 'vitest';
import { col, MemoryBudget, scanCsv } from '../../../src/index.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure } from '../../support/text-files.js';

const root = temporaryFolder();

it('reads small files of every shape, and counts each byte once', async () => {
  const long = `n\n${'0\n'.repeat(200_000)}`;
  const files = [
    gzipSync('n\n1\n'),
    gzipSync(''),
    Buffer.concat([gzipSync('n\n2\n'), gzipSync('4\n')]),
    Buffer.concat([gzipSync('n\n8\n'), Buffer.alloc(4), gzipSync('16\n'), Buffer.alloc(4)]),
    // The size at its end is the last member's, and far below the whole.
    Buffer.concat([gzipSync(long), gzipSync('32\n')]),
    Buffer.from('n\n64\n'),
  ];
  mkdirSync(join(root, 'small'));
  for (const [index, bytes] of files.entries()) writeFileSync(join(root, 'small', String(index)), bytes);
  const onProgress = vi.fn();
  const total = scanCsv(join(root, 'small')).agg({ total: col('n').sum() });
  expect(await total.toArray({ onProgress })).toEqual([{ total: 127 }]);
  expect(onProgress.mock.lastCall![0].bytesRead).toBe(Buffer.concat(files).length);
});

it('refuses a small file whose checksum is wrong, or that is cut anywhere', async () => {
  const bytes = gzipSync('n\n1\n');
  const cuts = Array.from({ length: bytes.length - 2 }, (_, at) => bytes.subarray(0, at + 2));
  for (const input of [Buffer.from(bytes).fill(7, bytes.length - 8, bytes.length - 7), ...cuts])
    await expectFailure(scanCsv(input).toArray(), 'CORRUPT_DATA', /gzip that is damaged or cut short/);
});

it('inflates a large file ahead within the budget, and gives that back when the reader leaves', async () => {
  const lines = createHash('shake128', { outputLength: 600_000 })
    .digest('hex')
    .replace(/.{100}/g, 'x$&\n');
  const path = join(root, 'large.gz');
  writeFileSync(path, Buffer.concat([gzipSync('text\n'), ...Array(6).fill(gzipSync(lines, { level: 1 }))]));
  const memory = new MemoryBudget('32MiB');
  expect(await scanCsv(path).count({ memory })).toBe(72_000);
  expect(await scanCsv(path, { sampleSize: 1 }).limit(1).toArray({ memory })).toEqual([{ text: lines.slice(0, 101) }]);
  expect(memory.used).toBe(0);
});
