// The builder's encodings beyond PLAIN and the hybrid.
import { varint, zigzag } from './parquet-builder.js';

export const ENCODING = {
  PLAIN: 0,
  RLE: 3,
  BIT_PACKED: 4,
  DELTA_BINARY_PACKED: 5,
  DELTA_LENGTH_BYTE_ARRAY: 6,
  DELTA_BYTE_ARRAY: 7,
  RLE_DICTIONARY: 8,
  BYTE_STREAM_SPLIT: 9,
};

function packWide(values, width, count) {
  let packed = 0n;
  for (const value of values.toReversed()) packed = (packed << BigInt(width)) | value;
  return Buffer.from(packed.toString(16).padStart((count * width) / 4, '0'), 'hex').reverse();
}

/** DELTA_BINARY_PACKED. Arithmetic wraps at `bits`, and miniblocks that are not needed have a width that means nothing. */
export function deltas(values, bits = 32, blockSize = 128, miniblocks = 4) {
  const size = blockSize / miniblocks;
  const steps = values.slice(1).map((value, index) => BigInt.asIntN(bits, BigInt(value) - BigInt(values[index])));
  const parts = [varint(blockSize), varint(miniblocks), varint(values.length), zigzag(values[0] ?? 0)];
  for (let at = 0; at < steps.length; at += blockSize) {
    const block = steps.slice(at, at + blockSize);
    const least = block.toSorted((a, b) => Number(a - b))[0];
    const widths = Buffer.alloc(miniblocks, 0xee);
    parts.push(zigzag(least), widths);
    for (let index = 0; index * size < block.length; index++) {
      const rests = block.slice(index * size, (index + 1) * size).map((step) => step - least);
      const all = rests.reduce((a, b) => a | b);
      widths[index] = all === 0n ? 0 : all.toString(2).length;
      parts.push(packWide(rests, widths[index], size));
    }
  }
  return Buffer.concat(parts);
}

export const deltaLengths = (values) => Buffer.concat([deltas(values.map(({ length }) => length)), ...values]);

/** DELTA_BYTE_ARRAY. Old writers took the first prefix from the value `before` the page. */
export function deltaStrings(values, before = Buffer.alloc(0)) {
  const prefixes = values.map((value, index) => {
    const last = values[index - 1] ?? before;
    let shared = value.equals(last) ? value.length : 0;
    while (shared < value.length && value[shared] === last[shared]) shared++;
    return shared;
  });
  return Buffer.concat([deltas(prefixes), deltaLengths(values.map((value, index) => value.subarray(prefixes[index])))]);
}

/** BYTE_STREAM_SPLIT, from PLAIN values. */
export function splitStreams(plain, width) {
  const count = plain.length / width;
  const split = Buffer.alloc(plain.length);
  for (let row = 0; row < count; row++)
    for (let byte = 0; byte < width; byte++) split[byte * count + row] = plain[row * width + byte];
  return split;
}
