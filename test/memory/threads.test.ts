import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { testArena } from '../support/arena.js';

it('keeps blocks apart and counts exact while two threads allocate at once', async () => {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('churn-worker.ts', import.meta.url))],
    bundle: true,
    platform: 'node',
    write: false,
  });
  const { account, heap } = testArena(Infinity);
  const { allocator } = account;
  allocator.poisoning = false;
  const common = account.allocate(1);
  const gate = new Int32Array(new SharedArrayBuffer(4));

  const spoilt = await Promise.all(
    [1, 2].map((mark) => {
      const workerData = { shared: heap.shared, address: account.address, common, mark, gate };
      return once(new Worker(outputFiles[0]!.text, { eval: true, execArgv: [], workerData }), 'message');
    }),
  );

  expect(spoilt).toEqual([[0], [0]]);
  expect(allocator.isSole(common)).toBe(true);
  allocator.release(common);
  expect([account.used, allocator.charged]).toEqual([0, 0]);
  // All is joined again, and this thread can reach what the others grew.
  const bytes = allocator.highWater - 4096;
  expect(account.allocate(bytes)).toBe(common);
  expect(heap.bytes(common, bytes).length).toBe(bytes);
});
