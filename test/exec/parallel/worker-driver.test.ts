import { Worker } from 'node:worker_threads';
import { expect, it } from 'vitest';
import type { Job } from '../../../src/exec/parallel/protocol.js';
import { WorkerDriver } from '../../../src/exec/parallel/worker-driver.js';
import { Engine } from '../../../src/exec/run/engine.js';

it('does not count a driver that broke off as finished before its worker is known to be dead', async () => {
  const source = `require('node:worker_threads').parentPort.on('message', ({ port }) => port.close());`;
  const worker = new Worker(source, { eval: true, execArgv: [] });
  const events: string[] = [];
  worker.on('exit', () => events.push('exit'));
  await new Promise((resolve) => {
    new WorkerDriver(worker, { slot: 0 } as Job, Engine.current().allocator, {
      read: async () => {},
      report: ({ kind }) => resolve(events.push(kind)),
    });
  });
  expect(events).toEqual(['exit', 'finished']);
});
