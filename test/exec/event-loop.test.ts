import { buffer } from 'node:stream/consumers';
import { afterEach, expect, it, vi } from 'vitest';
import { col, fromRows, lit, or, range, scanParquet } from '../../src/index.js';
import { numberedFile } from '../support/numbered-files.js';
import { withTurns } from '../support/turns.js';

const ROWS = 400;
/** One small batch that stands for 40 MB of text. */
const file = await buffer(
  range(0, ROWS)
    .derive({ text: lit('x'.repeat(100_000)) })
    .toReadable('parquet'),
);
const table = scanParquet(file);
const sampled = table.sample(0.999, { seed: 1 });
const word = fromRows([{ text: 'a7b' }]);
const anyPattern = or(...Array.from({ length: 80 }, (_, at) => col('text').matches(new RegExp(`a${at}+b`))));
let now = performance.now();

afterEach(() => vi.restoreAllMocks());

it.each([
  ['a sort with a limit', table.sort('text').limit(1)],
  ['an aggregate', table.agg({ id: col('id').maxBy(col('text')) })],
  ['a pipeline that is used twice', sampled.union(sampled).limit(1, { offset: ROWS + 1 })],
  ['a filter of many patterns', word.filter(anyPattern)],
  ['a column of many patterns', word.select({ found: anyPattern })],
  [
    'a scan of tiny pages',
    scanParquet(numberedFile({ groups: 1, groupRows: 500, pageRows: 5 })).agg({ id: col('half').max() }),
  ],
])('%s lets the event loop turn within one costly batch', async (_, pipeline) => {
  // Every chance to yield is then taken.
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 10));
  const [rows, turns] = await withTurns(() => pipeline.toArray({ memory: '16MiB', threads: 1 }));
  expect(rows).toHaveLength(1);
  expect(turns).toBeGreaterThan(60);
});
