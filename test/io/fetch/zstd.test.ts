import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import zlib from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { col, count, MemoryBudget, scanCsv, scanLines, scanNdjson } from '../../../src/index.js';
import { query } from '../../oracle/duckdb.js';
import { zstdFrame } from '../../support/parquet-codecs.js';
import { backends } from '../../support/stores.js';
import { temporaryFolder } from '../../support/temporary-folder.js';
import { expectFailure, inChunks } from '../../support/text-files.js';

const ROWS = 60_000;
const path = join(temporaryFolder(), 'rows.csv.zst');
await query(`copy (select range as id, md5((range % 9000)::varchar) || 'x' as note from range(${ROWS})) to '${path}'`);
const LARGE = readFileSync(path);
const TOTALS = [{ rows: ROWS, sum: (ROWS * (ROWS - 1)) / 2, notes: 9000 }];
const totals = (input, options = {}) =>
  scanCsv(input, { sampleSize: 1, ...options }).agg({
    rows: count(),
    sum: col('id').sum(),
    notes: col('note').countDistinct(),
  });

const hex = (text: string): Buffer => Buffer.from(text, 'hex');
/** From `zstd -19`, with a checksum. */
const SMALL = hex(
  '28b52ffd04688d040002c91613b0a903742124a19200279b249976f2c54ed49d5567cd368ff82bade58dbc54748bfc551d9d9c84ab70' +
    'e1d65fb0ab3999769579e4a24bbdd5da1fefb4c95691c93f753e3f3a663d3e0fba531f024a311c0b02348912f03001610427a81144ac' +
    'bd7f0620c3097a105e13f00361292071b7bf7dd18bbf5d21992350673ede2dfbada9f496630c33d7349ee5c2bd1a7db2b237',
);
const SMALL_ROWS = Array.from({ length: 40 }, (_, at) => ({ id: (at + 1) ** 2, v: `row number ${(at + 1) % 7}` }));
const frame = (text: string, window?: number): Buffer => zstdFrame(Buffer.from(text), window);
const windowOf = (log: number): number => (log - 10) << 3;

function skippable(length: number, kind = 0): Buffer {
  const bytes = Buffer.alloc(8 + length, 'x');
  bytes.writeUInt32LE(0x184d2a50 + kind);
  bytes.writeUInt32LE(length, 4);
  return bytes;
}

function block(type: number, size: number, content: string, isLast = false): Buffer {
  const header = Buffer.alloc(3);
  header.writeUIntLE((size << 3) | (type << 1) | Number(isLast), 0, 3);
  return Buffer.concat([header, Buffer.from(content)]);
}
const raw = (text: string, isLast = false): Buffer => block(0, text.length, text, isLast);
const header = (log: number): Buffer => Buffer.concat([hex('28b52ffd00'), Buffer.of(windowOf(log))]);

/** A column of `rows` values, each 128 KiB of one letter, in ten bytes or so. */
function repeats(rows: number, log: number): Buffer {
  const row = Buffer.concat([block(1, 2 ** 17, 'x'), raw('\n')]);
  return Buffer.concat([header(log), raw('text\n'), ...Array(rows).fill(row), raw('', true)]);
}

describe.each(backends)('zstd from $name', (backend) => {
  beforeAll(() => backend.put('rows', LARGE));
  afterAll(() => backend.close());

  it('is recognised by its content', async () =>
    expect(await totals(backend.location('rows'), backend.options).toArray()).toEqual(TOTALS));
});

it('is read from a stream, however often its schema is asked for', async () => {
  const pipeline = totals(inChunks(LARGE, 5000));
  await pipeline.schema();
  await pipeline.explain();
  expect(await pipeline.toArray()).toEqual(TOTALS);
});

it.each([1, 7, 2 ** 20])('may have several frames, empty and skippable ones too, in chunks of %i', async (size) => {
  const parts = [skippable(4), SMALL, frame(''), skippable(0, 15), frame('0,la'), frame('st\n'), skippable(30)];
  expect(await scanCsv(inChunks(Buffer.concat(parts), size)).toArray()).toEqual([...SMALL_ROWS, { id: 0, v: 'last' }]);
});

it('is read as lines too', async () =>
  expect(await scanLines(frame('a\nb')).toArray()).toEqual([{ line: 'a' }, { line: 'b' }]));

it('goes on after a large frame, and past a skippable frame that is larger than the budget', async () => {
  expect(await scanCsv(Buffer.concat([LARGE, frame('-1,x\n')])).count()).toBe(ROWS + 1);
  const bytes = Buffer.concat([frame('{"a":1}\n'), skippable(3 * 2 ** 20), frame('{"a":2}\n')]);
  expect(await scanNdjson(bytes).toArray({ memory: '2MiB' })).toEqual([{ a: 1 }, { a: 2 }]);
});

