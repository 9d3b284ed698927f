import fc from 'fast-check';
import { afterEach, describe, expect, it } from 'vitest';
import { castVariant } from '../../../src/compute/cast/cast-variant.js';
import { makeStruct, withValidity } from '../../../src/compute/column/column.js';
import { bitAt, columnOfScalars } from '../../../src/compute/column/scalars.js';
import { slice } from '../../../src/compute/column/take.js';
import { variantFields, variantItem, variantSize } from '../../../src/compute/expression/variant-access.js';
import { variantToJson } from '../../../src/compute/text/variant-json.js';
import { joinVariant, splitVariant } from '../../../src/compute/variant/parts.js';
import { columnOf, variantsOf } from '../../../src/compute/variant/spans.js';
import { PreciseDate, SpillwayError } from '../../../src/index.js';
import { variantValues } from '../../../src/io/rows/variant.js';
import { encodeVariant } from '../../../src/io/rows/variant-encoder.js';
import { BINARY, BOOL, DATE, decimal, FLOAT64, INT32, INT64, INTEGER, STRING } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { bytesColumn, comparable, decodeVariant, dictionaryColumn, hex, scalarsOf } from '../../support/variants.js';

const variantField = (arena, column, name) => columnOf(arena, variantFields(arena, variantsOf(arena, column), name));

const arena = testArena();
afterEach(() => {
  arena.free();
  expect(arena.account.used).toBe(0);
});

/** `undefined` stands for a null row, and null for the Variant null. */
const variants = (values) =>
  bytesColumn(
    arena,
    values.map((value) => (value === undefined ? null : encodeVariant(value))),
  );
const held = (column) =>
  scalarsOf(arena, column, BINARY).map((bytes) => (bytes === null ? undefined : decodeVariant(hex(bytes))));
const primitives = (...values) =>
  bytesColumn(
    arena,
    values.map((value) => hex(`010000 ${value}`)),
  );
const join = (metadata, value) =>
  joinVariant(
    arena,
    makeStruct(
      1,
      0,
      [metadata, value].map((part) => bytesColumn(arena, [part])),
    ),
  );
const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii', maxLength: 90, size: 'max' }));
const key = fc.oneof(fc.constantFrom('a', 'b', '', '__proto__', '\uffff', '😀'), text);
const trees = (leaf) =>
  fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('tree'), { maxLength: 4 }),
      fc.array(fc.tuple(key, tie('tree')), { maxLength: 4 }).map(Object.fromEntries),
    ),
  })).tree;
const jsonLeaf = fc.oneof(
  fc.constant(null),
  fc.boolean(),
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  text,
);
const anyValue = trees(
  fc.oneof(
    jsonLeaf,
    fc.double(),
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.uint8Array(),
    fc.date({ noInvalidDate: true }),
    fc.bigInt(-(2n ** 62n), 2n ** 62n).map((nanoseconds) => new PreciseDate(nanoseconds)),
  ),
);

function check(arbitrary, test) {
  fc.assert(
    fc.property(arbitrary, test).afterEach(() => arena.reset()),
    { seed: 16, numRuns: 100 },
  );
}

describe('values in rows', () => {
  it('survive the way in and out', () => {
    check(fc.array(anyValue), (values) => {
      const column = joinVariant(arena, splitVariant(arena, variants(values)));
      expect(comparable(held(column))).toEqual(comparable(values));
      expect(comparable(variantValues(arena, column, {}))).toEqual(comparable(values));
    });
  });

  it('cross the widths of counts, ids and offsets, and the size of a piece', () => {
    const wide = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`key ${index}`, 'x'.repeat(index)]));
    const values = [wide, undefined, Array.from({ length: 30_000 }, (_, index) => index), nested(128), wide];
    expect(variantValues(arena, variants(values), {})).toEqual(values.map((value) => value ?? null));
    const texts = scalarsOf(arena, variantToJson(arena, variants(values)), STRING);
    expect(texts.map((json) => JSON.parse(json) ?? undefined)).toEqual(values);
  });

  it('keep __proto__ as a key', () => {
    const [object] = variantValues(arena, variants([JSON.parse('{"__proto__":{"admin":true}}')]), {});
    expect(Object.getPrototypeOf(object)).toBe(Object.prototype);
    expect(Object.entries(object)).toEqual([['__proto__', { admin: true }]]);
  });

  it('follow the options for int64 and decimals', () => {
    const column = primitives('18 0500000000000000', '20 02 d2040000');
    expect(variantValues(arena, column, {})).toEqual([5n, '12.34']);
    expect(variantValues(arena, column, { int64: 'number', decimal: 'number' })).toEqual([5, 12.34]);
    expect(() => variantValues(arena, variants([[2n ** 60n]]), { int64: 'number' })).toThrow(
      failure('INVALID_VALUE', /cannot hold/),
    );
  });

  it('are encoded with their keys in the order of their bytes', () => {
    const { entries } = decodeVariant(
      encodeVariant(
        new Map([
          ['😀', 1],
          ['\uffff', 2],
          ['a', undefined],
        ]),
      ),
      { exact: true },
    );
    expect(entries.map(([name]) => name)).toEqual(['a', '\uffff', '😀']);
    expect(decodeVariant(encodeVariant(-(2n ** 64n)))).toBe('-18446744073709551616');
  });

  it('are refused where a variant cannot hold them', () => {
    for (const value of [() => {}, Symbol(), new Set(), new Date(NaN), 10n ** 38n, new Map([[1, 1]]), '\ud800']) {
      expect(() => encodeVariant({ value })).toThrow(failure('INVALID_VALUE', /a variant cannot hold/));
    }
    const cycle = [];
    cycle.push(cycle);
    expect(() => encodeVariant(cycle)).toThrow(failure('LIMIT_EXCEEDED', /128 levels/));
  });
});

