import { expect, it } from 'vitest';
import { range } from '../../src/index.js';

it('has a join hold a small pipeline that a subquery shares, and not its large side', async () => {
  const few = range(0, 10).sort('id').limit(5);
  const joined = range(0, 1e6)
    .join(few, { on: 'id' })
    .filter((c) => c.id.lt(few.agg((f) => ({ most: f.id.max() })).scalar()));
  expect(await joined.explain()).toMatch(/build: right.*Replay/s);
  expect(await joined.count()).toBe(4);
});
