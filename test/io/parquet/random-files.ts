// Seeded files of any shape, encoding and codec, with the rows that they hold.
import {
  codes,
  doubles,
  group,
  hybrid,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  packBits,
  prefixed,
  REPEATED,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
} from '../../support/parquet-builder.js';
import { CODECS } from '../../support/parquet-codecs.js';
import { deltaLengths, deltaStrings, deltas, ENCODING, splitStreams } from '../../support/parquet-encodings.js';

export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const int32 = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x85ebca6b);
    return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) ^ (mixed >>> 16);
  };
  const below = (limit) => (int32() >>> 0) % limit;
  return {
    int32,
    below,
    pick: (choices) => choices[below(choices.length)],
    bytes: (length) => Buffer.from(Array.from({ length }, int32)),
    wide: (bits) =>
      BigInt.asIntN(
        bits,
        [0, 0, 0, 0].reduce((sum) => (sum << 32n) | BigInt(int32() >>> 0), 0n),
      ),
  };
}

const BLOCKS = [
  [128, 4],
  [256, 8],
  [128, 1],
  [2048, 8],
];
const bigEndian = (value, width) =>
  Buffer.from(
    BigInt.asUintN(8 * width, value)
      .toString(16)
      .padStart(2 * width, '0'),
    'hex',
  );

function fixed(width, plain) {
  return { PLAIN: plain, BYTE_STREAM_SPLIT: (values) => splitStreams(plain(values), width) };
}

function integers(bits, store = (value) => value) {
  const stored = (values) => values.map((value) => BigInt.asIntN(bits, BigInt(store(value))));
  return {
    ...fixed(bits / 8, (values) => (bits === 32 ? int32s(...stored(values).map(Number)) : int64s(...stored(values)))),
    DELTA_BINARY_PACKED: (values, { pick }) => deltas(stored(values), bits, ...pick(BLOCKS)),
  };
}

const byteArrays = (store) => ({
  PLAIN: (values) => strings(...values.map(store)),
  DELTA_LENGTH_BYTE_ARRAY: (values) => deltaLengths(values.map(store)),
  DELTA_BYTE_ARRAY: (values) => deltaStrings(values.map(store)),
});

const fixedArrays = (width, store) => ({
  ...fixed(width, (values) => Buffer.concat(values.map(store))),
  DELTA_BYTE_ARRAY: (values) => deltaStrings(values.map(store)),
});

const kind = (type, more, value, encodings) => ({ type, more, value, encodings });
const decimal = (precision) => ({ 6: 5, 7: 0, 8: precision });
const digits = (bits) => (random) => String(random.wide(1 + random.below(bits)));
const shortest = (text) => bigEndian(BigInt(text), Math.ceil((BigInt(text).toString(2).length + 1) / 8));
const HALVES = new Map([
  [1, 0x3c00],
  [-2.5, 0xc100],
  [65_504, 0x7bff],
  [2 ** -24, 1],
  [Infinity, 0x7c00],
]);

