import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, describe, expect, it } from 'vitest';
import { encryptParquet } from '../../../../bench/encryption/encrypt-parquet.js';
import { col, SpillwayError, scanParquet } from '../../../../src/index.js';
import { DECODERS } from '../../../../src/pipeline/transforms/decoders.js';
import { bytesOf, failure } from '../../../support/output.js';
import { buildParquet, int32s, leaf, OPTIONAL, oneColumn, TYPE, thrift } from '../../../support/parquet-builder.js';
import { CODECS } from '../../../support/parquet-codecs.js';
import { ENCODING, splitStreams } from '../../../support/parquet-encodings.js';
import { SETTINGS, tuned } from '../../../support/settings.js';
import { backends } from '../../../support/stores.js';
import { temporaryFolder } from '../../../support/temporary-folder.js';
import { randomFile, randomShape, seeded } from '../random-files.js';
import { rowsOf, statsOf } from '../reading.js';
import { encrypted, footerKey, KEYS, keyFor, plainFile, ROWS } from './files.js';

const folder = temporaryFolder();
const ONE = { threads: 1 };
const scan = (file, more = {}) => scanParquet(file, { decryption: { ...KEYS, ...more } });
const MODES = [{}, { ctr: true }, { plainFooter: true }, { ctr: true, plainFooter: true }];

it('reads the same rows under every setting', async () => expect(await rowsOf(scan(encrypted()))).toEqual(ROWS));

it.each(MODES.slice(1))('reads %o with each kind of AAD prefix', async (mode) => {
  const aadPrefix = 'sales, part 1';
  for (const [written, given] of [
    [{}, {}],
    [{ aadPrefix }, {}],
    [{ aadPrefix }, { aadPrefix }],
    [{ aadPrefix, omitsPrefix: true }, { aadPrefix: new TextEncoder().encode(aadPrefix) }],
  ])
    expect(await scan(encrypted({ ...mode, ...written }), given).toArray(ONE)).toEqual(ROWS);
});

it('reads random nested columns, codecs and versions of pages, with their levels inside or outside the module', async () => {
  for (let seed = 0; seed < 8; seed++) {
    const random = seeded(seed);
    const plain = buildParquet(randomFile(random, randomShape(random, 'x', seed % 3), 30).plan);
    const file = encryptParquet(plain, { footerKey, ctr: seed % 4 > 1, plainLevels: seed % 2 === 0 });
    expect(await scan(file).toArray(ONE)).toEqual(await scanParquet(plain).toArray(ONE));
  }
});

describe.each(backends)('from $name', (store) => {
  afterAll(() => store.close());

  it('reads all rows, and some pages, on workers', async () => {
    // The padding keeps the pages out of the bytes that come with the footer.
    const file = encrypted();
    const footer = file.length - 8 - file.readUInt32LE(file.length - 8);
    await store.put(
      'a.parquet',
      Buffer.concat([file.subarray(0, footer), Buffer.alloc(2 ** 17), file.subarray(footer)]),
    );
    const rows = scanParquet(store.location('a.parquet'), {
      ...store.options,
      read: { smallFile: 0 },
      decryption: { keyFor },
    });
    expect(await rows.toArray(SETTINGS['workers only'])).toEqual(ROWS);
    expect(await rows.filter(col('id').eq(75)).toArray(SETTINGS['workers only'])).toEqual([ROWS[75]]);
  });
});

it('reads a stream', async () => {
  expect(await DECODERS.parquet(Readable.from([encrypted()]), { decryption: KEYS }).toArray(ONE)).toEqual(ROWS);
});

it('can be kept from spilling decrypted rows', async () => {
  const options = { ...SETTINGS['spilling everything'], spill: { maxBytes: 0 } };
  await expect(scan(encrypted()).sort('text').toArray(options)).rejects.toEqual(failure('SPILL_FULL', /maxBytes/));
});

describe('skipping', () => {
  it.each([MODES[0], MODES[3]])('goes by statistics, the page index and dictionaries in %o', async (mode) => {
    const rows = scan(encrypted(mode));
    const lookup = await statsOf(rows.filter(col('id').eq(75)), ONE);
    const plain = await statsOf(scanParquet(plainFile()).filter(col('id').eq(75)), ONE);
    expect(lookup).toMatchObject({ result: [ROWS[75]], rowGroupsSkipped: 2, pagesSkipped: plain.pagesSkipped });
    expect(lookup.pagesSkipped).toBeGreaterThan(10);
    for (const absent of ['zebra', 'word 3'])
      expect(await statsOf(rows.filter(col('text').eq(absent)), ONE)).toMatchObject({
        result: [],
        rowGroupsSkipped: 3,
      });
  });

  it('goes by bloom filters', async () => {
    const spread = scanParquet(plainFile()).select({ id: col('id').mul(2) });
    const rows = scan(encrypted({}, await bytesOf(spread, 'writeParquet', { ...ONE, bloomFilters: ['id'] })));
    expect(await statsOf(rows.filter(col('id').eq(101)), ONE)).toMatchObject({ result: [], rowGroupsSkipped: 1 });
    expect(await rows.filter(col('id').eq(100)).count(ONE)).toBe(1);
  });

  it('goes by a bloom filter whose length is not in the footer', async () => {
    const header = thrift({ 1: 64, 2: { 1: {} }, 3: { 1: {} }, 4: { 1: {} } });
    const bloomFilter = () => ({ bytes: Buffer.concat([header, Buffer.alloc(64)]) });
    const file = encrypted({}, plainFile({ columns: { id: { kind: 'required', pageRows: 40, bloomFilter } } }));
    // No bit is set, so only the filter can have ruled this row out.
    expect(await scan(file).filter(col('id').eq(75)).count(ONE)).toBe(0);
  });

  it.each([true, false])('counts the pages before each part of a row group (page index: %s)', async (pageIndex) => {
    const rows = scan(encrypted({}, plainFile({ groupRows: 120, pageIndex }))).select('id', 'text');
    const settings = tuned({ threads: 3 }, { batchRows: 7, forceWorkers: true });
    const expected = ROWS.map(({ id, text }) => ({ id, text }));
    expect(await rows.toArray(settings)).toEqual(expected);
    expect(await rows.filter(col('id').gte(45)).toArray(settings)).toEqual(expected.slice(45));
  });
});

