import { afterAll, afterEach, beforeEach, expect, vi } from 'vitest';
import { Engine } from '../../src/exec/run/engine.js';
import { abandonHeap, defaultBudget } from '../../src/memory/budget.js';
import { closedRuns } from './closed-runs.js';
import { survivors } from './garbage.js';

// Held so that the heap, and its setting, outlasts the test.
let engine: Engine;

const surroundings = () => ({ environment: { ...process.env }, folder: process.cwd() });
const atStart = surroundings();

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

// The next file may run in this process, and must not fail for this one's faults.
afterAll(() => {
  if (engine && (defaultBudget().used > 0 || engine.allocator.charged > 0)) {
    abandonHeap(defaultBudget(), engine.allocator);
    engine.broken = true;
  }
  vi.unstubAllEnvs();
  const { environment, folder } = surroundings();
  const names = Object.keys({ ...environment, ...atStart.environment });
  const changed = names.filter((name) => environment[name] !== atStart.environment[name]);
  expect(changed, 'variables that were set without vi.stubEnv').toEqual([]);
  expect(folder).toBe(atStart.folder);
});