/** Each way to store values, with a random value as rows show it, and every encoding that the format allows for it. */
export const KINDS = {
  bool: kind(TYPE.BOOLEAN, {}, ({ below }) => below(2) === 1, {
    PLAIN: (values) => packBits(values, 1),
    RLE: (values) => prefixed(hybrid(values.map(Number), 1)),
  }),
  int8: kind(TYPE.INT32, { 6: 15 }, ({ int32 }) => int32() >> 24, integers(32)),
  int32: kind(TYPE.INT32, {}, ({ int32, below }) => int32() >> below(32), integers(32)),
  uint32: kind(TYPE.INT32, { 6: 13 }, ({ int32 }) => int32() >>> 0, integers(32)),
  int64: kind(TYPE.INT64, {}, ({ wide, pick }) => wide(pick([3, 57, 59, 62, 64])), integers(64)),
  uint64: kind(TYPE.INT64, { 6: 14 }, ({ wide }) => BigInt.asUintN(64, wide(64)), integers(64)),
  float16: kind(
    TYPE.FIXED,
    { 2: 2, 10: { 15: {} } },
    ({ pick }) => pick([...HALVES.keys()]),
    fixedArrays(2, (value) => int32s(HALVES.get(value)).subarray(0, 2)),
  ),
  float32: kind(
    TYPE.FLOAT,
    {},
    ({ int32 }) => Math.fround(int32() / 7),
    fixed(4, (values) => Buffer.from(Float32Array.from(values).buffer)),
  ),
  float64: kind(
    TYPE.DOUBLE,
    {},
    ({ int32, pick }) => pick([int32() / 7, int32() / 3, NaN, -0]),
    fixed(8, (values) => doubles(...values)),
  ),
  'decimal in INT32': kind(TYPE.INT32, decimal(9), digits(30), integers(32)),
  'decimal in INT64': kind(TYPE.INT64, decimal(18), digits(60), integers(64)),
  'decimal in 5 bytes': kind(
    TYPE.FIXED,
    { 2: 5, ...decimal(11) },
    digits(37),
    fixedArrays(5, (text) => bigEndian(BigInt(text), 5)),
  ),
  'decimal in 17 bytes': kind(
    TYPE.FIXED,
    { 2: 17, ...decimal(38) },
    digits(127),
    fixedArrays(17, (text) => bigEndian(BigInt(text), 17)),
  ),
  'decimal in BYTE_ARRAY': kind(TYPE.BYTE_ARRAY, decimal(38), digits(127), byteArrays(shortest)),
  text: kind(
    TYPE.BYTE_ARRAY,
    TEXT,
    ({ below, pick }) => 'é€'.repeat(pick([0, 0, 1, 9, 200])) + 'ab'.repeat(below(4)),
    byteArrays((text) => Buffer.from(text)),
  ),
  'fixed binary': kind(
    TYPE.FIXED,
    { 2: 3 },
    ({ bytes }) => new Uint8Array(bytes(3)),
    fixedArrays(3, (bytes) => Buffer.from(bytes)),
  ),
};

// A shape has a schema `element`, its `kinds` of leaves, a random `value`, and `shred`, which lists for each leaf a value's
// entries as [repetition, definition, value]. `depth` counts the lists around it.

function orNull(optional, shape) {
  if (!optional) return shape;
  return {
    ...shape,
    value: (random) => (random.below(4) === 0 ? null : shape.value(random)),
    shred: (value, repetition, definition, depth) =>
      value === null
        ? shape.kinds.map(() => [[repetition, definition]])
        : shape.shred(value, repetition, definition + 1, depth),
  };
}

export function leafShape(name, repetition, kind) {
  return orNull(repetition === OPTIONAL, {
    element: leaf(name, kind.type, repetition, kind.more),
    kinds: [kind],
    value: kind.value,
    shred: (value, repetition, definition) => [[[repetition, definition, value]]],
  });
}

function structShape(name, repetition, fields) {
  return orNull(repetition === OPTIONAL, {
    element: group(
      name,
      repetition,
      fields.map(({ element }) => element),
    ),
    kinds: fields.flatMap(({ kinds }) => kinds),
    value: (random) => Object.fromEntries(fields.map((field) => [field.element[4], field.value(random)])),
    shred: (value, ...levels) => fields.flatMap((field) => field.shred(value[field.element[4]], ...levels)),
  });
}

function listShape(element, item, longest) {
  return {
    element,
    kinds: item.kinds,
    value: (random) => Array.from({ length: random.pick([0, 1, 2, longest]) }, () => item.value(random)),
    shred(values, repetition, definition, depth) {
      const items = values.map((value, index) =>
        item.shred(value, index === 0 ? repetition : depth + 1, definition + 1, depth + 1),
      );
      return item.kinds.map((_, position) =>
        items.length > 0 ? items.flatMap((entries) => entries[position]) : [[repetition, definition]],
      );
    },
  };
}

