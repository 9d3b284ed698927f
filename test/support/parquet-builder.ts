// Builds Parquet files byte by byte, for layouts and faults that no writer at hand produces. It shares no code with the
// library. Thrift structs are objects keyed by field id, in which a number is an i32 and a bigint an i64.
import { crc32, gzipSync } from 'node:zlib';

export const TYPE = { BOOLEAN: 0, INT32: 1, INT64: 2, INT96: 3, FLOAT: 4, DOUBLE: 5, BYTE_ARRAY: 6, FIXED: 7 };
export const REQUIRED = 0;
export const OPTIONAL = 1;
export const REPEATED = 2;
export const GZIP = 2;

export function varint(value) {
  const bytes = [];
  let rest = BigInt(value);
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

export const zigzag = (value) => varint(BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n)));

function wireOf(value) {
  if (typeof value === 'boolean') return value ? 1 : 2;
  if (value instanceof Int8Array) return 3;
  if (typeof value === 'string' || value instanceof Uint8Array) return 8;
  return { number: 5, bigint: 6 }[typeof value] ?? (Array.isArray(value) ? 9 : 12);
}

export function thrift(value) {
  const wire = wireOf(value);
  if (wire <= 2) return Buffer.from([wire]);
  if (wire === 3) return Buffer.from(value.buffer);
  if (wire <= 6) return zigzag(value);
  if (wire === 8) return Buffer.concat([varint(Buffer.byteLength(value)), Buffer.from(value)]);
  if (wire === 9) {
    return Buffer.concat([Buffer.from([0xf0 | wireOf(value[0] ?? {})]), varint(value.length), ...value.map(thrift)]);
  }
  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .flatMap(([id, field]) => [
      Buffer.from([wireOf(field)]),
      zigzag(id),
      ...(wireOf(field) > 2 ? [thrift(field)] : []),
    ]);
  return Buffer.concat([...fields, Buffer.from([0])]);
}

export const int32s = (...values) => Buffer.from(Int32Array.from(values).buffer);
export const int64s = (...values) => Buffer.from(BigInt64Array.from(values.map(BigInt)).buffer);
export const doubles = (...values) => Buffer.from(Float64Array.from(values).buffer);
export const prefixed = (bytes) => Buffer.concat([int32s(bytes.length), bytes]);
export const strings = (...values) => Buffer.concat(values.map((value) => prefixed(Buffer.from(value))));

/** Values of `width` bits, lowest bit first. */
export function packBits(values, width) {
  const bytes = Buffer.alloc(Math.ceil(values.length / 8) * width);
  values.forEach((value, index) => {
    for (let bit = 0; bit < width; bit++) {
      const at = index * width + bit;
      bytes[at >> 3] |= Number((BigInt(value) >> BigInt(bit)) & 1n) << (at & 7);
    }
  });
  return bytes;
}

/** The hybrid encoding: a run wherever eight values repeat at the start of a group, and packed groups elsewhere. */
export function hybrid(values, width) {
  const parts = [];
  let loose = [];
  const flush = () => {
    if (loose.length > 0) parts.push(varint(2 * Math.ceil(loose.length / 8) + 1), packBits(loose, width));
    loose = [];
  };
  for (let at = 0; at < values.length; ) {
    let end = at;
    while (end < values.length && values[end] === values[at]) end++;
    if (end - at < 8) {
      end = at + 8;
      loose.push(...values.slice(at, end));
    } else {
      flush();
      parts.push(varint(2 * (end - at)), int32s(values[at]).subarray(0, Math.ceil(width / 8)));
    }
    at = end;
  }
  flush();
  return Buffer.concat(parts);
}

export const codes = (values, width) => Buffer.concat([Buffer.from([width]), hybrid(values, width)]);

/** A schema element. `more` holds further fields by id. */
export const leaf = (name, type, repetition = REQUIRED, more = {}) => ({ 1: type, 3: repetition, 4: name, ...more });
export const group = (name, repetition, children, more = {}) => ({ 3: repetition, 4: name, ...more, children });
export const TEXT = { 6: 0 };

const flattenSchema = ({ children, ...element }) =>
  children ? [{ ...element, 5: children.length }, ...children.flatMap(flattenSchema)] : [element];