describe('JSON', () => {
  it('parses back to the value', () => {
    check(fc.array(trees(jsonLeaf)), (values) => {
      expect(scalarsOf(arena, variantToJson(arena, variants(values)), STRING).map((json) => JSON.parse(json))).toEqual(
        values,
      );
    });
  });

  it('keeps every digit, and quotes what it has no type for', () => {
    const column = variants([[2n ** 63n - 1n, NaN, -Infinity, new Date(0), Uint8Array.of(1, 255)], null, undefined]);
    expect(scalarsOf(arena, variantToJson(arena, column), STRING)).toEqual([
      '[9223372036854775807,"NaN","-Infinity","1970-01-01T00:00:00Z","01ff"]',
      'null',
      null,
    ]);
  });
});

describe('access', () => {
  it('finds fields, and tells a null one from a missing one', () => {
    const column = variants([{ a: { b: 1 } }, { a: null }, { A: 1, aa: 2 }, ['a'], 'a', null, undefined]);
    expect(held(variantField(arena, column, 'a'))).toStrictEqual([{ b: 1 }, null, ...new Array(5).fill(undefined)]);
  });

  it('finds fields that are not in order', () => {
    const column = join(hex('01 03 00010203 636261'), hex('02 03 000102 00020406 0c01 0c02 0c03'));
    expect(['a', 'b', 'c'].flatMap((name) => held(variantField(arena, column, name)))).toEqual([3, 2, 1]);
  });

  it('finds items from either end', () => {
    const indices = ['0', '2', '-1', '-3', '3', '-4', null, String(2n ** 32n), '0'];
    const column = dictionaryColumn(
      arena,
      [[1, { a: 2 }, 'z'], { 0: 1 }].map(encodeVariant),
      [0, 0, 0, 0, 0, 0, 0, 0, 1],
    );
    const items = variantItem(arena, column, columnOfScalars(arena, INT64, indices));
    expect(held(items)).toStrictEqual([1, 'z', 'z', 1, ...new Array(5).fill(undefined)]);
  });

  it('counts items and fields', () => {
    const column = slice(arena, variants([0, [], [1, [2, 3]], { a: 1 }, 'text', null, undefined]), 1, 6);
    expect(scalarsOf(arena, variantSize(arena, column), INTEGER)).toEqual(['0', '2', '1', null, null, null]);
  });

  it('does not look at null rows', () => {
    const validity = arena.copyOf(Uint8Array.of(0b10));
    const column = withValidity(bytesColumn(arena, [hex('ffffff'), encodeVariant({ a: 1 })]), validity);
    expect(held(variantField(arena, column, 'a'))).toEqual([undefined, 1]);
    expect(variantValues(arena, column, {})).toEqual([null, { a: 1 }]);
    const parts = [
      ['ff', '010000'],
      ['ff', '04'],
    ].map((part) => bytesColumn(arena, part.map(hex)));
    expect(held(joinVariant(arena, makeStruct(2, validity, parts)))).toEqual([undefined, true]);
  });
});

describe('casts', () => {
  const FAILS = Symbol('fails');
  const casts = (column, to) => {
    const { column: result, failed } = castVariant(arena, column, to);
    return scalarsOf(arena, result, to).map((value, row) =>
      value !== null && failed && bitAt(arena.heap, failed, row) ? FAILS : value,
    );
  };
  const mixed = [7, '12', null, 2.75, true, 2n ** 40n, undefined, 'x', { a: [1] }, new Date(86_400_000), 0];

  it.each([
    [INT32, ['7', '12', null, '3', '1', FAILS, null, FAILS, FAILS, FAILS, '0']],
    [FLOAT64, ['7', '12', null, '2.75', '1', '1099511627776', null, FAILS, FAILS, FAILS, '0']],
    [decimal(30, 1), ['70', '120', null, '28', '10', '10995116277760', null, FAILS, FAILS, FAILS, '0']],
    [BOOL, [true, FAILS, null, true, true, true, null, FAILS, FAILS, FAILS, false]],
    [STRING, ['7', '12', null, '2.75', 'true', '1099511627776', null, 'x', '{"a":[1]}', '1970-01-02T00:00:00Z', '0']],
    [BINARY, [FAILS, '3132', null, FAILS, FAILS, FAILS, null, '78', FAILS, FAILS, FAILS]],
    [DATE, [FAILS, FAILS, null, FAILS, FAILS, FAILS, null, FAILS, FAILS, '1', FAILS]],
  ])('give each value the meaning of its own type, to %o', (to, expected) => {
    expect(casts(variants(mixed), to)).toEqual(expected);
  });

  it('round decimals of every width and scale', () => {
    const column = primitives('20 03 2efbffff', '24 00 0500000000000000', `28 01 ${'ff'.repeat(16)}`, '20 03 d3040000');
    expect(casts(column, decimal(5, 2))).toEqual(['-123', '500', '-10', '124']);
  });

  it('reach times and UUIDs', () => {
    const id = '00112233445566778899aabbccddeeff';
    expect(casts(primitives(`50 ${id}`, '0c 01'), { kind: 'uuid' })).toEqual([id, FAILS]);
    const times = primitives('44 e803000000000000', '48 80841e0000000000');
    expect(casts(times, { kind: 'time', unit: 'ms' })).toEqual(['1', '2']);
  });
});

