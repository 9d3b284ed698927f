import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { compile } from './compile.js';
import type { Job } from './job.js';

const PROGRAM = new URL('job-once.ts', import.meta.url).href;

/** Runs a job as a script would, and times all of it: Node's start, the imports, the work and the exit. */
export async function timeWholeProcess<Result>(job: Job<Result>): Promise<{ result: Result; milliseconds: number }> {
  const [program, module] = await Promise.all([compile(PROGRAM), compile(job.module)]);
  const input = serialize({ ...job, module: module.href });
  const start = performance.now();
  const output = execFileSync(process.execPath, [fileURLToPath(program)], { input });
  return { milliseconds: performance.now() - start, result: deserialize(output) };
}
