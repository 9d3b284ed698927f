// The files of apache/parquet-testing. SPILLWAY_TEST_CORPUS names a folder that has them under `data`, and under `expected`
// their rows as pyarrow reads them, in JSON. `expected.py` writes those.
import { deepStrictEqual } from 'node:assert';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { scanParquet } from '../../src/index.js';
import { expectFailure } from '../io/parquet/reading.js';

const corpus = process.env.SPILLWAY_TEST_CORPUS;
const names = corpus
  ? readdirSync(join(corpus, 'data'), { recursive: true }).filter((name) => /\.parquet/.test(name))
  : [];
const scan = (name) => scanParquet(join(corpus, 'data', name));
const expectedRows = (name) => JSON.parse(gunzipSync(readFileSync(join(corpus, 'expected', `${name}.json.gz`))));

/** A value as the expected rows write it. */
function plain(value) {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return Object.is(value, -0) ? '-0' : Number.isFinite(value) ? value : String(value);
  if (value === null || typeof value !== 'object') return value;
  if (value instanceof Date) return String(value.epochNanoseconds ?? BigInt(value.getTime()) * 1_000_000n);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex');
  if (value instanceof Map || Array.isArray(value)) return [...value].map(plain);
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, plain(field)]));
}

const SPECIAL = [
  [/corrupt-checksum/, (name) => expectFailure(scan(name), 'CORRUPT_DATA', /checksum/)],
  [/\.encrypted$/, (name) => expectFailure(scan(name), 'ACCESS_DENIED', /is encrypted/)],
  [
    /^incorrect_map_schema/,
    async (name) => {
      const map = new Map(Object.entries({ parent: 'another', name: 'report' }));
      expect((await scan(name).toArray()).map(Object.values)).toEqual([[map]]);
    },
  ],
  [
    /^int96_from_spark/,
    async (name) => {
      const column = (await scan(name).toTable()).getChildAt(0);
      const tick = 1000n ** BigInt(3 - column.type.unit);
      const values = Array.from(column.toArray(), (ticks, row) => (column.isValid(row) ? String(ticks * tick) : null));
      expect(values).toEqual(expectedRows(name).flatMap(Object.values));
      await expect(scan(name).toArray()).rejects.toMatchObject({ code: 'INVALID_VALUE' });
    },
  ],
  [
    /^large_string_map/,
    async (name) => {
      let peak = 0;
      const reading = scan(name).toArray({ onProgress: ({ peakMemory }) => (peak = peakMemory) });
      await expect(reading).rejects.toMatchObject({ code: expect.stringMatching(/OUT_OF_MEMORY|LIMIT_EXCEEDED/) });
      expect(peak).toBeLessThan(2 ** 24);
    },
  ],
];

describe.skipIf(!corpus)('the conformance files', () => {
  it('are there', () => expect(names.length).toBeGreaterThan(0));

  it.each(names)('%s', async (name) => {
    const special = SPECIAL.find(([pattern]) => pattern.test(name));
    if (special) return special[1](name);
    deepStrictEqual(plain(await scan(name).toArray({ threads: 1, memory: '4MiB' })), expectedRows(name));
  });
});
