import { expect, it } from 'vitest';
import { col, scanParquet } from '../../../../src/index.js';
import { ThriftReader } from '../../../../src/io/parquet/metadata/thrift.js';
import {
  buildParquet,
  codes,
  group,
  int32s,
  leaf,
  OPTIONAL,
  oneColumn,
  REPEATED,
  REQUIRED,
  strings,
  TEXT,
  TYPE,
  thrift,
  varint,
} from '../../../support/parquet-builder.js';
import { CODECS, zstdFrame } from '../../../support/parquet-codecs.js';
import { deltaStrings, ENCODING } from '../../../support/parquet-encodings.js';
import { expectFailure, rowsOf, valuesOf } from '../reading.js';

const int32 = leaf('x', TYPE.INT32);
const text = leaf('x', TYPE.BYTE_ARRAY, REQUIRED, TEXT);
const coded = [
  { kind: 'dictionary', count: 2, body: int32s(5, 6) },
  { encoding: ENCODING.RLE_DICTIONARY, count: 2, body: codes([1, 0], 1) },
];

it('reads BIT_PACKED levels, from the highest bit down', async () => {
  const element = group('x', OPTIONAL, [leaf('a', TYPE.INT32, REPEATED)]);
  // Repetitions 0 1 1 0 0, then definitions 2 2 2 0 1.
  const body = Buffer.concat([Buffer.of(0b01100_000, 0b10_10_10_00, 0b01_000000), int32s(1, 2, 3)]);
  expect(await valuesOf(oneColumn(element, 3, [{ count: 5, levelEncoding: 4, body }]))).toEqual([
    { a: [1, 2, 3] },
    null,
    { a: [] },
  ]);
  const flat = { count: 3, levelEncoding: 4, body: Buffer.concat([Buffer.of(0b110_00000), int32s(1, 2)]) };
  expect(await valuesOf(oneColumn(leaf('x', TYPE.INT32, OPTIONAL), 3, [flat]))).toEqual([1, 2, null]);
});

it.each([undefined, 0n, 4n, 1000n])('finds the dictionary when its offset is %s', async (offset) => {
  expect(await valuesOf(oneColumn(int32, 2, coded, { details: { 11: offset } }))).toEqual([6, 5]);
});

it("reads past a chunk's size only for the writer that left a header out of it", async () => {
  const file = (writer) => oneColumn(int32, 2, coded, { details: { 7: 40n } }, { 6: writer });
  expect(await valuesOf(file('parquet-mr'))).toEqual([6, 5]);
  await expectFailure(scanParquet(file('parquet-mr version 1.12.0')), 'CORRUPT_DATA', /chunk|header/);
});

it('passes over a row group without rows, whose chunks lie nowhere', async () => {
  const rowGroups = [
    { rows: 0, chunks: [{ pages: [], details: { 9: 0n } }] },
    { rows: 2, chunks: [{ pages: coded }] },
  ];
  expect(await valuesOf(buildParquet({ schema: [int32], rowGroups, footer: { 1: 2 } }))).toEqual([6, 5]);
});

it.each(Object.entries(CODECS))('reads values that decompress to nothing with %s', async (_, codec) => {
  const body = Buffer.alloc(0);
  const stored = Buffer.concat([Buffer.of(3, 0), codec.compress?.(body) ?? body]);
  const empty = { kind: 'v2', definitions: [0], body };
  // The builder would keep an empty body from the codec, so this page is a version 1 page with another's header.
  const header = { 1: 3, 2: 2, 8: { 1: 1, 2: 1, 3: 1, 4: 0, 5: 2, 6: 0 } };
  const file = oneColumn(leaf('x', TYPE.INT32, OPTIONAL), 2, [empty, { count: 1, body, stored, header }], codec);
  expect(await scanParquet(file).toArray()).toEqual([{ x: null }, { x: null }]);
});

