import { describe, expect, it } from 'vitest';
import { testArena } from '../../../support/arena.js';

const arena = testArena();
const { heap, kernels } = arena;
const SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];

const copyOf = ({ buffer }: Uint32Array | BigUint64Array) => arena.copyOf(new Uint8Array(buffer));

describe('the bloom filter kernels', () => {
  it.each([
    ['', 0xef46db3751d8e999n],
    ['hello', 0x26c7827d889f6da3n],
    ['Nobody inspects the spammish repetition', 0xfbcea83c8a378bf1n],
  ])('hash %j as XXH64 does', (text, expected) => {
    const [hashes, values] = [arena.allocate(16), arena.copyOf(Buffer.from(text))];
    kernels.xxh64Fixed(hashes, values, text.length, 1);
    kernels.xxh64Strings(hashes + 8, values, copyOf(Uint32Array.of(0, text.length)), 1);
    expect([...heap.view(BigUint64Array, hashes, 2)]).toEqual([expected, expected]);
  });

  it('set the bits that the format gives, and find what was entered', () => {
    const [count, blocks] = [500, 77];
    const hashes = arena.allocate(16 * count);
    kernels.xxh64Fixed(hashes, copyOf(Uint32Array.from({ length: 2 * count }, (_, value) => value)), 4, 2 * count);
    const filter = arena.filled(32 * blocks, 0);
    kernels.bloomInsert(filter, blocks, hashes, count);
    const expected = new Uint32Array(8 * blocks);
    for (const hash of heap.view(BigUint64Array, hashes, count)) {
      const block = Number(((hash >> 32n) * BigInt(blocks)) >> 32n);
      for (const [word, salt] of SALTS.entries())
        expected[8 * block + word]! |= 1 << (Math.imul(Number(hash & 0xffffffffn), salt) >>> 27);
    }
    expect([...heap.view(Uint32Array, filter, 8 * blocks)]).toEqual([...expected]);
    const found = Array.from({ length: 2 * count }, (_, at) =>
      kernels.bloomMayHoldAny(filter, blocks, hashes + 8 * at, 1),
    );
    expect(found).toEqual([...Array(count).fill(1), ...Array(count).fill(0)]);
    expect(kernels.bloomMayHoldAny(filter, blocks, hashes + 8 * (count - 1), count)).toBe(1);
  });
});
