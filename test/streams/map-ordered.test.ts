import { once } from 'node:events';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { mapOrdered } from '../../src/streams/map-ordered.js';
import { collect, deferred, settle, trackedSource } from './tracked-source.js';

describe('mapOrdered', () => {
  it('keeps order and accounts for every result, however the calls finish, fail or are left', async () => {
    const cases = fc.record({
      length: fc.nat(10),
      concurrency: fc.integer({ min: 1, max: 5 }),
      failAt: fc.nat(15),
      leaveAt: fc.nat(15),
    });
    const property = fc.asyncProperty(fc.scheduler(), cases, async (scheduler, given) => {
      const { length, concurrency, failAt, leaveAt } = given;
      const { source, state } = trackedSource(length);
      const [made, seen, released]: [number[], number[], number[]] = [[], [], []];
      let running = 0;
      let peak = 0;
      async function call(item: number) {
        peak = Math.max(peak, ++running);
        await scheduler.schedule(Promise.resolve());
        running--;
        if (item === failAt) throw new Error('call');
        made.push(item);
        return item;
      }
      async function consume() {
        for await (const item of mapOrdered(source, call, { concurrency, release: (item) => released.push(item) })) {
          seen.push(item);
          if (item === leaveAt) break;
        }
      }

      const [outcome] = await scheduler.waitFor(Promise.allSettled([consume()]));
      expect(outcome.status).toBe(failAt < length && failAt <= leaveAt ? 'rejected' : 'fulfilled');
      expect(seen).toEqual([...Array(Math.min(length, failAt, leaveAt + 1)).keys()]);
      expect([...seen, ...released].sort()).toEqual(made.sort());
      expect(peak).toBeLessThanOrEqual(concurrency);
      expect({ running, closed: state.closed }).toEqual({ running: 0, closed: true });
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it("counts the result in the consumer's hands, and follows a concurrency that changes", async () => {
    const { source, state } = trackedSource(100);
    let concurrency = 1;
    const results = mapOrdered(source, (item) => item, { concurrency: () => concurrency });
    const pulledAfterNext = async () => {
      await results.next();
      await settle();
      return state.pulled;
    };
    expect(await pulledAfterNext()).toBe(1);
    concurrency = 4;
    expect(await pulledAfterNext()).toBe(5);
    concurrency = 0;
    for (const pulled of [5, 5, 5, 6]) expect(await pulledAfterNext()).toBe(pulled);
    await results.return();
  });

  it('hands out a result while the source is still thinking about the next item', async () => {
    const second = deferred<number>();
    async function* source() {
      yield 1;
      yield second.promise;
    }
    const results = mapOrdered(source(), (item) => item * 10, { concurrency: 4 });
    expect((await results.next()).value).toBe(10);
    second.resolve(2);
    expect(await collect(results)).toEqual([20]);
  });

  it('aborts pending calls on an early exit, and closes the source only after them', async () => {
    const { source, state } = trackedSource(100);
    const closedAtAbort: boolean[] = [];
    async function call(item: number, signal: AbortSignal) {
      if (item === 0) return;
      await once(signal, 'abort');
      await settle();
      closedAtAbort.push(state.closed);
      throw signal.reason;
    }
    const results = mapOrdered(source, call, { concurrency: 3 });
    await results.next();
    await settle();
    await results.return();
    expect(closedAtAbort).toEqual([false, false]);
    expect(state.closed).toBe(true);
  });

  it('starts no call once one has failed, even if it threw synchronously', async () => {
    const first = deferred<number>();
    const failure = new Error('call');
    const called: number[] = [];
    function call(item: number) {
      called.push(item);
      if (item === 1) throw failure;
      return first.promise;
    }
    const seen: number[] = [];
    const done = collect(mapOrdered([0, 1, 2, 3], call, { concurrency: 4 }), seen);
    await settle();
    first.resolve(0);
    await expect(done).rejects.toBe(failure);
    expect({ called, seen }).toEqual({ called: [0, 1], seen: [0] });
  });

  it('gives the results before a failure of the source, then the failure', async () => {
    const failure = new Error('source');
    const seen: string[] = [];
    const results = mapOrdered(trackedSource(2, failure).source, async (item) => `${item}`, { concurrency: 4 });
    await expect(collect(results, seen)).rejects.toBe(failure);
    expect(seen).toEqual(['0', '1']);
  });

  it('leaves the signal alone when all goes well', async () => {
    const signals = await collect(mapOrdered([1, 2], (_, signal) => signal, { concurrency: 2 }));
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, false]);
  });
});
