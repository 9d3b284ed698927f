import { describe, expect, it } from 'vitest';
import { cancellable } from '../../src/streams/cancellable.js';
import { flatten } from '../../src/streams/flatten.js';
import { collect } from './tracked-source.js';

function source(arrays: number[][], failure?: Error) {
  const state = { pulled: 0, closed: false };
  async function* generate() {
    try {
      while (state.pulled < arrays.length) yield arrays[state.pulled++]!;
      if (failure) throw failure;
    } finally {
      state.closed = true;
    }
  }
  return { generate, state };
}

describe('flatten', () => {
  it('gives the items in order, past empty arrays, and then the failure', async () => {
    const failure = new Error('broken');
    const items: number[] = [];
    await expect(collect(flatten(source([[], [1, 2], [], [], [3]], failure).generate()), items)).rejects.toBe(failure);
    expect(items).toEqual([1, 2, 3]);
  });

  it('answers pulls that overlap in order', async () => {
    const iterator = flatten(source([[1], [2, 3], [], [4]]).generate());
    const pulls = await Promise.all([1, 2, 3, 4, 5].map(() => iterator.next()));
    expect(pulls.map(({ value }) => value)).toEqual([1, 2, 3, 4, undefined]);
  });

  it('pulls no array early, and closes its source on return', async () => {
    const { generate, state } = source([[1, 2], [3]]);
    const iterator = flatten(generate());
    await iterator.next();
    await iterator.return!();
    expect(state).toEqual({ pulled: 1, closed: true });
    expect((await iterator.next()).done).toBe(true);
  });

  it('drops the rest of an array on an abort', async () => {
    const controller = new AbortController();
    const iterator = flatten(cancellable(source([[1, 2, 3]]).generate, controller.signal), controller.signal);
    await iterator.next();
    controller.abort('stop');
    await expect(iterator.next()).rejects.toBe('stop');
    expect((await iterator.next()).done).toBe(true);
  });
});
