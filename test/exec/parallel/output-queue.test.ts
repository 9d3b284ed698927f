import { describe, expect, it } from 'vitest';
import { type Output, OutputQueue } from '../../../src/exec/parallel/output-queue.js';

const batch = (split?: number): Output => ({ kind: 'batch', split, batch: { length: 1, columns: [] }, bytes: 0 });

function queueOf(splits: number): OutputQueue {
  const queue = new OutputQueue();
  for (let split = 1; split <= splits; split++) queue.open(split / splits);
  return queue;
}

describe('the output queue', () => {
  it('holds later splits back, and the tail until there can be no more', () => {
    const queue = queueOf(2);
    queue.add(batch());
    queue.add(batch(1));
    queue.finish(1);
    expect(queue.take()).toBeUndefined();
    queue.add(batch(0));
    queue.finish(0);
    expect([queue.take(), queue.take(), queue.take(), queue.fraction]).toEqual([batch(0), batch(1), undefined, 1]);
    queue.seal();
    expect([queue.take(), queue.take()]).toEqual([batch(), undefined]);
  });

  it('makes the failure of a split wait its turn', () => {
    const queue = queueOf(1);
    queue.fail('broken');
    expect(queue.take()).toBeUndefined();
    queue.finish(0);
    expect(queue.take()).toMatchObject({ error: 'broken' });
  });

  it('reports at once a driver that fails outside any split, which nobody may be left to finish', () => {
    const queue = queueOf(1);
    queue.add({ kind: 'error', split: undefined, error: 'broken' });
    expect(queue.take()).toMatchObject({ error: 'broken' });
  });
});
