import { describe, expect, it } from 'vitest';
import { scanParquet } from '../../../src/index.js';
import { int32s, leaf, oneColumn, TYPE } from '../../support/parquet-builder.js';
import { lz4 } from '../../support/parquet-codecs.js';
import { expectFailure, valuesOf } from '../parquet/reading.js';

// Parquet and Arrow IPC share their decoders. The frames and checksums here are from the lz4 and zstd commands.
const [LZ4, ZSTD] = [5, 6];
const hex = (text) => Buffer.from(text, 'hex');
const fileOf = (codec, values, stored) =>
  oneColumn(leaf('x', TYPE.INT32), values.length, [{ count: values.length, body: bytesOf(values), stored }], { codec });
const bytesOf = (values) => Buffer.from(Int32Array.from(values).buffer);
const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);

describe('a frame with a flipped bit', () => {
  const values = Array.from({ length: 30 }, (_, index) => 1000 * (index % 7));
  const block = '28000000f00b00000000e8030000d0070000b80b0000a00f00008813000070171a000f1c00425000e8030000';

  it.each([
    ['LZ4 with a size and every checksum', `04224d187c40780000000000000014${block}3caa7947000000002e9637fe`],
    ['LZ4 with checksums of blocks', `04224d187040ad${block}3caa794700000000`],
    ['LZ4 with a checksum of its content', `04224d186440a7${block}000000002e9637fe`],
    ['zstd', '28b52ffd2478250100d800000000e8030000d0070000b80b0000a00f0000881300007017000200f573c02d1803196d271e'],
  ])('never gives other values: %s', async (name, text) => {
    const [codec, frame] = [name === 'zstd' ? ZSTD : LZ4, hex(text)];
    expect(await valuesOf(fileOf(codec, values, frame))).toEqual(values);
    for (const at of frame.keys()) {
      const outcome = await scanParquet(fileOf(codec, values, flipped(frame, at)))
        .toArray({ threads: 1 })
        .then((rows) => rows.map(({ x }) => x).join() === values.join() || 'other values')
        .catch(({ code }) => code === 'CORRUPT_DATA' || code);
      expect({ at, outcome }).toEqual({ at, outcome: true });
    }
  });

  it("is refused if that is in LZ4's header", async () => {
    const file = fileOf(LZ4, values, hex(`04224d186450a7${block}000000002e9637fe`));
    await expectFailure(scanParquet(file), 'CORRUPT_DATA', /column "x": LZ4 data does not match its checksum/);
  });
});

describe.each([
  [3, '69e224ef', 'b7c47c39'],
  [11, 'f0754a99', '5b3f0ece'],
  [200_003, '1c6696da', 'e2be2006'],
])('the checksum of %d values in blocks of uneven sizes', (count, zstdChecksum, lz4Checksum) => {
  const values = Array.from({ length: count }, (_, index) => index);
  const content = bytesOf(values);
  const parts = [content.subarray(0, 5)];
  for (let at = 5; at < content.length; at += 50_001) parts.push(content.subarray(at, at + 50_001));
  const zstdBlock = (part, at) => [int32s((part.length << 3) | Number(at === parts.length - 1)).subarray(0, 3), part];
  const lz4Block = (part) => [int32s(lz4(part).length), lz4(part)];

  it.each([
    ['zstd', ZSTD, () => [hex('28b52ffd0438'), ...parts.flatMap(zstdBlock), hex(zstdChecksum)]],
    ['LZ4', LZ4, () => [hex('04224d186440a7'), ...parts.flatMap(lz4Block), int32s(0), hex(lz4Checksum)]],
  ])('is verified for %s, whether the page is whole or in pieces', async (_, codec, pieces) => {
    const frame = Buffer.concat(pieces());
    const total = (stored, memory) =>
      scanParquet(fileOf(codec, values, stored))
        .agg((c) => ({ sum: c.x.sum() }))
        .toArray({ threads: 1, memory });
    for (const memory of codec === ZSTD ? ['2MiB', '64MiB'] : ['64MiB']) {
      expect(await total(frame, memory)).toEqual([{ sum: (count * (count - 1)) / 2 }]);
      await expect(total(flipped(frame, frame.length - 10), memory)).rejects.toMatchObject({ code: 'CORRUPT_DATA' });
    }
  });
});
