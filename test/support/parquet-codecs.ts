// Simple compressors for the builder, which share no code with the library.
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { int32s, varint } from './parquet-builder.js';

/** Greedy matching: each literal, then the copy that follows it. The last has no copy. */
function* sequences(bytes, reach) {
  const seen = new Int32Array(bytes.length > 4096 ? 1 << 16 : 256).fill(-1);
  let start = 0;
  for (let at = 0; at < bytes.length - 12; ) {
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    const slot = (Math.imul(word, 0x9e3779b1) >>> 16) & (seen.length - 1);
    const from = seen[slot];
    seen[slot] = at;
    let length = 0;
    if (from >= 0 && at - from <= reach)
      while (at + length < bytes.length - 5 && bytes[from + length] === bytes[at + length]) length++;
    if (length < 4) at++;
    else {
      yield { start, end: at, distance: at - from, length };
      start = at += length;
    }
  }
  yield { start, end: bytes.length, distance: 0, length: 0 };
}

function output(input) {
  const bytes = Buffer.allocUnsafe(2 * input.length + 32);
  let size = 0;
  return {
    put(value, width = 1) {
      size = bytes.writeUIntLE(value, size, width);
    },
    literal(start, end) {
      for (let at = start; at < end; at++) bytes[size++] = input[at];
    },
    finish: () => bytes.subarray(0, size),
  };
}

export function snappy(bytes, reach = 65_535) {
  const { put, literal, finish } = output(bytes);
  for (const { start, end, distance, length } of sequences(bytes, reach)) {
    const size = end - start - 1;
    const width = Math.ceil((32 - Math.clz32(size)) / 8);
    if (size >= 0) put(size < 60 ? size << 2 : (59 + width) << 2);
    if (size >= 60) put(size, width);
    literal(start, end);
    for (let left = length; left > 0; left -= 64) {
      const part = Math.min(left, 64);
      if (part >= 4 && part < 12 && distance < 2048)
        put(1 | ((part - 4) << 2) | ((distance >> 8) << 5) | ((distance & 255) << 8), 2);
      else {
        put(((part - 1) << 2) | (distance > 65_535 ? 3 : 2));
        put(distance, distance > 65_535 ? 4 : 2);
      }
    }
  }
  return Buffer.concat([varint(bytes.length), finish()]);
}

export function lz4(bytes) {
  const { put, literal, finish } = output(bytes);
  const extend = (length) => {
    for (let left = length - 15; left >= 0; left -= 255) put(Math.min(left, 255));
  };
  for (const { start, end, distance, length } of sequences(bytes, 65_535)) {
    put((Math.min(end - start, 15) << 4) | Math.max(0, Math.min(length - 4, 15)));
    extend(end - start);
    literal(start, end);
    if (length > 0) put(distance, 2);
    extend(length - 4);
  }
  return finish();
}

const cut = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) || 1 }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
const thirds = (bytes) => cut(bytes, Math.min(65_536, Math.ceil(bytes.length / 3) || 1));
const bigEndian = (value) => int32s(value).reverse();

function hadoopLz4(bytes) {
  const blocks = thirds(bytes).map((part) => [part.length, lz4(part)]);
  return Buffer.concat(blocks.flatMap(([size, block]) => [bigEndian(size), bigEndian(block.length), block]));
}

/** Its second block is stored as it is. */
function lz4Frame(bytes) {
  const blocks = thirds(bytes).flatMap((part, index) => {
    const block = index === 1 ? part : lz4(part);
    return [int32s(block.length | (index === 1 ? 2 ** 31 : 0)), block];
  });
  return Buffer.concat([Buffer.from('04224d18604082', 'hex'), ...blocks, int32s(0)]);
}

/** A frame of stored blocks, with a window of 128 KiB. Files from DuckDB have the compressed kind. */
export function zstdFrame(bytes, window = 0x38) {
  const blocks = cut(bytes, 100_000).flatMap((part, index, all) => [
    int32s((part.length << 3) | Number(index === all.length - 1)).subarray(0, 3),
    part,
  ]);
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, window]), ...blocks]);
}

const gzip = (bytes) => gzipSync(bytes, { level: 1 });

/** What a chunk takes to be compressed each way. */
export const CODECS = {
  none: { codec: 0 },
  Snappy: { codec: 1, compress: (bytes) => snappy(bytes) },
  gzip: { codec: 2, compress: gzip },
  'gzip in several members': { codec: 2, compress: (bytes) => Buffer.concat(thirds(bytes).map(gzip)) },
  Brotli: {
    codec: 4,
    compress: (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } }),
  },
  "Hadoop's LZ4": { codec: 5, compress: hadoopLz4 },
  'LZ4 as a frame': { codec: 5, compress: lz4Frame },
  'LZ4 as a bare block': { codec: 5, compress: lz4 },
  zstd: { codec: 6, compress: (bytes) => zstdFrame(bytes) },
  'zstd in several frames': {
    codec: 6,
    compress: (bytes) => Buffer.concat(thirds(bytes).map((part) => zstdFrame(part))),
  },
  LZ4_RAW: { codec: 7, compress: lz4 },
};
