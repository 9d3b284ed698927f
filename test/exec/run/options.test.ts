import { tableFromArrays } from 'apache-arrow';
import { expect, it } from 'vitest';
import { from, type ReadOptions, type RunOptions, scanParquet } from '../../../src/index.js';
import { numberedFile } from '../../support/numbered-files.js';
import { tuned } from '../../support/settings.js';

const pipeline = from(tableFromArrays({ id: Int32Array.of(1) }));
const naming = (text: string) =>
  expect.objectContaining({ code: 'INVALID_PLAN', message: expect.stringContaining(text) });

it.each([
  [null, 'options'],
  [4, 'options'],
  [{ thread: 2 }, '"thread"'],
  [{ thread: 2 }, 'Did you mean "threads"?'],
  [{ spill: { maxByte: 1 } }, 'Did you mean "maxBytes"?'],
  [{ threads: 0 }, 'threads must be a whole number of 1 or more, not 0.'],
  [{ threads: 0 }, 'threads'],
  [{ threads: 1.5 }, 'threads'],
  [{ threads: '2' }, 'threads'],
  [{ memory: 'lots' }, 'memory'],
  [{ memory: -1 }, 'memory'],
  [{ signal: new AbortController() }, 'signal'],
  [{ onProgress: true }, 'onProgress'],
  [{ int64: 'string' }, 'int64'],
  [{ decimal: 'bigint' }, 'decimal'],
  [{ spill: '/scratch' }, 'spill'],
  [{ spill: { folder: '/scratch' } }, '"folder"'],
  [{ spill: { directory: 1 } }, 'spill.directory'],
  [{ spill: { maxBytes: 'lots' } }, 'spill.maxBytes'],
  [{ spill: { compression: 'zstd' } }, 'spill.compression'],
  [tuned({}, { forceWorker: true }), '"forceWorker"'],
])('the run options %j are refused', async (options, name) => {
  expect(() => pipeline.rows(options as RunOptions)).toThrow(naming(name));
  await expect(pipeline.toArray(options as RunOptions)).rejects.toEqual(naming(name));
});

it.each([
  [null, 'read'],
  [{ gap: 1 }, '"gap"'],
  [{ mergegap: 1 }, 'Did you mean "mergeGap"?'],
  [{ mergeGap: -1 }, 'read.mergeGap'],
  [{ targetSize: 0 }, 'read.targetSize'],
  [{ smallFile: 'tiny' }, 'read.smallFile'],
  [{ concurrency: 0.5 }, 'read.concurrency'],
])('the read options %j are refused', (read, name) => {
  expect(() => scanParquet('numbers.parquet', { read: read as ReadOptions })).toThrow(naming(name));
});

it('takes undefined as the default, and any number of threads', async () => {
  const numbers = scanParquet(numberedFile({ groups: 1, groupRows: 3 }));
  expect(await numbers.count({ memory: undefined, signal: undefined, threads: Number.MAX_SAFE_INTEGER })).toBe(3);
});
