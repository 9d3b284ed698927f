import { crc32, deflateRawSync } from 'node:zlib';
import avsc from 'avsc';
import { describe, expect, it } from 'vitest';
import { readAvro } from '../../../src/io/avro/read.js';
import { writeAvro } from '../../../src/io/avro/write.js';
import { testArena } from '../../support/arena.js';
import { snappy, zstdFrame } from '../../support/parquet-codecs.js';

const { account } = testArena();
const SYNC = Buffer.alloc(16, 7);

const long = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === 'bigint',
  compare: (left, right) => Number(left - right),
});
const typeOf = (schema) => avsc.Type.forSchema(schema, { registry: { long } });
const record = (name, fields) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type], index) => ({ name, type, 'field-id': 100 + index })),
});
const array = (items) => ({ type: 'array', items });
const varint = (number) => typeOf('long').toBuffer(BigInt(number));

const SCHEMA = record('shop.Entry', {
  nothing: 'null',
  flag: 'boolean',
  int: { type: 'int', logicalType: 'date' },
  long: 'long',
  float: 'float',
  double: 'double',
  text: ['string', 'null'],
  hash: { type: 'fixed', name: 'Hash', namespace: 'other', size: 2 },
  sameHash: 'other.Hash',
  suit: { type: 'enum', name: 'Suit', symbols: ['A', 'B'] },
  suits: { type: 'map', values: 'Suit' },
  counts: array(record('Count', { key: 'int', value: 'long' })),
  bounds: array(record('Bound', { key: 'int', value: 'bytes' })),
  next: ['null', 'Entry'],
  last: 'int',
});
const LONGS = Array.from({ length: 63 }, (_, bit) => 1n << BigInt(bit))
  .flatMap((power) => [power - 1n, power, -power, -power - 1n])
  .concat(2n ** 63n - 1n, -(2n ** 63n));
const entry = (long, index) => ({
  nothing: null,
  flag: index % 2 === 0,
  int: Number(BigInt.asIntN(32, long)),
  long,
  float: index / 4,
  double: index / 3,
  text: index % 3 ? `é${index}😀` : null,
  hash: Buffer.of(index, 1),
  sameHash: Buffer.of(2, index),
  suit: 'B',
  suits: new Map(index % 2 ? [['x', 'A']] : []),
  counts: [{ key: index, value: long }],
  bounds: [{ key: 1000, value: Buffer.alloc(index % 4, index) }],
  next: index % 5 === 4 ? entry(long, index - 1) : null,
  last: index,
});
const ENTRIES = LONGS.map(entry);
/** avsc has objects for maps. */
const forOracle = (item) => item && { ...item, suits: Object.fromEntries(item.suits), next: forOracle(item.next) };

const CODECS = {
  null: (bytes) => bytes,
  deflate: deflateRawSync,
  snappy: (bytes) => Buffer.concat([snappy(bytes), Buffer.from(Uint32Array.of(crc32(bytes)).buffer).reverse()]),
  zstandard: zstdFrame,
};

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

async function oracleFile(codec, entries) {
  const codecs = { [codec]: (bytes, done) => done(null, CODECS[codec](bytes)) };
  const encoder = new avsc.streams.BlockEncoder(typeOf(SCHEMA), { codec, codecs, blockSize: 4000, syncMarker: SYNC });
  for (const item of entries) encoder.write(forOracle(item));
  return Buffer.concat(await collect(encoder.end()));
}

/** A file of one block, whose bytes are given as they are stored. */
function fileOf(schema, count, stored, codec = 'null') {
  const metadata = { 'avro.schema': JSON.stringify(schema), 'avro.codec': codec };
  const header = typeOf({ type: 'map', values: 'string' }).toBuffer(metadata);
  return Buffer.concat([Buffer.from('Obj\x01'), header, SYNC, varint(count), varint(stored.length), stored, SYNC]);
}

/** Every chunk is in the same memory. */
async function* borrowed(bytes, size = bytes.length) {
  const memory = Buffer.alloc(size);
  for (let at = 0; at < bytes.length; at += size) yield memory.subarray(0, bytes.copy(memory, 0, at));
  memory.fill(0xff);
}

