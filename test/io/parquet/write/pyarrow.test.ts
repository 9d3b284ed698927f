import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { tableToIPC } from 'apache-arrow';
import { expect, it } from 'vitest';
import { col, lit } from '../../../../src/index.js';
import { EVERY_TYPE, generated, newPath, written } from './writing.js';

const python = process.env.SPILLWAY_TEST_PYTHON;

it.skipIf(!python)('writes what pyarrow reads as the same table', async () => {
  // pyarrow gives an interval as its twelve bytes.
  const table = (await generated(EVERY_TYPE, 25_000)).drop('span').derive({
    tokyo: col('instant').cast('timestamp(ms,Asia/Tokyo)'),
    half: col('single').cast('float16'),
    coarse: col('clock').cast('time(ms)'),
    counted: col('tiny').cast('integer'),
    nothing: lit(null),
  });
  const cases = [
    [table, {}],
    [table.limit(3000), { compression: 'gzip', rowGroupSize: 700, bloomFilters: ['text', 'lookup'], memory: '8MiB' }],
    [table.limit(0), { compression: 'none' }],
  ];
  const files = [];
  for (const [pipeline, options] of cases) {
    files.push(await written(pipeline, options), newPath());
    writeFileSync(files.at(-1), tableToIPC(await pipeline.toTable(), 'stream'));
  }
  const script = fileURLToPath(new URL('compare.py', import.meta.url));
  expect(execFileSync(python, [script, ...files], { encoding: 'utf8' })).toBe('25000\n3000\n0\n');
});
