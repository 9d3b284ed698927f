// Builds Parquet files with a page index and statistics from plain values. It shares no code with the library.
import {
  buildParquet,
  codes,
  doubles,
  group,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  oneColumn,
  REPEATED,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
  thrift,
} from './parquet-builder.js';

const byNumber = (left, right) => (left < right ? -1 : Number(left > right));
const byBytes = (left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right));
const flat = (name, type, more) => leaf(name, type, OPTIONAL, more);

/** Bounds of two characters, the upper one rounded up, so that neither need be a value. */
function textBounds(min, max) {
  const [first, second, third] = [...max];
  const upper = third ? first + String.fromCodePoint(second.codePointAt(0) + 1) : max;
  return [Buffer.from([...min].slice(0, 2).join('')), Buffer.from(upper)];
}

/** `entries` gives a row's repetition level, definition level and value, for each of its entries. */
const optional = (value) => [[0, Number(value !== null), value]];
const INTS = { type: TYPE.INT32, plain: int32s };
const KINDS = {
  required: { ...INTS, element: (name) => leaf(name, TYPE.INT32, REQUIRED), entries: (value) => [[0, 0, value]] },
  int: { ...INTS, element: (name) => flat(name, TYPE.INT32) },
  uint64: { type: TYPE.INT64, plain: int64s, element: (name) => flat(name, TYPE.INT64, { 6: 14 }) },
  double: { type: TYPE.DOUBLE, plain: doubles, element: (name) => flat(name, TYPE.DOUBLE) },
  text: { type: TYPE.BYTE_ARRAY, plain: strings, element: (name) => flat(name, TYPE.BYTE_ARRAY, TEXT) },
  struct: {
    ...INTS,
    element: (name) => group(name, OPTIONAL, [flat('a', TYPE.INT32)]),
    entries: (value) => [value === null ? [0, 0, null] : [0, value.a === null ? 1 : 2, value.a]],
  },
  list: {
    ...INTS,
    element: (name) => group(name, OPTIONAL, [group('list', REPEATED, [flat('element', TYPE.INT32)])], { 6: 3 }),
    entries: (items) =>
      items?.length
        ? items.map((item, at) => [Number(at > 0), item === null ? 2 : 3, item])
        : [[0, items ? 1 : 0, null]],
  },
};

const runsOf = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, run) => items.slice(run * size, (run + 1) * size));
const valuesOf = (entries) => entries.map(([, , value]) => value).filter((value) => value !== null);
const dataOf = (file) => file.subarray(4, file.length - 8 - file.readInt32LE(file.length - 8));

function boundsOf(kind, values) {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort(kind === 'text' ? byBytes : byNumber);
  if (kind === 'text' && sorted.length > 0) return textBounds(sorted[0], sorted.at(-1));
  // Old writers give NaN as the bounds of a page that has nothing else.
  const ends = sorted.length > 0 ? [sorted[0], sorted.at(-1)] : [values[0], values[0]];
  return ends.map((value) => (value === undefined ? Buffer.alloc(0) : KINDS[kind].plain(value)));
}

