import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SpillwayError } from '../../../errors/spillway-error.js';

/** A file in the system's temporary folder. It is unlinked at once, so nothing is left however the process ends. */
export class TemporaryFile {
  readonly #handle: FileHandle;

  static async create(): Promise<TemporaryFile> {
    const path = join(tmpdir(), `spillway-${randomUUID()}.tmp`);
    const handle = await open(path, 'wx+', 0o600);
    try {
      await rm(path);
      return new TemporaryFile(handle);
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  private constructor(handle: FileHandle) {
    this.#handle = handle;
  }

  async write(start: number, bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      done += (await this.#handle.write(bytes, done, bytes.length - done, start + done)).bytesWritten;
    }
  }

  async read(start: number, target: Uint8Array): Promise<void> {
    for (let filled = 0; filled < target.length; ) {
      const { bytesRead } = await this.#handle.read(target, filled, target.length - filled, start + filled);
      if (bytesRead === 0) throw new SpillwayError('IO', 'A temporary file was cut short.');
      filled += bytesRead;
    }
  }

  close(): Promise<void> {
    return this.#handle.close();
  }
}
