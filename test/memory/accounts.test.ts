import { describe, expect, it } from 'vitest';
import { MemoryBudget } from '../../src/index.js';
import { blockSize } from '../../src/memory/allocator.js';
import { abandonHeap, joinBudget } from '../../src/memory/budget.js';
import { GIB, KIB, MIB } from '../../src/memory/sizes.js';
import { testArena } from '../support/arena.js';

const { allocator } = testArena().account;
/** The request whose block costs exactly this much. */
const costing = (bytes: number) => bytes - 128;

function twoRuns(minimum = 0) {
  const budget = new MemoryBudget(MIB);
  const shares = [joinBudget(budget, allocator), joinBudget(budget, allocator)] as const;
  // There is room for both, so they are admitted at once.
  for (const share of shares) void share.admit({ minimum, room: 0 }, new AbortController().signal);
  const [first, second] = shares.map((share) => share.openAccount());
  return { budget, shares, first: first!, second: second! };
}

describe('an account', () => {
  it('charges rounded sizes to every level, and remembers the peak', () => {
    const { budget, shares, first } = twoRuns();
    const address = first.allocate(1000);
    expect([first.used, shares[0].account.used, budget.used]).toEqual([2 * KIB, 2 * KIB, 2 * KIB]);
    allocator.release(address);
    expect([first.used, budget.used, first.peak, budget.peak]).toEqual([0, 0, 2 * KIB, 2 * KIB]);
  });

  it('is refused past the limit, and not charged for that', () => {
    const { budget, first, second } = twoRuns();
    first.allocate(costing(MIB));
    expect(second.tryAllocate(0)).toBe(0);
    expect(second.tryGrow(1)).toBe(false);
    expect(() => second.allocate(0)).toThrow(expect.objectContaining({ code: 'OUT_OF_MEMORY' }));
    expect([second.peak, budget.peak]).toEqual([0, MIB]);
  });

  it('counts memory outside the heap', () => {
    const { budget, first } = twoRuns();
    expect(first.tryGrow(123)).toBe(true);
    expect(budget.used).toBe(123);
    first.shrink(123);
    expect(budget.used).toBe(0);
  });

  it("cannot take another run's minimum, which does not count as used until it is", () => {
    const { budget, first, second } = twoRuns(64 * KIB);
    expect(budget.used).toBe(0);
    expect(first.tryAllocate(costing(961 * KIB))).toBe(0);
    first.allocate(costing(960 * KIB));
    const address = second.allocate(costing(64 * KIB));
    expect(() => second.allocate(0)).toThrow('no room');
    expect(budget.peak).toBe(MIB);
    allocator.release(address);
    expect(first.tryAllocate(0)).toBe(0);
    expect(second.tryAllocate(costing(64 * KIB))).not.toBe(0);
  });
});

describe('a reservation', () => {
  it('is kept from others, and its holder is not charged twice', () => {
    const { budget, first, second } = twoRuns();
    expect(first.tryReserve(768 * KIB)).toBe(true);
    expect(second.tryAllocate(costing(257 * KIB))).toBe(0);
    second.allocate(costing(256 * KIB));
    const address = first.allocate(costing(768 * KIB));
    expect([budget.used, first.tryAllocate(0)]).toEqual([MIB, 0]);
    allocator.release(address);
    expect(budget.used).toBe(MIB);
    first.close();
    expect(budget.used).toBe(256 * KIB);
  });

  it('leaves nothing behind when it was a fraction of a byte', () => {
    const { budget, first, second } = twoRuns();
    first.tryReserve(MIB / 3);
    second.tryReserve(MIB / 7);
    second.tryGrow(0.1);
    expect(Number.isInteger(budget.used)).toBe(true);
    first.close();
    second.shrink(0.1);
    second.close();
    expect(budget.used).toBe(0);
  });

  it('is refused if other runs have left no room for it', () => {
    const { budget, first, second } = twoRuns();
    first.allocate(costing(768 * KIB));
    expect(second.tryReserve(257 * KIB)).toBe(false);
    expect(second.tryReserve(256 * KIB)).toBe(true);
    expect(budget.peak).toBe(MIB);
  });
});

describe('a budget', () => {
  it('is shared fairly as runs come and go, and keeps its peak after the last', () => {
    const { budget, shares, first, second } = twoRuns();
    const address = first.allocate(costing(128 * KIB));
    expect(shares.map((share) => share.fairShare())).toEqual([MIB / 2, 448 * KIB]);
    expect(shares.map((share) => share.spare())).toEqual([256 * KIB, 336 * KIB]);
    allocator.release(address);
    expect(shares.map((share) => share.fairShare())).toEqual([MIB / 2, MIB / 2]);
    first.close();
    shares[0].leave();
    expect(shares[1].fairShare()).toBe(MIB);
    second.close();
    shares[1].leave();
    expect([budget.used, budget.peak]).toEqual([0, 128 * KIB]);
  });

  it('keeps showing a block that outlives its run, until the heap is abandoned', () => {
    const { budget, shares, first, second } = twoRuns();
    first.allocate(1);
    for (const account of [first, second]) account.close();
    for (const share of shares) share.leave();
    expect(budget.used).toBe(blockSize(1));
    abandonHeap(budget, allocator);
    expect([budget.used, budget.peak]).toEqual([0, blockSize(1)]);
  });

  it('stays under what the heap can hold', () => {
    expect(new MemoryBudget('1TiB').limit).toBe(3.5 * GIB);
  });
});
