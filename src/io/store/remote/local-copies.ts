import { TemporaryFile } from './temporary-file.js';
import type { ByteReceiver } from './transfer.js';

/** A scan works on a few neighbouring files at a time, and does not come back to earlier ones. */
const COPIES_KEPT = 8;

type Fetch = (receive: ByteReceiver) => Promise<unknown>;

interface Copy {
  readonly file: Promise<TemporaryFile>;
  readers: number;
}

/**
 * Temporary files that hold objects whose server ignores `Range`. Reading each range out of a download of its own would
 * take time by the square of the object's size, and memory cannot hold the object.
 */
export class LocalCopies {
  /** False once the disk has refused a copy. */
  usable = true;
  /** By whatever stands for the object, the least recently used first. */
  readonly #copies = new Map<object, Copy>();
  #kept = COPIES_KEPT;

  has(owner: object): boolean {
    return this.#copies.has(owner);
  }

  /** Fills `target` from the owner's copy, which is downloaded if there is none. Gives false if the disk fails. */
  async read(owner: object, download: Fetch, start: number, target: Uint8Array): Promise<boolean> {
    const copy = this.#copies.get(owner) ?? { file: this.#make(download), readers: 0 };
    this.#copies.delete(owner);
    this.#copies.set(owner, copy);
    copy.readers++;
    try {
      await this.#onDisk((await copy.file).read(start, target));
      return true;
    } catch (error) {
      if (this.usable) throw error;
      return false;
    } finally {
      copy.readers--;
      this.#trim();
    }
  }

  /** Drops every copy, as soon as nobody reads it. */
  close(): void {
    this.#kept = 0;
    this.#trim();
  }

  async #make(download: Fetch): Promise<TemporaryFile> {
    const file = await this.#onDisk(TemporaryFile.create());
    try {
      await download((bytes, position) => this.#onDisk(file.write(position, bytes)));
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  #onDisk<Result>(operation: Promise<Result>): Promise<Result> {
    return operation.catch((error: unknown) => {
      this.usable = false;
      this.#kept = 0;
      throw error;
    });
  }

  #trim(): void {
    for (const [owner, { file, readers }] of this.#copies) {
      if (this.#copies.size <= this.#kept) return;
      if (readers > 0) continue;
      this.#copies.delete(owner);
      file.then((handle) => handle.close()).catch(() => {}); // A failed download was reported to its readers.
    }
  }
}
