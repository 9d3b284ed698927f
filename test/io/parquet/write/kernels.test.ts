import { afterEach, expect, it } from 'vitest';
import { Codec } from '../../../../src/io/parquet/format.js';
import { compress } from '../../../../src/io/parquet/write/compress.js';
import { testArena } from '../../../support/arena.js';
import { seeded } from '../random-files.js';

const arena = testArena();
const { heap, kernels } = arena;
afterEach(() => arena.free());

function reader(bytes: Buffer) {
  let at = 0;
  const take = (length: number): Buffer => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  const varint = (): number => {
    const [byte] = take(1);
    return byte < 128 ? byte : byte - 128 + 128 * varint();
  };
  return { take, varint, isDone: () => at === bytes.length };
}

function unsnappy(bytes: Buffer): Buffer {
  const { take, varint, isDone } = reader(bytes);
  const out = Buffer.alloc(varint());
  for (let made = 0; made < out.length; ) {
    const [tag] = take(1);
    const [kind, upper] = [tag & 3, tag >> 2];
    if (kind === 0) {
      made += take(1 + (upper < 60 ? upper : take(upper - 59).readUIntLE(0, upper - 59))).copy(out, made);
      continue;
    }
    const distance = kind === 1 ? ((tag >> 5) << 8) | take(1)[0] : take(2).readUInt16LE();
    const end = made + (kind === 1 ? 4 + (upper & 7) : 1 + upper);
    if (distance === 0 || distance > made || end > out.length) throw new RangeError('A copy is out of bounds.');
    for (; made < end; made++) out[made] = out[made - distance];
  }
  expect(isDone()).toBe(true);
  return out;
}

function unhybrid(bytes: Buffer, width: number, count: number): number[] {
  const { take, varint, isDone } = reader(bytes);
  const littleEndian = (some: Buffer): bigint => BigInt(`0x${Buffer.from(some).reverse().toString('hex')}`);
  const values = [];
  while (values.length < count) {
    const header = varint();
    if (header % 2 === 0) values.push(...Array(header / 2).fill(Number(littleEndian(take(Math.ceil(width / 8))))));
    for (let groups = header % 2 && header >> 1; groups > 0; groups--) {
      const bits = littleEndian(take(width));
      for (let index = 0; index < 8; index++) values.push(Number(BigInt.asUintN(width, bits >> BigInt(index * width))));
    }
  }
  expect([isDone(), values.slice(count).some(Boolean)]).toEqual([true, false]);
  return values.slice(0, count);
}

it('compresses to Snappy any mix of noise and repeats, of any length', () => {
  const { below, bytes, pick } = seeded(1);
  for (const length of [0, 1, 15, 16, 17, 18, 61, 257, 65_535, 65_536, 65_537, 65_560, 200_000]) {
    for (const longest of [3, 70, 5000, 140_000]) {
      const input = Buffer.alloc(length);
      for (let at = 0; at < length; ) {
        const [run, distance] = [1 + below(longest), 1 + below(pick([3, 2100, 70_000]))];
        if (distance > at || below(3) === 0) at += bytes(Math.min(run, length - at)).copy(input, at);
        else for (const end = Math.min(length, at + run); at < end; at++) input[at] = input[at - distance];
      }
      const stored = compress(arena, Codec.SNAPPY, { address: arena.copyOf(input), length });
      expect(stored.length).toBeLessThanOrEqual(32 + length + length / 6);
      expect(unsnappy(heap.read(stored.address, stored.length)).equals(input)).toBe(true);
    }
  }
  const zeros = { address: arena.filled(100_000, 0), length: 100_000 };
  expect(compress(arena, Codec.SNAPPY, zeros).length).toBeLessThan(5200);
});

it('encodes runs and packed groups of every width', () => {
  const { below, int32 } = seeded(2);
  for (let width = 1; width <= 32; width++) {
    for (const [count, longest] of [
      [1, 1],
      [7, 9],
      [8, 9],
      [33, 40],
      [600, 1],
      [600, 50],
    ]) {
      const values: number[] = [];
      while (values.length < count) values.push(...Array(1 + below(longest)).fill(int32() >>> (32 - width)));
      const source = arena.copyOf(new Uint8Array(Uint32Array.from(values).buffer));
      const most = Math.ceil(count / 8) * (width + 1);
      const target = arena.allocate(most);
      const length = kernels.writeHybrid(target, source, width, count);
      expect(length).toBeLessThanOrEqual(most);
      expect(unhybrid(heap.read(target, length), width, count)).toEqual(values.slice(0, count));
    }
  }
  expect(kernels.writeHybrid(arena.allocate(99), arena.filled(4000, 0), 5, 1000)).toBe(3);
});
