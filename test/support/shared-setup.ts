// For the files that share a process. None may change what the next one finds, or make it fail for this one's faults.
import { createRequire } from 'node:module';
import { afterAll, expect } from 'vitest';
import { Engine } from '../../src/exec/run/engine.js';
import { abandonHeap, defaultBudget } from '../../src/memory/budget.js';

const MODULES = ['child_process', 'fs', 'fs/promises', 'http', 'https', 'net', 'os', 'worker_threads', 'zlib'];
const require = createRequire(import.meta.url);
const holders = { globalThis, ...Object.fromEntries(MODULES.map((name) => [name, require(`node:${name}`)])) };

/** Getters are left alone, since many of Node's load a module and then replace themselves. */
function surroundings(): Map<string, unknown> {
  const functions = Object.entries(holders).flatMap(([holder, members]) =>
    Object.entries(Object.getOwnPropertyDescriptors(members))
      .filter(([, { value }]) => typeof value === 'function')
      .map(([name, { value }]) => [`${holder}.${name}`, value] as const),
  );
  return new Map([...functions, ['process.env', JSON.stringify(process.env)], ['process.cwd()', process.cwd()]]);
}

const atStart = surroundings();

afterAll(() => {
  const engine = Engine.current();
  if (defaultBudget().used > 0 || engine.allocator.charged > 0) {
    abandonHeap(defaultBudget(), engine.allocator);
    engine.broken = true;
  }
  const atEnd = surroundings();
  const changed = [...atStart.keys()].filter((name) => atEnd.get(name) !== atStart.get(name));
  expect(changed, 'what this file has changed, which takes the line "// @isolated"').toEqual([]);
});
