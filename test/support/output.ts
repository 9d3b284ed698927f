import { execFileSync } from 'node:child_process';
import { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { batchOf, Sampler } from './nested-samples.js';

export const python = process.env.SPILLWAY_TEST_PYTHON;

/** Runs a script, named by its path in the folder of tests, and parses the JSON that it prints. */
export function runPython(script: string, ...args: string[]) {
  const path = fileURLToPath(new URL(`../${script}`, import.meta.url));
  return JSON.parse(execFileSync(python, [path, ...args], { encoding: 'utf8', maxBuffer: 2 ** 26 }));
}

export const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });

export function collector() {
  const chunks: Buffer[] = [];
  const writable = new Writable({
    write(chunk, _, done) {
      chunks.push(chunk);
      done();
    },
  });
  return { writable, bytes: () => Buffer.concat(chunks) };
}

/** What one of a pipeline's write methods gives a writable. */
export async function bytesOf(pipeline, method: string, options = {}): Promise<Buffer> {
  const { writable, bytes } = collector();
  await pipeline[method](writable, options);
  return bytes();
}

/** A batch with random columns of any types, and each column's cells. */
export function sampleTable(seed: number, rows = 23) {
  const sampler = new Sampler(seed);
  const columns = Object.fromEntries([0, 0, 0, 0, 1, 2].map((depth, at) => [`c"${at}`, sampler.column(rows, depth)]));
  return { batch: batchOf(columns), columns };
}
