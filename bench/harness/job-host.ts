// The program in a job's process: it loads the job, runs it on each input that it is sent, and answers with the outcome.
import { readFileSync } from 'node:fs';
import type { Job, Outcome } from './job.js';

// A job whose engine runs in a process of its own exports a function that gives its id.
const { [process.argv[3]!]: work, enginePid = () => 'self' } = await import(process.argv[2]!);

// A job that fails is an unhandled rejection, so Node prints its stack and ends the process.
process.on('message', async ({ input }: Pick<Job<unknown>, 'input'>) => {
  const usage = process.cpuUsage();
  const start = performance.now();
  const result = await work(input);
  const milliseconds = performance.now() - start;
  const { user, system } = process.cpuUsage(usage);
  const cpuMilliseconds = (user + system) / 1000;
  process.send!({ result, milliseconds, cpuMilliseconds, peakRss: peakRss() } satisfies Outcome<unknown>);
});

process.send!('loaded');

process.on('disconnect', () => process.exit());

/** On Linux `maxRSS` starts from the size of the process that spawned this one, so it would count the harness. */
function peakRss(): number {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${enginePid()}/status`, 'utf8'))![1]) * 1024;
}
