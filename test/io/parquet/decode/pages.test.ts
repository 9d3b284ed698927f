import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import {
  buildParquet,
  codes,
  doubles,
  GZIP,
  hybrid,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  oneColumn,
  packBits,
  prefixed,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
} from '../../../support/parquet-builder.js';
import { rowsOf, valuesOf } from '../reading.js';

const KINDS = {
  int32: { type: TYPE.INT32, value: fc.integer(), plain: int32s },
  int64: { type: TYPE.INT64, value: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), plain: int64s },
  double: { type: TYPE.DOUBLE, value: fc.double(), plain: doubles },
  text: { type: TYPE.BYTE_ARRAY, more: TEXT, value: fc.string({ unit: 'grapheme', maxLength: 20 }), plain: strings },
  bool: { type: TYPE.BOOLEAN, value: fc.boolean(), plain: (...values) => packBits(values, 1) },
};

describe.each(Object.entries(KINDS))('%s', (_, { type, more, value, plain }) => {
  it('reads any mix of page versions, dictionary and plain pages and nulls, also while skipping rows', async () => {
    const page = fc.record({
      kind: fc.constantFrom('v1', 'v2'),
      coded: fc.boolean(),
      picks: fc.array(fc.tuple(fc.option(fc.nat(), { freq: 4 }), fc.constantFrom(1, 1, 1, 20)), { maxLength: 30 }),
    });
    const cases = [
      fc.array(value, { minLength: 1, maxLength: 9 }),
      fc.array(page, { minLength: 1, maxLength: 6 }),
      fc.boolean(),
      fc.nat(150),
    ];
    const property = fc.asyncProperty(...cases, async (entries, specs, optional, from) => {
      const expected = [];
      const pages = specs.map(({ kind, coded, picks }) => {
        const all = picks.flatMap(([pick, times]) =>
          Array(times).fill(pick === null && optional ? null : (pick ?? 0) % entries.length),
        );
        const present = all.filter((pick) => pick !== null);
        expected.push(...all.map((pick) => (pick === null ? null : entries[pick])));
        const body = coded ? codes(present, 4) : plain(...present.map((pick) => entries[pick]));
        const definitions = optional ? all.map((pick) => Number(pick !== null)) : undefined;
        return { kind, encoding: coded ? 8 : 0, body, definitions, count: all.length, checksum: true };
      });
      const rows = expected.length;
      const dictionary = { kind: 'dictionary', count: entries.length, body: plain(...entries) };
      const file = buildParquet({
        schema: [leaf('id', TYPE.INT32), leaf('x', type, optional ? OPTIONAL : REQUIRED, more)],
        rowGroups: [
          {
            rows,
            chunks: [
              { pages: [{ count: rows, body: int32s(...expected.keys()) }] },
              { pages: [dictionary, ...pages], codec: GZIP },
            ],
          },
        ],
      });
      expect(await valuesOf(file)).toEqual(expected);
      const some = await rowsOf(scanParquet(file).filter(col('id').gte(from).and(col('id').mod(40).lt(9))));
      expect(some).toEqual(expected.map((x, id) => ({ id, x })).filter(({ id }) => id >= from && id % 40 < 9));
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

it.each(Array.from({ length: 33 }, (_, width) => width))('reads dictionary codes of %i bits', async (width) => {
  const size = 2 ** Math.min(width, 17);
  const picks = Array.from({ length: 203 }, (_, row) => (row * 40_503 + 7) % size);
  const entries = Buffer.from(Int32Array.from({ length: size }, (_, entry) => -entry - 1).buffer);
  const pages = [
    { kind: 'dictionary', count: size, body: entries },
    { encoding: 2, count: picks.length, body: codes(picks, width) },
  ];
  expect(await valuesOf(oneColumn(leaf('x', TYPE.INT32), picks.length, pages))).toEqual(picks.map((pick) => -pick - 1));
});

it('reads run-length booleans in both page versions', async () => {
  const values = [true, false, ...Array(30).fill(true), false];
  const pages = ['v1', 'v2'].map((kind) => ({
    kind,
    encoding: 3,
    count: values.length,
    body: prefixed(hybrid(values.map(Number), 1)),
  }));
  expect(await valuesOf(oneColumn(leaf('x', TYPE.BOOLEAN), 2 * values.length, pages))).toEqual([...values, ...values]);
});

it('keeps from the codec a version 2 page that is not compressed, or has no values', async () => {
  const pages = [
    { kind: 'v2', definitions: [0, 0], body: Buffer.alloc(0) },
    { kind: 'v2', definitions: [1], body: int32s(5), compressed: false },
  ];
  expect(await valuesOf(oneColumn(leaf('x', TYPE.INT32, OPTIONAL), 3, pages, { codec: GZIP }))).toEqual([
    null,
    null,
    5,
  ]);
});

it('goes by the row groups when the total number of rows is 0, and by page headers when the dictionary offset is', async () => {
  const file = oneColumn(
    leaf('x', TYPE.INT32),
    2,
    [{ count: 2, body: int32s(1, 2) }],
    { details: { 11: 0n } },
    { 3: 0n },
  );
  expect(await valuesOf(file)).toEqual([1, 2]);
  expect(await scanParquet(file).count()).toBe(2);
});

it('reads a page whose header is far longer than usual', async () => {
  const page = { count: 1, body: int32s(7), header: { 40: Buffer.alloc(300_000) } };
  expect(await valuesOf(oneColumn(leaf('x', TYPE.INT32), 1, [page]))).toEqual([7]);
});
