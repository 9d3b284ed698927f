import { expect, it } from 'vitest';
import { ThriftReader } from '../../../../src/io/parquet/metadata/thrift.js';
import { Wire } from '../../../../src/kernels/codes.js';
import { testArena } from '../../../support/arena.js';
import { thrift } from '../../../support/parquet-builder.js';
import { seeded } from '../random-files.js';

const arena = testArena();
const STRUCT = thrift({
  1: 7,
  2: [{ 1: 'text', 4: [true, false] }, { 3: 2n ** 60n }],
  5: { 1: Int8Array.of(3), 2: true },
  9: ['a', ''],
});

function endByReader(bytes: Buffer): number | undefined {
  const reader = new ThriftReader(bytes);
  try {
    reader.struct();
    return reader.position;
  } catch {
    return undefined;
  }
}

function endByKernel(bytes: Buffer): number | undefined {
  const address = arena.copyOf(bytes);
  const end = arena.kernels.endOfThrift(address, address + bytes.length, Wire.Struct, 16);
  return end === 0 ? undefined : end - address;
}

it('passes over a whole struct, and refuses one that is cut short', () => {
  expect(endByKernel(STRUCT)).toBe(STRUCT.length);
  for (let length = 1; length < STRUCT.length; length++)
    expect(endByKernel(STRUCT.subarray(0, length))).toBeUndefined();
});

it('passes over a damaged struct only as the reader would', () => {
  const random = seeded(1);
  const ends = Array.from({ length: 2000 }, () => {
    const bytes = Buffer.from(STRUCT);
    bytes[random.below(bytes.length)] = random.below(256);
    return { kernel: endByKernel(bytes), reader: endByReader(bytes) };
  }).filter(({ kernel }) => kernel !== undefined);
  expect(ends.length).toBeGreaterThan(100);
  expect(ends.filter(({ kernel, reader }) => kernel !== reader)).toEqual([]);
});
