// Workers bundle this module, so it imports no package.
import { type BigIntStats, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { changedError, checkBounds } from '../sized-file.js';
import type { LocalFile } from '../store.js';
import { fileError } from './file-errors.js';

/** Node refuses a single read of 2 GiB or more. */
const LONGEST_READ = 2 ** 30;

/** Tells versions of a file apart. The change time is left out, since `chmod` and a new hard link move it too. */
export function versionOf({ ino, size, mtimeNs }: BigIntStats): string {
  return `${ino}:${size}:${mtimeNs}`;
}

/** Blocking reads of one version of a file, for threads that compute. Holds a descriptor from first read to `close`. */
export class LocalReader {
  readonly #file: LocalFile;
  #descriptor: number | undefined;

  constructor(file: LocalFile) {
    this.#file = file;
  }

  /** Fills `target` with the bytes from `start` on. */
  read(start: number, target: Uint8Array): void {
    const { path, size } = this.#file;
    checkBounds(path, size, start, target.length);
    try {
      this.#descriptor ??= openSync(path, 'r');
      for (let filled = 0; filled < target.length; ) {
        const length = Math.min(target.length - filled, LONGEST_READ);
        const bytesRead = readSync(this.#descriptor, target, filled, length, start + filled);
        if (bytesRead === 0) throw changedError(path);
        filled += bytesRead;
      }
      checkVersion(this.#file, fstatSync(this.#descriptor, { bigint: true }));
    } catch (error) {
      throw fileError(error, 'read', path);
    }
  }

  /** Gives the descriptor back. Safe to call twice. */
  close(): void {
    const descriptor = this.#descriptor;
    this.#descriptor = undefined;
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** One read that blocks. */
export function readLocalSync(file: LocalFile, start: number, target: Uint8Array): void {
  const reader = new LocalReader(file);
  try {
    reader.read(start, target);
  } finally {
    reader.close();
  }
}

/** One read that does not block. It opens the file anew, so that a scan of many files holds no descriptors. */
export async function readLocal(file: LocalFile, start: number, target: Uint8Array): Promise<void> {
  try {
    const handle = await open(file.path, 'r');
    try {
      for (let filled = 0; filled < target.length; ) {
        const length = Math.min(target.length - filled, LONGEST_READ);
        const { bytesRead } = await handle.read(target, filled, length, start + filled);
        if (bytesRead === 0) throw changedError(file.path);
        filled += bytesRead;
      }
      checkVersion(file, await handle.stat({ bigint: true }));
    } finally {
      await handle.close();
    }
  } catch (error) {
    throw fileError(error, 'read', file.path);
  }
}

/** Comes after a read, so that it also catches a write that overlapped the read. */
function checkVersion(file: LocalFile, stats: BigIntStats): void {
  if (versionOf(stats) !== file.version) throw changedError(file.path);
}
