import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { FIRST_BLOCK, HEAP_END } from '../../src/kernels/heap-layout.js';
import { kernelModule } from '../../src/kernels/load.js';
import { Account } from '../../src/memory/account.js';
import { Allocator, blockSize } from '../../src/memory/allocator.js';
import { Heap } from '../../src/memory/heap.js';
import { GIB, KIB, MIB } from '../../src/memory/sizes.js';

const fresh = () => new Allocator(Heap.create(kernelModule()));
const HEADER = 64;

const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ allocate: fc.oneof(fc.nat(3 * KIB), fc.nat(64 * KIB), fc.nat(MIB)) }) },
  { weight: 1, arbitrary: fc.record({ retain: fc.nat() }) },
  { weight: 3, arbitrary: fc.record({ release: fc.nat() }) },
);

describe('the allocator', () => {
  it('agrees with a model: no overlap, exact charges, and no growth while a gap would do', () => {
    const allocator = fresh();
    allocator.poisoning = true;
    const account = Account.open(allocator, Infinity);
    const floor = account.address - HEADER + blockSize(0);
    const agrees = fc.property(fc.array(step, { minLength: 50, maxLength: 200 }), (steps) => {
      const live: { address: number; bytes: number; references: number; mark: number }[] = [];
      const startOf = ({ address }: (typeof live)[number]) => address - HEADER;
      const endOf = (block: (typeof live)[number]) => startOf(block) + blockSize(block.bytes);
      function release(position: number): void {
        const block = live[position]!;
        const contents = allocator.heap.bytes(block.address, block.bytes);
        expect(contents.equals(Buffer.alloc(block.bytes, block.mark))).toBe(true);
        allocator.release(block.address + block.bytes); // Any address inside names the block.
        if (--block.references === 0) live.splice(position, 1);
      }

      for (const [index, action] of steps.entries()) {
        if ('allocate' in action) {
          const bytes = action.allocate;
          const ends = [floor, ...live.map(endOf)];
          const fitting = live.flatMap((block, at) =>
            startOf(block) - ends[at]! >= blockSize(bytes) ? ends[at]! : [],
          );
          const address = account.allocate(bytes);
          // The model's gaps are whole, so a block that starts anywhere else shows neighbours that were not joined.
          expect(fitting.length > 0 ? fitting : [ends.at(-1)]).toContain(address - HEADER);
          expect(address % 64).toBe(0);
          allocator.heap.kernels.fill(address, index, bytes);
          live.push({ address, bytes, references: 1, mark: index });
          live.sort((left, right) => left.address - right.address);
        } else if (live.length === 0) continue;
        else if ('release' in action) release(action.release % live.length);
        else {
          const block = live[action.retain % live.length]!;
          allocator.retain(block.address + (block.bytes >> 1));
          block.references++;
          expect(allocator.isSole(block.address)).toBe(false);
        }
        expect(account.used).toBe(live.reduce((sum, { bytes }) => sum + blockSize(bytes), 0));
      }
      while (live.length > 0) release(0);
      expect([account.used, allocator.charged]).toEqual([0, 0]);
    });
    fc.assert(agrees, { seed: 1, numRuns: 40 });
  });

  // Blocks never move. When large ones replace small ones that die at random, the last few survivors pin the space that
  // the small ones had, so no allocator stays much under twice what is live. What matters is that it does not add up.
  it.each([
    ['stay alike', [MIB, MIB, MIB], 1.25],
    ['swing', [16 * KIB, 2 * MIB, 128 * KIB, MIB, 32 * KIB, 2 * MIB], 2.25],
  ])('has a bounded high-water mark when block sizes %s', (_, phases, bound) => {
    const allocator = fresh();
    const account = Account.open(allocator, 64 * MIB);
    const live: number[] = [];
    let state = 1;
    const below = (bound: number): number => {
      state = (state * 48271) % 0x7fffffff;
      return state % bound;
    };
    for (const largest of phases) {
      for (let round = 0; round < 10_000; round++) {
        const bytes = below(largest);
        while (account.used + blockSize(bytes) > 64 * MIB) allocator.release(live.splice(below(live.length), 1)[0]!);
        live.push(account.allocate(bytes));
      }
    }
    expect(account.peak).toBeGreaterThan(63 * MIB);
    expect(allocator.highWater).toBeLessThan(bound * 64 * MIB);
  });

  it('refuses what the heap cannot hold, and carries on', () => {
    const allocator = fresh();
    expect(allocator.tryAllocate(0, 5 * GIB)).toBe(0);
    expect(allocator.tryAllocate(0, HEAP_END - MIB)).toBe(0);
    vi.spyOn(allocator.heap.shared.memory, 'grow').mockImplementation((pages) => {
      if (pages > 0) throw new RangeError('Unable to grow instance memory');
      return 0;
    });
    expect(allocator.tryAllocate(0, GIB)).toBe(0);
    expect(allocator.tryAllocate(0, 1)).toBe(FIRST_BLOCK + HEADER);
  });

  it.each([Number.NaN, -1, -5000])('rejects a size of %d', (bytes) => {
    expect(() => fresh().tryAllocate(0, bytes)).toThrow(RangeError);
  });

  it('poisons a freed block and notices a second release', () => {
    const allocator = fresh();
    allocator.poisoning = true;
    const address = allocator.tryAllocate(0, 8);
    allocator.heap.setU32(address, 7);
    allocator.release(address);
    expect(allocator.heap.u32(address)).toBe(0xdbdbdbdb);
    expect(() => allocator.release(address)).toThrow('released twice');
  });
});
