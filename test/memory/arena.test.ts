import { describe, expect, it } from 'vitest';
import { blockSize } from '../../src/memory/allocator.js';
import { Arena } from '../../src/memory/arena.js';
import { Region } from '../../src/memory/region.js';
import { KIB, MIB } from '../../src/memory/sizes.js';
import { testArena } from '../support/arena.js';

describe('an arena', () => {
  it('serves the next batch from the same blocks, and frees those that a batch did not use', () => {
    const arena = testArena();
    const first = arena.allocate(100 * KIB);
    arena.allocate(MIB);
    arena.reset();
    expect(arena.allocate(101 * KIB)).toBe(first);
    arena.reset();
    expect(arena.account.used).toBeLessThan(MIB);
    arena.free();
    expect(arena.account.used).toBe(0);
  });

  it('is freed by `using`, also when the scope throws', () => {
    const { account } = testArena();
    expect(() => {
      using arena = new Arena(account);
      arena.allocate(MIB);
      throw new Error('failed');
    }).toThrow('failed');
    expect(account.peak).toBeGreaterThanOrEqual(MIB);
    expect(account.used).toBe(0);
  });

  it.each([0, 1, 896, 897, 9000, 100 * KIB, 3 * MIB + 1])('rounds %d bytes up by at most an eighth', (bytes) => {
    const arena = testArena();
    expect(arena.account.allocator.capacityOf(arena.allocate(bytes))).toBeGreaterThanOrEqual(bytes);
    expect(arena.account.used).toBeLessThanOrEqual(1.125 * blockSize(bytes));
  });

  it('never reuses a block that someone has retained', () => {
    const arena = testArena();
    const kept = arena.copyOf(Buffer.from('kept'));
    arena.account.allocator.retain(kept);
    arena.reset();
    arena.filled(4, 0);
    arena.free();
    expect(arena.heap.read(kept, 4).toString()).toBe('kept');
    arena.account.allocator.release(kept);
    expect(arena.account.used).toBe(0);
  });

  it("holds someone else's block until the next reset", () => {
    const arena = testArena();
    const address = arena.account.allocate(4);
    arena.hold(address);
    arena.account.allocator.release(address);
    expect(arena.account.used).toBe(KIB);
    arena.reset();
    expect(arena.account.used).toBe(0);
  });

  it('gives up its spare blocks and its rounding before it fails', () => {
    const arena = testArena(blockSize(MIB));
    arena.allocate(MIB / 2);
    arena.reset();
    arena.allocate(MIB);
    expect(arena.account.used).toBe(blockSize(MIB));
    expect(() => arena.allocate(0)).toThrow(expect.objectContaining({ code: 'OUT_OF_MEMORY' }));
  });
});

describe('a region', () => {
  it('keeps its contents as it grows, by less than double when the budget is short', () => {
    const { account, heap } = testArena(MIB);
    const region = new Region(account);
    heap.kernels.fill(region.grow(400 * KIB, 0), 7, 400 * KIB);
    const moved = region.grow(410 * KIB, 400 * KIB);
    expect(heap.read(moved, 400 * KIB).equals(Buffer.alloc(400 * KIB, 7))).toBe(true);
    region.free();
    expect(account.used).toBe(0);
  });

  it('is renewed in place unless its contents were retained', () => {
    const { account } = testArena();
    const region = new Region(account);
    const address = region.renew(100);
    expect(region.renew(50)).toBe(address);
    account.allocator.retain(address);
    expect(region.renew(50)).not.toBe(address);
  });
});
