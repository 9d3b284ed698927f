import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Location, openLocation, type StoreOptions } from '../../src/io/store/locations.js';
import type { StoredFile } from '../../src/io/store/store.js';

export const MiB = 2 ** 20;

/** Bytes that do not repeat at any short distance, so that a read from the wrong offset shows. */
export function sampleBytes(length: number, seed = 0): Buffer {
  const bytes = Buffer.alloc(length);
  for (let index = 0; index < length; index++) bytes[index] = Math.imul(index + seed, 0x9e3779b1) >>> 24;
  return bytes;
}

/** Opens a location in a run of its own, until the end of the test. */
export async function open(location: Location, options: StoreOptions = {}, controller = new AbortController()) {
  const counters = { requests: 0, retries: 0, bytesRead: 0 };
  const { files, close } = await openLocation(location, options, {
    signal: controller.signal,
    counters,
    tailLength: MiB,
  });
  onTestFinished(close);
  return { files, file: files[0]!, counters, controller, close };
}

/** Reads into the middle of shared memory, and fails if a byte outside the target was touched. */
export async function read(file: StoredFile, start: number, length: number): Promise<Buffer> {
  const memory = new Uint8Array(new SharedArrayBuffer(length + 4)).fill(0xee);
  await file.read(start, memory.subarray(3, -1));
  if (memory[2] !== 0xee || memory.at(-1) !== 0xee) throw new Error('The read went outside its target.');
  return Buffer.from(memory.subarray(3, -1));
}

/** The last `length` bytes of a file, or all if it is shorter. */
export function readTail(file: StoredFile, length: number): Promise<Buffer> {
  const start = Math.max(0, file.size - length);
  return read(file, start, file.size - start);
}

/** An empty folder, until the end of the test. */
export async function temporaryFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

/** For `toMatchObject`: one of our errors, whose message holds `text`. */
export function failure(code: string, text = '') {
  return { name: 'SpillwayError', code, message: expect.stringContaining(text) };
}
