// The program in a job's process: it runs each job that it is sent, and answers with the outcome.
import { readFileSync } from 'node:fs';
import type { Job, Outcome } from './job.js';

// A job that fails is an unhandled rejection, so Node prints its stack and ends the process.
process.on('message', async ({ module, name, input }: Job<unknown>) => {
  const { [name]: work } = await import(module);
  const start = performance.now();
  const result = await work(input);
  const milliseconds = performance.now() - start;
  process.send!({ result, milliseconds, peakRss: peakRss() } satisfies Outcome<unknown>);
});

process.on('disconnect', () => process.exit());

/** On Linux `maxRSS` starts from the size of the process that spawned this one, so it would count the harness. */
function peakRss(): number {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))![1]) * 1024;
}
