import { getEventListeners, once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { cancellable } from '../../src/streams/cancellable.js';
import { collectGarbage } from '../support/garbage.js';
import { collect, settle } from './tracked-source.js';

const DONE = { done: true, value: undefined };
const reason = new Error('enough');

/** Yields 1 and 2, then ends as `ending` does. Its cleaning up takes a turn of the event loop. */
function producer(signal?: AbortSignal, ending: (stop: AbortSignal) => unknown = () => {}) {
  const state = { started: false, cleaned: false, fail: (_: unknown) => {} };
  const iterator = cancellable(async function* (stop, fail) {
    Object.assign(state, { started: true, fail });
    try {
      yield* [1, 2];
      await ending(stop);
    } finally {
      await settle();
      state.cleaned = true;
    }
  }, signal);
  return { iterator, state };
}

describe('cancellable', () => {
  it('starts at the first pull, and leaves no listener on the signal', async () => {
    const { signal } = new AbortController();
    const { iterator, state } = producer(signal);
    expect([state.started, getEventListeners(signal, 'abort')]).toEqual([false, []]);
    expect(await collect(iterator)).toEqual([1, 2]);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  it('fails once, though several pulls are waiting', async () => {
    const { iterator } = producer(undefined, () => Promise.reject(reason));
    const pulls = await Promise.all([1, 2, 3, 4].map(() => iterator.next().catch((error: unknown) => error)));
    expect(pulls).toEqual([{ done: false, value: 1 }, { done: false, value: 2 }, reason, DONE]);
  });

  it('never starts under a signal that has aborted', async () => {
    const { iterator, state } = producer(AbortSignal.abort(reason));
    await expect(iterator.next()).rejects.toBe(reason);
    expect(state.started).toBe(false);
  });

  it.each(['an abort', 'a failure'])('cleans up after %s without a pull, and reports it to the next', async (cause) => {
    const controller = new AbortController();
    const { iterator, state } = producer(controller.signal);
    await iterator.next();
    if (cause === 'an abort') controller.abort(reason);
    else state.fail(reason);
    state.fail(new Error('too late'));
    while (!state.cleaned) await settle();
    await expect(iterator.next()).rejects.toBe(reason);
    expect(await iterator.next()).toEqual(DONE);
  });

  it('rejects a waiting pull on an abort, after cleaning up, though the generator ends quietly', async () => {
    const controller = new AbortController();
    const { iterator, state } = producer(controller.signal, (stop) => once(stop, 'abort'));
    const all = collect(iterator);
    await settle();
    controller.abort(reason);
    await expect(all).rejects.toBe(reason);
    expect(state.cleaned).toBe(true);
  });

  it('interrupts a waiting pull on return', async () => {
    const { iterator, state } = producer(undefined, (stop) => once(stop, 'abort'));
    const all = collect(iterator);
    await settle();
    await iterator.return!();
    expect([state.cleaned, await all]).toEqual([true, [1, 2]]);
  });

  it('stops a generator whose iterator has been dropped', async () => {
    async function pullAndDrop() {
      const { iterator, state } = producer();
      await iterator.next();
      return state;
    }
    const state = await pullAndDrop();
    for (let round = 0; round < 20 && !state.cleaned; round++) {
      await settle();
      collectGarbage();
    }
    expect(state.cleaned).toBe(true);
  });
});
