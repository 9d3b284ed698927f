import { getEventListeners } from 'node:events';
import { describe, expect, it, vi } from 'vitest';
import { abortable } from '../../src/streams/abortable.js';
import { collect, deferred, settle, trackedSource } from './tracked-source.js';

const reason = new Error('stop');

describe('abortable', () => {
  it('passes items and failures through, and leaves no listener', async () => {
    const { signal } = new AbortController();
    const failure = new Error('source');
    expect(await collect(abortable([1, 2], signal))).toEqual([1, 2]);
    await expect(collect(abortable(trackedSource(2, failure).source, signal))).rejects.toBe(failure);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  it('interrupts a stuck next(), asks the source to close, and observes what it rejects later', async () => {
    const controller = new AbortController();
    const stuck = deferred<IteratorResult<number>>();
    const iterator = { next: () => stuck.promise, return: vi.fn(() => stuck.promise) };
    const done = collect(abortable({ [Symbol.asyncIterator]: () => iterator }, controller.signal));
    controller.abort(reason);
    await expect(done).rejects.toBe(reason);
    expect(iterator.return).toHaveBeenCalledOnce();
    stuck.reject(new Error('late'));
    await settle();
  });

  it('closes a source that is between items before it throws', async () => {
    const controller = new AbortController();
    const { source, state } = trackedSource(9);
    const items = abortable(source, controller.signal);
    await items.next();
    controller.abort(reason);
    await expect(items.next()).rejects.toBe(reason);
    expect(state).toEqual({ pulled: 1, closed: true });
  });

  it('pulls nothing under a signal that is already aborted', async () => {
    const { source, state } = trackedSource(9);
    await expect(collect(abortable(source, AbortSignal.abort(reason)))).rejects.toBe(reason);
    expect(state.pulled).toBe(0);
  });

  it('closes the source on an early exit', async () => {
    const { source, state } = trackedSource(9);
    for await (const _ of abortable(source, new AbortController().signal)) break;
    expect(state).toEqual({ pulled: 1, closed: true });
  });
});
