import { describe, expect, it } from 'vitest';
import { type Output, OutputQueue } from '../../../src/exec/parallel/output-queue.js';

const batch = (unit?: number): Output => ({ kind: 'batch', unit, batch: { length: 1, columns: [] }, bytes: 0 });

function queueOf(units: number): OutputQueue {
  const queue = new OutputQueue();
  for (let unit = 1; unit <= units; unit++) queue.open(unit / units);
  return queue;
}

describe('the output queue', () => {
  it('holds later units back, and the tail until there can be no more', () => {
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

  it('makes the failure of a unit wait its turn', () => {
    const queue = queueOf(1);
    queue.fail('broken');
    expect(queue.take()).toBeUndefined();
    queue.finish(0);
    expect(queue.take()).toMatchObject({ error: 'broken' });
  });

  it('reports at once a lane that fails outside any unit, which nobody may be left to finish', () => {
    const queue = queueOf(1);
    queue.add({ kind: 'error', unit: undefined, error: 'broken' });
    expect(queue.take()).toMatchObject({ error: 'broken' });
  });
});