function leavesOf({ children, ...element }, path = [], definition = 0, repetition = 0) {
  const here = [
    [...path, element[4]],
    definition + Number(element[3] !== REQUIRED),
    repetition + Number(element[3] === REPEATED),
  ];
  if (children) return children.flatMap((child) => leavesOf(child, ...here));
  return [{ type: element[1], path: here[0], maxDefinition: here[1], maxRepetition: here[2] }];
}

function encodePage(page, column, compress) {
  const { body, encoding = 0, definitions, repetitions, count = definitions.length } = page;
  const levels = [
    [repetitions, column.maxRepetition],
    [definitions, column.maxDefinition],
  ].map(([values, max]) => (values ? hybrid(values, 32 - Math.clz32(max)) : Buffer.alloc(0)));
  let plain = body;
  let stored;
  let header;
  if (page.kind === 'dictionary') header = { 1: 2, 7: { 1: count, 2: encoding } };
  else if (page.kind === 'v2') {
    const nulls = definitions?.filter((level) => level < column.maxDefinition).length ?? 0;
    const rows = repetitions?.filter((level) => level === 0).length ?? count;
    header = {
      1: 3,
      8: { 1: count, 2: nulls, 3: rows, 4: encoding, 5: levels[1].length, 6: levels[0].length, 7: page.compressed },
    };
    plain = Buffer.concat([...levels, body]);
    stored = Buffer.concat([...levels, page.compressed === false || body.length === 0 ? body : compress(body)]);
  } else {
    header = { 1: 0, 5: { 1: count, 2: encoding, 3: page.levelEncoding ?? 3, 4: page.levelEncoding ?? 3 } };
    plain = Buffer.concat([...levels.filter((_, kind) => [repetitions, definitions][kind]).map(prefixed), body]);
  }
  stored ??= page.stored ?? compress(plain);
  const checksum = page.checksum ? crc32(stored) | 0 : undefined;
  const head = thrift({ ...header, 2: plain.length, 3: stored.length, 4: checksum, ...page.header });
  return {
    bytes: Buffer.concat([head, stored]),
    size: head.length + plain.length,
    count: page.kind === 'dictionary' ? 0 : count,
  };
}

/**
 * A row group is `{ rows, chunks }`, and a chunk `{ pages, codec, compress, statistics, details }`. A page is
 * `{ kind, encoding, body, definitions, repetitions, count, header }`. `details`, `header` and `footer` override fields.
 */
export function buildParquet({ schema, rowGroups, footer = {} }) {
  const columns = schema.flatMap((element) => leavesOf(element));
  const parts = [Buffer.from('PAR1')];
  let offset = 4;
  const groups = rowGroups.map(({ rows, chunks }) => ({
    1: chunks.map(
      (
        { pages, codec = 0, compress = codec === GZIP ? gzipSync : (bytes) => bytes, statistics, details },
        position,
      ) => {
        const column = columns[position];
        const encoded = pages.map((page) => encodePage(page, column, compress));
        const total = (measure) => BigInt(encoded.reduce((sum, page) => sum + measure(page), 0));
        const start = BigInt(offset);
        const stored = total(({ bytes }) => bytes.length);
        parts.push(...encoded.map(({ bytes }) => bytes));
        offset += Number(stored);
        const sizes = { 5: total(({ count }) => count), 6: total(({ size }) => size), 7: stored };
        return {
          2: 0n,
          3: { 1: column.type, 2: [0], 3: column.path, 4: codec, ...sizes, 9: start, 12: statistics, ...details },
        };
      },
    ),
    2: 0n,
    3: BigInt(rows),
  }));
  const metadata = thrift({
    1: 1,
    2: flattenSchema(group('schema', undefined, schema)),
    3: BigInt(rowGroups.reduce((sum, { rows }) => sum + rows, 0)),
    4: groups,
    6: 'tests version 1.0.0',
    7: columns.map(() => ({ 1: {} })),
    ...footer,
  });
  return Buffer.concat([...parts, metadata, int32s(metadata.length), Buffer.from('PAR1')]);
}

/** A file with one column and one row group. */
export function oneColumn(element, rows, pages, chunk = {}, footer = {}) {
  return buildParquet({ schema: [element], rowGroups: [{ rows, chunks: [{ pages, ...chunk }] }], footer });
}
