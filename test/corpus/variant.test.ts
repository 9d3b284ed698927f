// The variant cases of apache/parquet-testing. SPILLWAY_TEST_CORPUS names the folder that holds them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { makeStruct } from '../../src/compute/column/column.js';
import { joinVariant } from '../../src/compute/variant/parts.js';
import { col, scanParquet } from '../../src/index.js';
import { variantValues } from '../../src/io/rows/variant.js';
import { testArena } from '../support/arena.js';
import { bytesColumn, comparable, decodeVariant } from '../support/variants.js';

const corpus = process.env.SPILLWAY_TEST_CORPUS;

describe.runIf(corpus)('shredded variants', () => {
  if (!corpus) return;
  const path = (name) => join(corpus, 'shredded_variant', name);
  const cases = JSON.parse(readFileSync(path('cases.json'), 'utf8')).filter((entry) => entry.parquet_file);
  const [invalid, valid] = [true, false].map((fails) => cases.filter((entry) => 'error_message' in entry === fails));

  it.each(valid)('$parquet_file: $test', async ({ parquet_file, variant_file, variant_files = [variant_file] }) => {
    const variants = variant_files.map((name) => name && readFileSync(path(name)));
    const values = variants.map((bytes) => bytes && decodeVariant(bytes));
    const scan = scanParquet(path(parquet_file));
    expect(comparable((await scan.toArray()).map((row) => row.var))).toEqual(comparable(values));

    const exactly = (bytes) => bytes && decodeVariant(bytes, { exact: true });
    const stored = [...(await scan.toTable()).getChild('var')].map(
      (row) => row && Buffer.concat([row.metadata, row.value]),
    );
    expect(stored.map(exactly)).toEqual(variants.map(exactly));

    for (const key of ['a', 'b', 'c', 'd']) {
      const fields = (await scan.select({ field: col('var').field(key) }).toArray()).map(({ field }) => field);
      expect(comparable(fields)).toEqual(comparable(values.map((value) => value?.[key] ?? null)));
    }
  });

  it.each(invalid)('$parquet_file: $error_message', async ({ parquet_file, error_message }) => {
    const expected = error_message.startsWith('Unsupported')
      ? { code: 'UNSUPPORTED', message: /is shredded as (uint32|fixed-length binary)/ }
      : { code: 'CORRUPT_DATA', message: /conflicting/.test(error_message) ? /both a value and/ : /beside a value/ };
    const error = await scanParquet(path(parquet_file))
      .toArray()
      .catch((reason) => reason);
    expect(error.code).toBe(expected.code);
    expect(error.message).toMatch(expected.message);
    expect(error.message).toContain(parquet_file);
  });
});

describe.runIf(corpus)('encoded variants', () => {
  if (!corpus) return;
  const folder = join(corpus, 'variant');
  const names = readdirSync(folder).flatMap((file) => file.match(/^.*(?=\.value$)/) ?? []);
  const arena = testArena();

  it.each(names)('%s', (name) => {
    const parts = ['metadata', 'value'].map((part) => readFileSync(join(folder, `${name}.${part}`)));
    const column = joinVariant(
      arena,
      makeStruct(
        1,
        0,
        parts.map((part) => bytesColumn(arena, [part])),
      ),
    );
    expect(comparable(variantValues(arena, column, {}))).toEqual(comparable([decodeVariant(Buffer.concat(parts))]));
  });
});
