import { afterAll, afterEach, beforeEach, expect, vi } from 'vitest';
import { Engine } from '../../src/exec/run/engine.js';
import { defaultBudget } from '../../src/memory/budget.js';
import { closedRuns } from './closed-runs.js';
import { survivors } from './garbage.js';

// Held so that the heap, and its setting, outlasts the test.
let engine: Engine;

beforeEach(() => {
  engine = Engine.current();
  engine.allocator.poisoning = true;
});

afterEach(() => {
  expect(defaultBudget().used).toBe(0);
  if (!engine.broken) expect(engine.allocator.charged).toBe(0);
});

// A run holds its plan and its sources. A collection takes too long to do after each test.
afterAll(async () => {
  // Mocks keep their arguments and their implementations, and a test's own abort reason keeps the stack that made it.
  vi.resetAllMocks();
  expect((await survivors(closedRuns.splice(0))).length, 'runs that have closed and are still reachable').toBe(0);
});