describe('a page that is larger than the budget', () => {
  const SMALL = { threads: 1, memory: '2MiB' };
  const count = 600_001;
  const body = randomBytes(4 * count);
  const values = new Int32Array(body.buffer, body.byteOffset, count);
  const total = BigInt(values.reduce((sum, value) => sum + value, 0));
  const fileOf = (page, chunk) => oneColumn(leaf('x', TYPE.INT32), count, [{ count, body, ...page }], chunk);
  // One run of definition levels, which are all 1.
  const levels = Buffer.from([0xc2, 0x9f, 0x49, 1]);
  const version2 = oneColumn(leaf('x', TYPE.INT32, OPTIONAL), count, [
    {
      count,
      body: Buffer.concat([levels, body]),
      header: { 1: 3, 5: undefined, 8: { 1: count, 2: 0, 3: count, 4: 0, 5: 4, 6: 0 } },
    },
  ]);
  function onDisk(file) {
    writeFileSync(join(folder, 'large.parquet'), file);
    return scan(join(folder, 'large.parquet'));
  }

  it.each([
    ['GCM', () => fileOf({ checksum: true }), {}],
    ['CTR and zstd', () => fileOf({ checksum: true }, CODECS.zstd), { ctr: true }],
    ['split streams', () => fileOf({ body: splitStreams(body, 4), encoding: ENCODING.BYTE_STREAM_SPLIT }), {}],
    ['levels inside the module', () => version2, {}],
    ['levels outside the module', () => version2, { plainLevels: true }],
  ])('is read in pieces: %s', async (_, plain, mode) => {
    const rows = onDisk(encrypted(mode, plain())).agg({ total: col('x').sum().cast('int64') });
    expect(await rows.toArray(SMALL)).toEqual([{ total }]);
  });

  it('gives no row if a byte near its end was changed', async () => {
    const file = encrypted({}, fileOf());
    file[body.length] ^= 1;
    await expect(onDisk(file).limit(1).toArray(SMALL)).rejects.toEqual(
      failure('CORRUPT_DATA', /page fails authentication/),
    );
  });

  it('notices bytes that change after its tag was checked', async () => {
    const file = encrypted({}, fileOf());
    async function change() {
      for await (const _ of scan(file).batches(SMALL)) file.fill(0, 2_000_000, 2_000_100);
    }
    await expect(change()).rejects.toEqual(failure('CORRUPT_DATA', /page fails authentication/));
  });
});

describe('changed bytes', () => {
  it.each([{}, { plainFooter: true }])('give an error or the right rows in %o', async (mode) => {
    const file = encrypted({ ...mode, columnKeys: KEYS.columnKeys, aadPrefix: 'sales' });
    const random = seeded(1);
    const outcomes = new Set();
    for (let round = 0; round < 30; round++) {
      const copy = Buffer.from(file);
      copy[random.below(copy.length)] ^= 1 << random.below(8);
      const first = round % 2 === 0 ? 0 : 75;
      const outcome = await scan(copy)
        .filter(col('id').gte(first))
        .toArray(ONE)
        .catch((error) => error);
      if (!(outcome instanceof SpillwayError)) expect(outcome).toEqual(ROWS.slice(first));
      outcomes.add(outcome.code ?? 'rows');
    }
    expect([...outcomes].sort()).toEqual(['ACCESS_DENIED', 'CORRUPT_DATA', 'rows']);
  });

  const pages = [1, 2].map((value) => ({ count: 1, body: int32s(value), checksum: value === 1 }));
  const twoPages = (mode, of = pages) => encrypted(mode, oneColumn(leaf('x', TYPE.INT32), 2, of));
  /** Where the module that starts at `start` ends. */
  const after = (file, start) => start + 4 + file.readUInt32LE(start);

  it('are noticed in pages that were swapped', async () => {
    const file = twoPages(
      {},
      pages.map((page) => ({ ...page, checksum: false })),
    );
    const second = after(file, after(file, 4));
    Buffer.concat([file.subarray(second, 2 * second - 4), file.subarray(4, second)]).copy(file, 4);
    await expect(scan(file).toArray(ONE)).rejects.toEqual(failure('CORRUPT_DATA', /column "x": a page header fails/));
  });

  it('are noticed in a CTR page that has a checksum', async () => {
    const file = twoPages({ ctr: true });
    file[after(file, 4) + 16] ^= 1;
    await expect(scan(file).toArray(ONE)).rejects.toEqual(failure('CORRUPT_DATA', /checksum/));
  });

  it('are noticed if they make GCM pass for CTR', async () => {
    const file = twoPages({});
    // The id of the algorithm's union follows two field headers and the id of the field around it.
    file[file.length - 8 - file.readUInt32LE(file.length - 8) + 3] = 4;
    await expect(scan(file).toArray(ONE)).rejects.toEqual(failure('CORRUPT_DATA', /a page fails authentication/));
  });
});