const blocksOf = async (bytes, options?, size?) =>
  collect((await readAvro(borrowed(bytes, size), { account, ...options })).blocks);
const read = async (bytes, options?, size?) => (await blocksOf(bytes, options, size)).flat();
const write = async (schema, records, options?) =>
  Buffer.concat(await collect(writeAvro(schema, { note: 'é' }, records, options)));

describe('readAvro', () => {
  it.each(Object.keys(CODECS))('reads what avsc writes with the codec %s', async (codec) => {
    const file = await oracleFile(codec, ENTRIES);
    expect(await read(file, {}, codec === 'null' ? 7 : 5000)).toEqual(ENTRIES);
    expect(account.used).toBe(0);
  });

  it('skips fields of every type, and takes keys from their ids', async () => {
    const options = { skip: ({ name }) => name !== 'last', keyOf: (field) => field['field-id'] };
    expect(await read(await write(SCHEMA, ENTRIES), options)).toEqual(ENTRIES.map(({ last }) => ({ 114: last })));
  });

  it('reads array blocks that give their size, and skips them unread', async () => {
    const schema = record('R', { items: array('boolean'), last: 'int' });
    const withItem = (byte) => fileOf(schema, 1, Buffer.of(3, 4, 1, byte, 2, 1, 0, 6));
    expect(await read(withItem(0))).toEqual([{ items: [true, false, true], last: 3 }]);
    expect(await read(withItem(9), { skip: ({ name }) => name === 'items' })).toEqual([{ last: 3 }]);
  });

  it('cuts a large block into arrays of 512', async () => {
    const blocks = await blocksOf(fileOf('int', 1100, Buffer.alloc(1100)));
    expect(blocks.map(({ length }) => length)).toEqual([512, 512, 76]);
  });

  it('keeps a field named __proto__ as a property', async () => {
    const schema = record('R', { ['__proto__']: record('S', { a: 'int' }), constructor: ['null', 'int'] });
    const [value] = await read(await write(schema, [{ ['__proto__']: { a: 1 } }]));
    expect(JSON.stringify(value)).toBe('{"__proto__":{"a":1},"constructor":null}');
  });

  it('closes its chunks when it is ended early or fails', async () => {
    let closed = 0;
    async function* watched(bytes) {
      try {
        yield* borrowed(Buffer.concat([bytes, Buffer.alloc(100)]), 20);
      } finally {
        closed++;
      }
    }
    const open = async (bytes) => (await readAvro(watched(bytes))).blocks;
    const file = fileOf('int', 1, Buffer.of(0));
    await (await open(file))[Symbol.asyncIterator]().return!();
    for await (const _ of await open(file)) break;
    await expect(collect(await open(file))).rejects.toThrow('sync marker');
    await expect(open(Buffer.from('PAR1'))).rejects.toThrow('does not start');
    expect(closed).toBe(4);
  });

  const none = Buffer.alloc(0);
  const doubling = (depth) =>
    depth === 0 ? record('R0', {}) : record(`R${depth}`, { a: doubling(depth - 1), b: `R${depth - 1}` });
  const nested = (depth) => (depth === 0 ? 'int' : array(nested(depth - 1)));
  const wrongChecksum = Buffer.concat([snappy(Buffer.of(0)), Buffer.alloc(4)]);
  it.each([
    ['endless records of no bytes', fileOf('null', 2 ** 60, none), 'LIMIT_EXCEEDED', 'no bytes'],
    ['endless items of no bytes', fileOf(array('null'), 1, varint(2 ** 60)), 'LIMIT_EXCEEDED', 'no bytes'],
    ['a schema that doubles at each level', fileOf(doubling(60), 1, none), 'LIMIT_EXCEEDED', 'no bytes'],
    ['a record that always holds itself', fileOf(record('R', { a: 'R' }), 1, none), 'LIMIT_EXCEEDED', 'nested'],
    ['a deep schema', fileOf(nested(200), 0, none), 'LIMIT_EXCEEDED', 'nested'],
    ['a huge header', Buffer.concat([Buffer.from('Obj\x01\x02'), varint(2 ** 40), SYNC]), 'LIMIT_EXCEEDED', 'header'],
    [
      'a huge block',
      Buffer.concat([fileOf('int', 0, none), varint(1), varint(2 ** 40), SYNC]),
      'LIMIT_EXCEEDED',
      'MiB',
    ],
    ['a wrong checksum', fileOf('int', 1, wrongChecksum, 'snappy'), 'CORRUPT_DATA', 'checksum'],
    ['a file that is cut short', fileOf('int', 1, Buffer.of(0)).subarray(0, -1), 'CORRUPT_DATA', 'cut short'],
    ['bytes after the last record', fileOf('int', 1, Buffer.of(0, 0)), 'CORRUPT_DATA', 'after its last'],
    ['an int of 33 bits', fileOf('int', 1, varint(2 ** 31)), 'CORRUPT_DATA', '32 bits'],
    ['an unknown type', fileOf('toString', 0, none), 'CORRUPT_DATA', '"toString"'],
    ['another codec', fileOf('int', 0, none, 'xz'), 'UNSUPPORTED', '"xz"'],
  ])('refuses %s', async (_, file, code, words) => {
    await expect(read(file)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  });

  it.each(Object.keys(CODECS))('gives records or one of its own errors for a mutated %s file', async (codec) => {
    const file = await oracleFile(codec, ENTRIES.slice(-10));
    const body = file.indexOf(SYNC);
    let seed = 1;
    const below = (limit) => {
      seed = (seed * 48_271) % (2 ** 31 - 1);
      return seed % limit;
    };
    for (let round = 0; round < 100; round++) {
      const mutated = Buffer.from(file);
      const at = round % 4 === 0 ? below(body) : body + below(file.length - body);
      mutated.fill(below(256), at, Math.min(file.length, at + 1 + below(2) * below(8)));
      const outcome = await read(mutated, round % 2 ? { skip: () => true } : {}).then(
        () => 'records',
        (error) => `${error.name} ${error.code}`,
      );
      expect(outcome).toMatch(/^(records|SpillwayError (CORRUPT_DATA|UNSUPPORTED|LIMIT_EXCEEDED))$/);
    }
    expect(account.used).toBe(0);
  });
});

describe('writeAvro', () => {
  it('writes several blocks that avsc reads', async () => {
    const entries = [{ ...ENTRIES[0], text: 'x'.repeat(70_000) }, ...ENTRIES];
    const chunks = await collect(writeAvro(SCHEMA, {}, entries));
    const decoder = new avsc.streams.BlockDecoder({ parseHook: typeOf });
    expect(chunks).toHaveLength(3);
    expect(await collect(decoder.end(Buffer.concat(chunks)))).toEqual(entries.map(forOracle));
  });

  it('keeps the schema and the metadata as they are given, with no records too', async () => {
    const { metadata, schema, blocks } = await readAvro(borrowed(await write(SCHEMA, [])));
    expect([schema, String(metadata.get('note')), await collect(blocks)]).toEqual([SCHEMA, 'é', []]);
  });

  it('takes a number for a long, undefined for null, and keys from ids', async () => {
    const schema = record('R', { a: 'long', b: ['null', 'int'] });
    const file = await write(schema, [{ 100: 1 - 2 ** 53 }], { keyOf: (field) => field['field-id'] });
    expect(await read(file)).toEqual([{ a: 1n - 2n ** 53n, b: null }]);
  });

  it.each([
    { int: 2 ** 31 },
    { long: 2n ** 63n },
    { long: 0.5 },
    { hash: Buffer.of(1) },
    { suit: 'C' },
    { flag: null },
  ])('names the field that cannot take %o', async (wrong) => {
    const message = expect.stringContaining(`Field "${Object.keys(wrong)}"`);
    const writing = write(SCHEMA, [{ ...ENTRIES[0], ...wrong }]);
    await expect(writing).rejects.toMatchObject({ code: 'INVALID_VALUE', message });
  });
});