it("does not go by a chunk's decoded size, which no other reader checks", async () => {
  const page = { count: 1000, body: Buffer.alloc(4000) };
  expect(await valuesOf(oneColumn(int32, 1000, [page], { ...CODECS.gzip, details: { 6: 0n } }))).toEqual(
    Array(1000).fill(0),
  );
});

it('reads joined and skippable zstd frames, with a window far larger than the page', async () => {
  const skippable = Buffer.concat([int32s(0x184d2a53, 2), Buffer.alloc(2)]);
  const stored = Buffer.concat([zstdFrame(int32s(1), 0x88), skippable, zstdFrame(int32s(2))]);
  expect(await valuesOf(oneColumn(int32, 2, [{ count: 2, body: int32s(1, 2), stored }], { codec: 6 }))).toEqual([1, 2]);
});

it.each([256, 257, 65_536, 65_537])('reads a dictionary of %i strings', async (size) => {
  const picks = [size - 1, 0, 255, size - 2, size >> 1];
  const entries = Buffer.alloc(9 * size);
  for (let code = 0; code < size; code++) entries.write(`\x05\0\0\0${String(code).padStart(5)}`, 9 * code);
  const pages = [
    { kind: 'dictionary', count: size, body: entries },
    { encoding: 8, count: picks.length, body: codes(picks, 32 - Math.clz32(size - 1)) },
    { count: 1, body: strings('plain') },
  ];
  expect(await valuesOf(oneColumn(text, picks.length + 1, pages))).toEqual([
    ...picks.map((code) => String(code).padStart(5)),
    'plain',
  ]);
});

it('takes a prefix from the page before for old parquet-mr, even when that page is not wanted', async () => {
  const [first, second] = [Buffer.from('prefix-1'), Buffer.from('prefix-2')];
  const pages = [deltaStrings([first]), deltaStrings([second], first)].map((body) => ({ count: 1, encoding: 7, body }));
  const file = buildParquet({
    schema: [leaf('id', TYPE.INT32), text],
    rowGroups: [{ rows: 2, chunks: [{ pages: [{ count: 2, body: int32s(0, 1) }] }, { pages }] }],
    footer: { 6: 'parquet-mr version 1.7.0' },
  });
  expect(await rowsOf(scanParquet(file).filter(col('id').eq(1)))).toEqual([{ id: 1, x: 'prefix-2' }]);
});

it.each([
  ['a dictionary', [{ ...coded[0], count: 2 ** 27, header: { 2: 2 ** 30 } }, coded[1]]],
  ['split streams', [{ encoding: 9, count: 2, body: int32s(1, 2), header: { 2: 2 ** 30 } }]],
])('allocates nothing for the gibibyte that %s may claim', async (_, pages) => {
  const file = oneColumn(int32, 2, pages, { ...CODECS.Brotli, details: { 6: 2n ** 31n } });
  await expect(scanParquet(file).toArray({ memory: '4MiB' })).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
});

it('refuses a page of over a gibibyte, and metadata with millions of items', async () => {
  const page = { count: 1, body: int32s(1), header: { 2: 2 ** 30 + 1 } };
  await expectFailure(scanParquet(oneColumn(int32, 1, [page], CODECS.gzip)), 'LIMIT_EXCEEDED', /1 GiB/);
  const footer = Buffer.concat([Buffer.of(0x29, 0xfc), varint(3e6), Buffer.alloc(3e6 + 1)]);
  const file = Buffer.concat([Buffer.from('PAR1'), footer, int32s(footer.length), Buffer.from('PAR1')]);
  await expectFailure(scanParquet(file), 'LIMIT_EXCEEDED', /items/);
});

it('reads both spellings of false in a Thrift list, and passes over fields that it does not know', () => {
  const bytes = Buffer.concat([Buffer.of(0x19, 0x31, 1, 0, 2), thrift({ 2: 7, 2555: { 1: [true, false], 2: ['a'] } })]);
  const struct = new ThriftReader(bytes).struct();
  expect([struct.bools(1), struct.int(2)]).toEqual([[true, false, false], 7]);
});