it('gives the rows of a live stream before their frame ends', async () => {
  const stream = new PassThrough();
  stream.write(Buffer.concat([header(17), raw('{"a":1,"b":"first"}\n')]));
  const seen: unknown[] = [];
  for await (const { a } of scanNdjson(stream, { sampleSize: 1 }).rows()) {
    if (seen.push(a) === 2) break;
    stream.write(raw('{"a":2}\n'));
  }
  expect(seen).toEqual([1, 2]);
  expect(stream.destroyed).toBe(true);
});

it("passes a stream's own error through, even a RangeError", async () => {
  const error = new RangeError('mine');
  async function* failing() {
    yield LARGE.subarray(0, LARGE.length / 2);
    throw error;
  }
  await expect(totals(failing()).toArray()).rejects.toBe(error);
});

describe('damage', () => {
  const DAMAGED = /is zstd that is damaged or cut short/;

  it('is reported wherever the file is cut', async () => {
    for (let length = 2; length < SMALL.length; length++)
      await expectFailure(scanCsv(SMALL.subarray(0, length)).toArray(), 'CORRUPT_DATA', DAMAGED);
    writeFileSync(`${path}.cut`, LARGE.subarray(0, -1));
    await expectFailure(totals(`${path}.cut`).toArray(), 'CORRUPT_DATA', /rows\.csv\.zst\.cut" is zstd .* cut short/);
  });

  it('never gives other rows when there is a checksum', async () => {
    for (let at = 4; at < SMALL.length; at++) {
      const bytes = Buffer.from(SMALL);
      bytes[at] ^= 1 << (at % 8);
      const outcome = await scanCsv(bytes)
        .toArray()
        .catch((error) => error);
      if (Array.isArray(outcome)) expect(outcome).toEqual(SMALL_ROWS);
      else expect(outcome.message).toMatch(/is zstd /);
    }
  });

  it.each([
    ['text after a frame', Buffer.concat([SMALL, Buffer.from('more')])],
    ['a skippable frame that is cut short', Buffer.concat([SMALL, skippable(9).subarray(0, -1)])],
    ['a frame that is shorter than it claims', Buffer.concat([hex('28b52ffd2009'), raw('a\n1\n', true)])],
    ['a block of two mebibytes', Buffer.concat([header(21), block(1, 2 ** 21 - 1, 'x', true)])],
    ['a block of no known type', Buffer.concat([header(17), block(3, 1, 'x', true)])],
  ])('is reported for %s', (_, bytes) => expectFailure(scanCsv(bytes).toArray(), 'CORRUPT_DATA', DAMAGED));

  it('is not blamed for a missing dictionary', () =>
    expectFailure(scanCsv(Buffer.concat([hex('28b52ffd210704'), raw('a\n1\n', true)])).count(), 'UNSUPPORTED', /dict/));
});

describe('memory', () => {
  it('stays within the budget however far the file expands, and counts the window', async () => {
    const memory = new MemoryBudget('8MiB');
    expect(await scanCsv(repeats(300, 21), { sampleSize: 1 }).count({ memory })).toBe(300);
    expect(memory.peak).toBeGreaterThan(2 ** 21);
    expect(memory.used).toBe(0);
  });

  it.each([
    ['a file', (bytes) => bytes],
    ['a stream', (bytes) => inChunks(bytes, 100)],
  ])('is refused for a window too large, with a size that works for %s', async (_, input) => {
    const read = (memory) => scanCsv(input(repeats(70, 23)), { sampleSize: 1 }).count({ memory });
    const { code, message } = await read('12MiB').catch((error) => error);
    expect([code, message]).toEqual(['OUT_OF_MEMORY', expect.stringMatching(/zstd with a window of 8 MiB/)]);
    expect(await read(/memory: '(\w+)'/.exec(message)![1])).toBe(70);
  });

  it('is not taken for a window that a short frame cannot fill', async () =>
    expect(await scanCsv(frame('a\n1\n', windowOf(31))).toArray({ memory: '1MiB' })).toEqual([{ a: 1 }]));

  it("has a limit that depends on Node's version", async () => {
    const read = (log: number) => scanCsv(inChunks(repeats(2, log), 10)).count({ memory: '1GiB' });
    await expectFailure(read(31), 'UNSUPPORTED', /window of 2 GiB, and the limit is 1 GiB/);
    if ('zstdCompressSync' in zlib) expect(await read(28)).toBe(2);
    else await expectFailure(read(26), 'UNSUPPORTED', /window of 64 MiB\. Use Node 22\.15/);
  });
});
