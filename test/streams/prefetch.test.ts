import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { prefetch } from '../../src/streams/prefetch.js';
import { collect, deferred, settle, trackedSource } from './tracked-source.js';

describe('prefetch', () => {
  it.each([0, 1, 3])('runs %i items ahead of a consumer that stalls', async (capacity) => {
    const { source, state } = trackedSource(100);
    const items = prefetch(source, { capacity });
    for (const taken of [1, 2]) {
      await items.next();
      await settle();
      expect(state.pulled).toBe(taken + capacity);
    }
    await items.return();
    expect(state).toEqual({ pulled: 2 + capacity, closed: true });
  });

  it('stops at the item that fills the capacity by weight', async () => {
    const { source, state } = trackedSource(100);
    const items = prefetch(source, { capacity: 25, weigh: () => 10 });
    await items.next();
    await settle();
    expect(state.pulled).toBe(1 + 3);
    await items.return();
  });

  it('passes items that are heavier than the capacity, or undefined', async () => {
    expect(await collect(prefetch([1, undefined, 3], { capacity: 1, weigh: () => 50 }))).toEqual([1, undefined, 3]);
  });

  it('gives the items before a failure, then the failure', async () => {
    const failure = new Error('source');
    const seen: number[] = [];
    await expect(collect(prefetch(trackedSource(3, failure).source, { capacity: 9 }), seen)).rejects.toBe(failure);
    expect(seen).toEqual([0, 1, 2]);
  });

  it('drops a failure that lies beyond an early exit', async () => {
    const items = prefetch(trackedSource(2, new Error('unseen')).source, { capacity: 9 });
    await items.next();
    await settle();
    expect(await items.return()).toEqual({ done: true, value: undefined });
  });

  it('reports a failure to close, and still releases what it held', async () => {
    const failure = new Error('close');
    const endless = { next: async () => ({ value: 1 }), return: () => Promise.reject(failure) };
    let held = 0;
    const options = { capacity: 2, retain: () => held++, release: () => held-- };
    const items = prefetch({ [Symbol.asyncIterator]: () => endless }, options);
    await items.next();
    await settle();
    await expect(items.return()).rejects.toBe(failure);
    expect(held).toBe(0);
  });

  it('releases an item that arrives after the consumer has left', async () => {
    const late = deferred<string>();
    async function* source() {
      yield 'early';
      yield late.promise;
    }
    const released: string[] = [];
    const items = prefetch(source(), { capacity: 1, release: (item) => released.push(item) });
    await items.next();
    await settle();
    const leaving = items.return();
    late.resolve('late');
    await leaving;
    expect(released).toEqual(['early', 'late']);
  });

  it('keeps a borrowed item alive until the consumer moves on, and no longer', async () => {
    const property = fc.asyncProperty(fc.nat(12), fc.nat(5), fc.nat(14), async (length, capacity, leaveAt) => {
      const blocks = Array.from({ length }, (_, id) => ({ id, references: 0 }));
      async function* lend() {
        for (const block of blocks) {
          block.references++;
          try {
            yield block;
          } finally {
            block.references--;
          }
        }
      }
      const seen: number[] = [];
      for await (const block of prefetch(lend(), {
        capacity,
        retain: (block) => block.references++,
        release: (block) => block.references--,
      })) {
        await settle();
        expect(block.references).toBeGreaterThan(0);
        if (block.id === leaveAt) break;
        seen.push(block.id);
      }
      expect(seen).toEqual(blocks.slice(0, leaveAt).map(({ id }) => id));
      expect(blocks.filter(({ references }) => references !== 0)).toEqual([]);
    });
    await fc.assert(property, { seed: 1 });
  });
});
