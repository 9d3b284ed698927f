import { afterEach, beforeEach, expect } from 'vitest';
import { Engine } from '../../src/exec/engine.js';
import { defaultBudget } from '../../src/memory/budget.js';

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
