import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Engine } from '../../../src/exec/run/engine.js';
import { writeTo } from '../../../src/io/store/open/destination.js';
import { type Location, openLocation, type StoreOptions } from '../../../src/io/store/open/locations.js';
import type { RequestOptions } from '../../../src/io/store/remote/request-options.js';
import { Uploader, type UploadOptions } from '../../../src/io/store/s3/upload/uploader.js';
import type { StoredFile } from '../../../src/io/store/store.js';
import { joinBudget, MemoryBudget } from '../../../src/memory/budget.js';

export const MiB = 2 ** 20;

/** Bytes that do not repeat at any short distance, so that a read from the wrong offset shows. */
export function sampleBytes(length: number, seed = 0): Buffer {
  const bytes = Buffer.alloc(length);
  for (let index = 0; index < length; index++) bytes[index] = Math.imul(index + seed, 0x9e3779b1) >>> 24;
  return bytes;
}

/** Opens a location in a run of its own, until the end of the test. */
export async function open(
  location: Location,
  options: StoreOptions & { read?: RequestOptions } = {},
  controller = new AbortController(),
) {
  const counters = { requests: 0, retries: 0, bytesRead: 0 };
  const { files, close } = await openLocation(location, options, {
    signal: controller.signal,
    counters,
    tailLength: MiB,
  });
  onTestFinished(close);
  return { files: [...files], file: files.at(0)!, counters, controller, close };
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

/** Lends an uploader what a run would, for the length of `use`. */
export async function withUploader<Result>(
  options: UploadOptions,
  use: (uploader: Uploader) => Promise<Result>,
  memory = new MemoryBudget('32MiB'),
): Promise<Result> {
  const uploader = new Uploader(options);
  const budget = joinBudget(memory, Engine.current().allocator);
  uploader.attach({ budget, counters: { requests: 0, retries: 0, bytesRead: 0 } });
  try {
    return await use(uploader);
  } finally {
    uploader.close();
    budget.leave();
    expect(memory.used).toBe(0);
  }
}

/** Writes bytes in chunks that do not divide a part, and then calls `beforeEnd`, which may throw. */
export function write(
  destination: string,
  bytes: Uint8Array,
  options: UploadOptions & { signal?: AbortSignal; memory?: MemoryBudget; beforeEnd?: () => unknown },
) {
  async function* chunks() {
    for (let start = 0; start < bytes.length; start += 300_007) yield bytes.subarray(start, start + 300_007);
    await options.beforeEnd?.();
  }
  const use = (uploader: Uploader) =>
    writeTo(destination, chunks(), uploader, () => {}, options.signal).then(() => uploader.counters);
  return withUploader(options, use, options.memory);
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