function buildChunk(name, { kind, pageRows, codedPages = 0, spoil, bloomFilter }, rows, append) {
  const { type, plain, element, entries = optional } = KINDS[kind];
  const pages = runsOf(rows, pageRows).map((run) => run.flatMap((row) => entries(row[name])));
  const keyOf = (value) => (Object.is(value, -0) ? '-0' : value);
  const dictionary = new Map(valuesOf(pages.slice(0, codedPages).flat()).map((value) => [keyOf(value), value]));
  const codeOf = new Map([...dictionary.keys()].map((key, code) => [key, code]));
  const write = (page) => append(dataOf(oneColumn(element(name), 0, [page])));
  const head =
    codedPages > 0 && write({ kind: 'dictionary', count: dictionary.size, body: plain(...dictionary.values()) });
  const places = pages.map((page, at) => {
    const values = valuesOf(page);
    const coded = () =>
      codes(
        values.map((value) => codeOf.get(keyOf(value))),
        32 - Math.clz32(dictionary.size),
      );
    return write({
      count: page.length,
      encoding: at < codedPages ? 8 : 0,
      body: at < codedPages ? coded() : plain(...values),
      repetitions: kind === 'list' ? page.map(([level]) => level) : undefined,
      definitions: kind === 'required' ? undefined : page.map(([, level]) => level),
    });
  });
  const nullsOf = (page) => BigInt(page.length - valuesOf(page).length);
  const bounds = pages.map((page) => boundsOf(kind, valuesOf(page)));
  const index = {
    offsets: {
      1: places.map(({ start, end }, at) => ({ 1: BigInt(start), 2: end - start, 3: BigInt(at * pageRows) })),
    },
    columns: {
      1: pages.map((page) => valuesOf(page).length === 0),
      2: bounds.map(([min]) => min),
      3: bounds.map(([, max]) => max),
      4: 0,
      5: pages.map(nullsOf),
    },
  };
  spoil?.(index);
  const all = pages.flat();
  const [min, max] = valuesOf(all).length > 0 ? boundsOf(kind, valuesOf(all)) : [];
  const whole = { start: (head || places[0]).start, end: places.at(-1).end };
  const coded = Math.min(codedPages, pages.length);
  const { bytes: bloom, length } = bloomFilter?.(valuesOf(all)) ?? {};
  const details = {
    1: type,
    2: [0],
    3: [name],
    4: 0,
    5: BigInt(all.length),
    6: BigInt(whole.end - whole.start),
    7: BigInt(whole.end - whole.start),
    9: BigInt(places[0].start),
    11: head ? BigInt(head.start) : undefined,
    12: { 3: nullsOf(all), 5: max, 6: min },
    13: [
      { 1: 0, 2: 8, 3: coded },
      { 1: 0, 2: 0, 3: pages.length - coded },
    ].filter((count) => count[3] > 0),
    14: bloom && BigInt(append(bloom).start),
    15: length,
  };
  return { ...whole, dictionary: head, pages: places, index, details };
}

/**
 * Each of `columns` is `{ kind, pageRows, codedPages, spoil, bloomFilter }`: the first `codedPages` of a chunk use a dictionary, and
 * `spoil` may change its index. `bloomFilter` gives `{ bytes, length }` for a chunk's values.
 * `padding` comes between the indexes and the footer. Returns the file, and the place of
 * every chunk with its `dictionary`, `pages`, `columnIndex` and `offsetIndex`, by row group and name.
 */
export function indexedFile({ columns, rows, groupRows, padding = 0, pageIndex = true, footer = {} }) {
  const parts = [Buffer.from('PAR1')];
  let size = 4;
  const append = (bytes) => {
    parts.push(bytes);
    size += bytes.length;
    return { start: size - bytes.length, end: size };
  };
  const groups = runsOf(rows, groupRows);
  const places = groups.map((run) =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, buildChunk(name, column, run, append)])),
  );
  const chunks = pageIndex ? places.flatMap(Object.values) : [];
  for (const chunk of chunks) chunk.columnIndex = append(thrift(chunk.index.columns));
  for (const chunk of chunks) chunk.offsetIndex = append(thrift(chunk.index.offsets));
  append(Buffer.alloc(padding));
  const pointer = (id, range) => range && { [id]: BigInt(range.start), [id + 1]: range.end - range.start };
  const rowGroups = places.map((place, at) => ({
    1: Object.values(place).map((chunk) => ({
      2: 0n,
      3: chunk.details,
      ...pointer(4, chunk.offsetIndex),
      ...pointer(6, chunk.columnIndex),
    })),
    2: 0n,
    3: BigInt(groups[at].length),
  }));
  const schema = Object.entries(columns).map(([name, { kind }]) => KINDS[kind].element(name));
  append(
    buildParquet({ schema, rowGroups: [], footer: { ...footer, 3: BigInt(rows.length), 4: rowGroups } }).subarray(4),
  );
  return { bytes: Buffer.concat(parts), places };
}
