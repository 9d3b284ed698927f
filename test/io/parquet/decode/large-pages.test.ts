import { deepStrictEqual } from 'node:assert';
import { createCipheriv } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { openDuckDB } from '../../../../bench/duckdb.js';
import { col, count, scanParquet } from '../../../../src/index.js';
import {
  buildParquet,
  codes,
  group,
  int32s,
  leaf,
  OPTIONAL,
  oneColumn,
  prefixed,
  REPEATED,
  REQUIRED,
  strings,
  TYPE,
  varint,
} from '../../../support/parquet-builder.js';
import { CODECS, snappy } from '../../../support/parquet-codecs.js';
import { deltaLengths, deltaStrings, ENCODING, splitStreams } from '../../../support/parquet-encodings.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';

const folder = temporaryFolder();
const duck = await openDuckDB({ threads: '1' });
afterAll(() => duck.close());

const noise = (length) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(length));
const cut = (bytes, size) =>
  Array.from({ length: bytes.length / size }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
const bytesOf = (values) => Buffer.from(values.buffer, values.byteOffset, values.byteLength);

/** Under this budget, pages over 512 KiB are decompressed in pieces. */
const SMALL = { threads: 1, memory: '2MiB' };

function onDisk(file) {
  const path = join(folder, 'file.parquet');
  writeFileSync(path, file);
  return path;
}

/** The bytes of all of a column's values. */
async function contentsOf(file) {
  const parts = [];
  for await (const batch of scanParquet(onDisk(file)).batches(SMALL)) {
    const { values, valueOffsets, length } = batch.getChild('x').data[0];
    if (valueOffsets) parts.push(values.subarray(valueOffsets[0], valueOffsets[length]));
    else parts.push(bytesOf(values.subarray(0, length)));
  }
  return Buffer.concat(parts);
}

// Literals and copies, each both far longer and far shorter than a piece.
const LENGTH = 640_000;
const mixed = Buffer.concat([noise(200_000), Buffer.alloc(300_000, 'abcde'), noise(140_000).map((byte) => byte & 3)]);
const words = cut(mixed, 1000);
const running = Int32Array.from(new Int32Array(mixed.buffer, mixed.byteOffset, LENGTH / 4));
for (let row = 1; row < running.length; row++) running[row] += running[row - 1];
const packed = (count) => varint(2 * (count / 8) + 1);
const binary = leaf('x', TYPE.BYTE_ARRAY);
const int32 = leaf('x', TYPE.INT32);
const identity = {
  kind: 'dictionary',
  count: 65_536,
  body: bytesOf(Int32Array.from({ length: 65_536 }, (_, code) => code)),
};

/** An element, a count, pages, and the bytes of the values. */
const PAGES = {
  'PLAIN numbers': [int32, LENGTH / 4, [{ body: mixed }], mixed],
  'PLAIN strings': [binary, words.length, [{ body: strings(...words) }], mixed],
  'a dictionary': [
    binary,
    words.length,
    [
      { kind: 'dictionary', body: strings(...words) },
      { encoding: 8, body: codes([...words.keys()], 10) },
    ],
    mixed,
  ],
  'dictionary codes': [
    int32,
    LENGTH / 2,
    [identity, { encoding: 8, body: Buffer.concat([Buffer.of(16), packed(LENGTH / 2), mixed]) }],
    bytesOf(Int32Array.from(new Uint16Array(mixed.buffer, mixed.byteOffset, LENGTH / 2))),
  ],
  DELTA_BINARY_PACKED: [
    int32,
    LENGTH / 4 + 1,
    [
      {
        encoding: 5,
        body: Buffer.concat([
          varint(128),
          varint(4),
          varint(LENGTH / 4 + 1),
          varint(0),
          ...cut(mixed, 512).flatMap((block) => [Buffer.of(0, 32, 32, 32, 32), block]),
        ]),
      },
    ],
    Buffer.concat([int32s(0), bytesOf(running)]),
  ],
  DELTA_LENGTH_BYTE_ARRAY: [binary, words.length, [{ encoding: 6, body: deltaLengths(words) }], mixed],
  DELTA_BYTE_ARRAY: [
    binary,
    2 * words.length,
    [{ encoding: 7, body: deltaStrings([...words, ...cut(noise(LENGTH), 1000)]) }],
    Buffer.concat([mixed, noise(LENGTH)]),
  ],
  BYTE_STREAM_SPLIT: [int32, LENGTH / 4, [{ encoding: 9, body: splitStreams(mixed, 4) }], mixed],
};

/** Pages in the old LZ4 are held whole. */
const STREAMED = Object.entries(CODECS).filter(([, { codec }]) => codec !== 5);

describe.each(STREAMED)('a large page, with %s as the codec', (_, codec) => {
  it.each(Object.entries(PAGES).map(([name, entry], index) => [name, index % 2 ? 'v1' : 'v2', ...entry]))(
    'gives %s (%s)',
    async (_, kind, element, count, pages, expected) => {
      const file = oneColumn(
        element,
        count,
        pages.map((page) => ({ kind, count, checksum: true, ...page })),
        codec,
      );
      expect((await contentsOf(file)).equals(expected)).toBe(true);
    },
  );
});

it.each([
  ['PLAIN', mixed],
  ['RLE', prefixed(Buffer.concat([packed(8 * LENGTH), mixed]))],
])('streams booleans in %s', async (encoding, body) => {
  const file = oneColumn(
    leaf('x', TYPE.BOOLEAN),
    8 * LENGTH,
    [{ count: 8 * LENGTH, encoding: ENCODING[encoding], body }],
    CODECS.Snappy,
  );
  const parts = [];
  for await (const batch of scanParquet(file).batches(SMALL)) parts.push(batch.getChild('x').data[0]);
  let row = 0;
  let wrong = 0;
  for (const { values, length } of parts)
    for (let at = 0; at < length; at++, row++)
      wrong += ((values[at >> 3] >> (at & 7)) ^ (mixed[row >> 3] >> (row & 7))) & 1;
  expect({ row, wrong }).toEqual({ row: 8 * LENGTH, wrong: 0 });
});

it('decompresses a Snappy page whole after all, if it copies from far back', async () => {
  const body = Buffer.concat([noise(20_000), Buffer.alloc(600_000), noise(20_000)]);
  const file = oneColumn(int32, LENGTH / 4, [{ count: LENGTH / 4, body, checksum: true }], {
    codec: 1,
    compress: (bytes) => snappy(bytes, Infinity),
  });
  expect((await contentsOf(file)).equals(body)).toBe(true);
});

it.each(Object.entries(CODECS).filter(([, { codec }]) => codec === 5))(
  'reads a large page of %s whole',
  async (_, codec) => {
    const file = oneColumn(int32, LENGTH / 4, [{ count: LENGTH / 4, body: mixed }], codec);
    expect((await contentsOf(file)).equals(mixed)).toBe(true);
  },
);

it.each(STREAMED)('refuses a large page that is cut short or fails its checksum, with %s', async (_, codec) => {
  const stored = codec.compress?.(mixed) ?? mixed;
  for (const page of [{ stored: stored.subarray(0, -9) }, { stored, header: { 4: 1 } }]) {
    const file = oneColumn(int32, LENGTH / 4, [{ count: LENGTH / 4, body: mixed, ...page }], codec);
    await expect(contentsOf(file)).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
  }
});

it.each(['lz4_raw', 'zstd'])("reads DuckDB's pages of doubles, larger than the budget, with %s", async (codec) => {
  const path = join(folder, `${codec}.parquet`);
  const rows = 1_100_000;
  await duck.connection.run(
    `COPY (SELECT i / 4 AS x, i::INT AS id FROM range(${rows}) t(i)) TO '${path}'
     (ROW_GROUP_SIZE ${rows}, PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 1, COMPRESSION ${codec})`,
  );
  const encodings = await duck.connection.runAndReadAll(`SELECT encodings FROM parquet_metadata('${path}')`);
  expect(encodings.getRows().flat()).toEqual(['BYTE_STREAM_SPLIT', 'DELTA_BINARY_PACKED']);
  const matching = scanParquet(path)
    .filter(col('id').gte(300_000))
    .filter(col('x').mul(4).eq(col('id')));
  expect(await matching.agg({ rows: count() }).toArray({ threads: 1, memory: '8MiB' })).toEqual([
    { rows: rows - 300_000 },
  ]);
});

describe('rows far larger than the average', () => {
  const ROWS = 20_000;
  const isLarge = (id) => id >= 7000 && id < 7200;
  const large = Buffer.alloc(30_000, 'large');
  const ids = { pages: [{ count: ROWS, body: bytesOf(Int32Array.from({ length: ROWS }, (_, id) => id)) }] };
  const texts = Array.from({ length: ROWS }, (_, id) =>
    id % 5 === 0 ? null : isLarge(id) ? large : Buffer.of(id & 255),
  );
  const present = texts.filter((text) => text !== null);
  const definitions = texts.map((text) => Number(text !== null));
  const plain = () => Buffer.concat(present.map(prefixed));

  /** Six megabytes in 200 rows must pass under a budget of two, whether the rows are wanted or skipped. */
  async function check(element, pages, matches) {
    const path = onDisk(
      buildParquet({
        schema: [leaf('id', TYPE.INT32), element],
        rowGroups: [{ rows: ROWS, chunks: [ids, { pages, ...CODECS.gzip }] }],
      }),
    );
    for (const period of [1, 3, 6999]) {
      const seen = [];
      for await (const { id, x } of scanParquet(path).filter(col('id').mod(period).eq(0)).rows(SMALL))
        seen.push(matches(x, id) ? id : -1);
      deepStrictEqual(
        seen,
        [...texts.keys()].filter((id) => id % period === 0),
      );
    }
  }

  const isText = (value, id) => (value === null ? texts[id] === null : texts[id].equals(value));

  it.each([
    ['PLAIN', plain],
    ['DELTA_LENGTH_BYTE_ARRAY', () => deltaLengths(present)],
    ['DELTA_BYTE_ARRAY', () => deltaStrings(present)],
  ])('fit a small budget as strings in %s', (encoding, body) =>
    check(leaf('x', TYPE.BYTE_ARRAY, OPTIONAL), [{ encoding: ENCODING[encoding], definitions, body: body() }], isText),
  );

  it('fit it as strings in a struct', () =>
    check(group('x', REQUIRED, [leaf('text', TYPE.BYTE_ARRAY, OPTIONAL)]), [{ definitions, body: plain() }], (x, id) =>
      isText(x.text, id),
    ));

  it('fit it as strings in a list', () =>
    check(
      leaf('x', TYPE.BYTE_ARRAY, REPEATED),
      [{ definitions, repetitions: Array(ROWS).fill(0), body: plain() }],
      (x, id) => isText(x[0] ?? null, id),
    ));

  it('fit it as codes just before the dictionary is given up', () => {
    const [before, after] = [texts.slice(0, 7200), texts.slice(7200)].map((part) =>
      part.filter((text) => text !== null),
    );
    const entries = [...Array.from({ length: 256 }, (_, byte) => Buffer.of(byte)), large];
    const pages = [
      { kind: 'dictionary', count: entries.length, body: strings(...entries) },
      {
        encoding: 8,
        definitions: definitions.slice(0, 7200),
        body: codes(
          before.map((text) => (text === large ? 256 : text[0])),
          9,
        ),
      },
      { definitions: definitions.slice(7200), body: Buffer.concat(after.map(prefixed)) },
    ];
    return check(leaf('x', TYPE.BYTE_ARRAY, OPTIONAL), pages, isText);
  });

  it('fit it as long lists', () => {
    const lengthOf = (id) => (isLarge(id) ? 2500 : 1);
    const [repetitions, values] = [[], []];
    for (const id of texts.keys())
      for (let item = 0; item < lengthOf(id); item++) {
        repetitions.push(Math.min(item, 1));
        values.push(id);
      }
    const page = { repetitions, definitions: values.map(() => 1), body: bytesOf(Int32Array.from(values)) };
    return check(
      leaf('x', TYPE.INT32, REPEATED),
      [page],
      (x, id) => x.length === lengthOf(id) && x.every((item) => item === id),
    );
  });
});
