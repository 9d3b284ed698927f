import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { col, from } from '../../../src/index.js';
import { bytesOf, collector, failure, sampleTable } from '../../support/output.js';
import { SETTINGS } from '../../support/settings.js';
import { generated, newPath, sql } from '../parquet/write/writing.js';

const numbers = (count: number) => from(arrow.tableFromArrays({ n: Int32Array.from({ length: count }, (_, n) => n) }));

describe('writeNdjson', () => {
  test.each(Object.entries(SETTINGS))('writes every type exactly, with %s', async (name, options) => {
    for (let seed = 100 * name.length; seed < 100 * name.length + 2; seed++) {
      const { batch, columns } = sampleTable(seed);
      const members = (row) =>
        Object.entries(columns).map(([key, { cells }]) => `${JSON.stringify(key)}:${cells[row].json}`);
      const lines = Array.from({ length: batch.numRows }, (_, row) => `{${members(row)}}\n`);
      expect(String(await bytesOf(from(batch), 'writeNdjson', options))).toBe(lines.join(''));
    }
  });

  test('writes what DuckDB reads as the same rows, in order, from workers', async () => {
    const columns = `i * 1000000000007 AS big, 'é"\n' || i % 9 AS text, DATE '2000-01-01' + i::INT AS day, range(i % 3) AS list`;
    const path = `${newPath()}.ndjson.gz`;
    const stats = await (await generated(columns, 6000, ', ROW_GROUP_SIZE 2048')).writeNdjson(
      path,
      SETTINGS['workers only'],
    );
    expect(stats.rows).toBe(6000);
    const digest = (table) => sql(`SELECT md5(list(t)::VARCHAR) AS digest FROM (${table}) AS t`);
    expect(await digest(`FROM read_ndjson('${path}')`)).toEqual(
      await digest(`SELECT ${columns} FROM range(6000) r(i)`),
    );
  });

  test('stays within a small budget when names dwarf values', async () => {
    const wide = numbers(5000).select({ ['x'.repeat(2000)]: col('n').gt(9) });
    expect((await bytesOf(wide, 'writeNdjson', { memory: '2MiB' })).length).toBeGreaterThan(10_000_000);
  });
});

describe.each([
  ['writeCsv', 'n\n'],
  ['writeNdjson', ''],
])('gzip in %s', (method, header) => {
  test('follows the extension, unless the option says otherwise', async () => {
    const plain = await bytesOf(numbers(50_000), method);
    const path = `${newPath()}.GZ`;
    await numbers(50_000)[method](path);
    expect(gunzipSync(readFileSync(path)).equals(plain)).toBe(true);
    await numbers(50_000)[method](path, { compression: 'none' });
    expect(readFileSync(path).equals(plain)).toBe(true);
  });

  test('makes a valid file of no rows', async () => {
    expect(String(gunzipSync(await bytesOf(numbers(1).limit(0), method, { compression: 'gzip' })))).toBe(header);
  });

  test('refuses another compression', async () => {
    await expect(bytesOf(numbers(1), method, { compression: 'zip' })).rejects.toEqual(
      failure('INVALID_PLAN', /"gzip"/),
    );
  });
});

describe.each([
  ['writeNdjson', { compression: 'gzip' }],
  ['writeArrow', { format: 'file' }],
  ['writeXlsx', {}],
])('a failure in %s', (method, options) => {
  test('leaves a writable untouched before the first rows', async () => {
    const { writable, bytes } = collector();
    const failing = numbers(300).select({ n: col('n').cast('int8') });
    await expect(failing[method](writable, options)).rejects.toMatchObject({ name: 'SpillwayError' });
    expect([bytes().length, writable.destroyed]).toEqual([0, false]);
  });

  test('destroys it after some bytes', async () => {
    const { writable, bytes } = collector();
    const error = new Error('The source broke.');
    async function* batches() {
      while (bytes().length === 0) yield* numbers(50_000);
      throw error;
    }
    await expect(from(batches())[method](writable, options)).rejects.toBe(error);
    expect([writable.destroyed, writable.writableFinished]).toEqual([true, false]);
  });
});