describe('malformed bytes', () => {
  it.each([
    ['020000', '00', /metadata/],
    ['01 01 00 05 61', '00', /metadata/],
    ['01 02 00 02 01 61', '00', /metadata/],
    ['c1 ffffffff', '00', /metadata/],
    ['01 01 00 01 ff', '00', /not UTF-8/],
    ['010000', '', /cut short/],
    ['010000', '54', /unknown type/],
    ['010000', '18 0000', /cut short/],
    ['010000', '20 27 00000000', /cut short/],
    ['010000', '40 ffffffff 61', /cut short/],
    ['010000', '1f ffffffff', /cut short/],
    ['010000', '0d eda080', /not UTF-8/],
    ['010000', '09 c080', /not UTF-8/],
    ['010000', '02 01 00 0001 00', /not in its metadata/],
    ['01 02 000102 6161', '02 02 0001 000102 00 00', /two fields/],
    ['010000', '03 02 000001 00', /overlap/],
  ])('are refused: %s and %s', (metadata, value, message) => {
    expect(() => join(hex(metadata), hex(value))).toThrow(failure('INVALID_VALUE', message));
  });

  it('include a missing part, but not the two-byte form of empty metadata', () => {
    expect(() => join(null, hex('00'))).toThrow(failure('INVALID_VALUE', /metadata/));
    expect(() => join(hex('010000'), null)).toThrow(failure('INVALID_VALUE', /missing/));
    expect(held(join(hex('0100'), hex('0c07')))).toEqual([7]);
  });

  /** Arrays within arrays, in each of which `count` items are the same bytes. */
  function tower(depth, count) {
    if (depth === 0) return hex('00');
    const inner = tower(depth - 1, count);
    return Buffer.concat([
      Buffer.of(7, count),
      Buffer.alloc(2 * count),
      Buffer.of(inner.length, inner.length >> 8),
      inner,
    ]);
  }

  it.each([
    [tower(100, 2), 'CORRUPT_DATA', /overlap/],
    [tower(129, 1), 'LIMIT_EXCEEDED', /128 levels/],
  ])('cannot multiply or go too deep (%#)', (value, code, message) => {
    expect(() => join(hex('010000'), value)).toThrow(message);
    const column = bytesColumn(arena, [Buffer.concat([hex('010000'), value])]);
    expect(() => variantToJson(arena, column)).toThrow(failure(code, message));
    expect(() => variantValues(arena, column, {})).toThrow(failure(code, message));
  });

  it('give a value or an error, checked or not', () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const outcomes = { value: 0, error: 0 };
    const attempt = (action) => {
      try {
        const result = action();
        outcomes.value++;
        return result;
      } catch (error) {
        if (!(error instanceof SpillwayError) || error.code === 'OUT_OF_MEMORY') throw error;
        outcomes.error++;
      }
    };
    for (const [value, changes] of fc.sample(fc.tuple(anyValue, edits), { seed: 3, numRuns: 800 })) {
      const bytes = encodeVariant({ a: [value], b: value });
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
      const column = bytesColumn(arena, [bytes]);
      const first = columnOfScalars(arena, INT32, ['0']);
      attempt(() => castVariant(arena, variantItem(arena, variantField(arena, column, 'a'), first), FLOAT64));
      attempt(() => variantToJson(arena, column));
      const values = attempt(() => variantValues(arena, column, {}));
      const checked = attempt(() => joinVariant(arena, splitVariant(arena, column)));
      if (checked) expect(() => JSON.parse(scalarsOf(arena, variantToJson(arena, checked), STRING)[0])).not.toThrow();
      if (checked && values) expect(Object.keys(values[0] ?? {})).toEqual(Object.keys(held(checked)[0] ?? {}));
      arena.reset();
    }
    expect(Math.min(outcomes.value, outcomes.error)).toBeGreaterThan(500);
  });
});