function mapShape(name, repetition, value) {
  const entry = structShape('key_value', REPEATED, [leafShape('key', REQUIRED, KINDS.int32), value]);
  const list = listShape(group(name, repetition, [entry.element], { 6: 1 }), entry, 3);
  return {
    ...list,
    value: (random) => new Map(list.value(random).map(({ key, value }) => [key, value])),
    shred: (map, ...levels) =>
      list.shred(
        [...map].map(([key, value]) => ({ key, value })),
        ...levels,
      ),
  };
}

export function randomShape(random, name, room) {
  const repetition = random.pick([REQUIRED, OPTIONAL, OPTIONAL]);
  const inner = (name) => randomShape(random, name, room - 1 - random.below(2));
  const fields = () => ['a', 'b', 'c'].slice(random.below(3)).map(inner);
  const longest = room === 1 ? 12 : 3;
  switch (room <= 0 ? 'leaf' : random.pick(['struct', 'list', 'list', 'map', 'repeated'])) {
    case 'struct':
      return structShape(name, repetition, fields());
    case 'list': {
      const item = inner('element');
      // A repeated field directly inside the wrapper would be one of the older forms.
      if (item.element[3] === REPEATED) return structShape(name, repetition, [item]);
      const element = group(name, repetition, [group('list', REPEATED, [item.element])], { 6: 3 });
      return orNull(repetition === OPTIONAL, listShape(element, item, longest));
    }
    case 'map':
      return orNull(repetition === OPTIONAL, mapShape(name, repetition, inner('value')));
    case 'repeated': {
      const item = structShape(name, REPEATED, fields());
      return listShape(item.element, item, longest);
    }
    default:
      return leafShape(name, repetition, random.pick(Object.values(KINDS)));
  }
}

/** Each chunk has page boundaries of its own, which in version 1 fall anywhere in a row. Each page has its own encoding. */
function randomChunk(random, { encodings }, entries, { defines, repeats }) {
  const version = random.pick(['v1', 'v2']);
  const longest = random.pick([5, 60, 600]);
  const dictionary = [];
  const pages = [];
  for (let start = 0, end = 0; start < entries.length; start = end) {
    end = Math.min(entries.length, start + random.below(longest) + (entries.length >> 5));
    while (version === 'v2' && entries[end]?.[0] > 0) end++;
    const page = entries.slice(start, end);
    const values = page.filter((entry) => entry.length > 2).map((entry) => entry[2]);
    const name = random.pick(['RLE_DICTIONARY', ...Object.keys(encodings)]);
    const coded = () =>
      codes(
        values.map((value) => dictionary.push(value) - 1),
        32 - Math.clz32(dictionary.length),
      );
    pages.push({
      kind: version,
      encoding: ENCODING[name],
      count: page.length,
      body: encodings[name]?.(values, random) ?? coded(),
      repetitions: repeats ? page.map(([repetition]) => repetition) : undefined,
      definitions: defines ? page.map(([, definition]) => definition) : undefined,
    });
  }
  pages.unshift({ kind: 'dictionary', count: dictionary.length, body: encodings.PLAIN(dictionary) });
  return { pages, ...random.pick(Object.values(CODECS)) };
}

function levelsOf({ 3: repetition, children }, outer) {
  const levels = {
    defines: outer.defines || repetition !== REQUIRED,
    repeats: outer.repeats || repetition === REPEATED,
  };
  return children?.flatMap((child) => levelsOf(child, levels)) ?? [levels];
}

/** What `buildParquet` takes for a file with the row number as `id` and a column of the shape, and that file's rows. */
export function randomFile(random, shape, count) {
  const rows = Array.from({ length: count }, (_, id) => ({ id, x: shape.value(random) }));
  const shredded = rows.map(({ x }) => shape.shred(x, 0, 0, 0));
  const chunks = levelsOf(shape.element, {}).map((levels, position) =>
    randomChunk(
      random,
      shape.kinds[position],
      shredded.flatMap((entries) => entries[position]),
      levels,
    ),
  );
  const ids = { pages: [{ count, body: int32s(...rows.keys()) }] };
  return {
    rows,
    plan: { schema: [leaf('id', TYPE.INT32), shape.element], rowGroups: [{ rows: count, chunks: [ids, ...chunks] }] },
  };
}
