// The chunks of small local files share splits and batches, and a large file is read straight into its chunks.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { count, scanLines, scanNdjson } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

const folder = mkdtempSync(join(tmpdir(), 'spillway-small-files-'));
afterAll(() => rmSync(folder, { recursive: true }));

const schema = { n: 'int32', text: 'string' } as const;
const rowsOf = (file: number) =>
  Array.from({ length: file === 30 ? 600 : file % 5 }, (_, row) => ({
    n: 1000 * file + row,
    text: file === 30 ? 'long '.repeat(800) : row % 2 ? null : `of ${file}`,
  }));
const textOf = (file: number) => rowsOf(file).reduce((text, row) => `${text}${JSON.stringify(row)}\n`, '');
const files = Array.from({ length: 60 }, (_, file) => file);
const paths = files.map((file) => {
  const path = join(folder, `${file}.json`);
  writeFileSync(path, file % 7 === 3 ? gzipSync(textOf(file)) : textOf(file));
  return path;
});
const [invalid, damaged] = [join(folder, 'invalid.json'), join(folder, 'damaged.json')];
writeFileSync(invalid, '{"n":"one"}\n');
writeFileSync(damaged, gzipSync(textOf(4)).subarray(0, 20));

describe.each(['one thread', 'tiny batches and a constant hash', 'a tiny budget, unoptimised'])('with %s', (name) => {
  test('the rows of many files keep their order', async () => {
    expect(await scanNdjson(paths, { schema }).toArray(SETTINGS[name])).toEqual(files.flatMap(rowsOf));
  });

  test.each([
    ['an invalid row', invalid],
    ['a damaged file', damaged],
  ])('the rows before %s come out first', async (_, faulty) => {
    const expected = files.slice(31, 58).flatMap(rowsOf);
    const rows = scanNdjson([...paths.slice(31, 58), faulty, paths[59]!], { schema, sampleSize: 64 });
    expect(await rows.limit(expected.length).toArray(SETTINGS[name])).toEqual(expected);
    await expect(rows.toArray(SETTINGS[name])).rejects.toThrow(faulty);
  });
});

test('a long file name is not written out for each of many short rows', async () => {
  const deep = join(folder, ...Array(3).fill('d'.repeat(250)));
  mkdirSync(deep, { recursive: true });
  for (let file = 0; file < 12; file++) writeFileSync(join(deep, `${file}.txt`), '\n'.repeat(8000));
  const counts = scanLines(join(deep, '*.txt'), { fileColumn: 'file' }).groupBy('file').agg({ rows: count() });
  const rows = await counts.toArray({ memory: '4MiB', int64: 'number' });
  expect(rows.map(({ rows }) => rows)).toEqual(Array(12).fill(8000));
});
