import { copyBytes } from './copy-bytes.js';
import { SizedFile } from './sized-file.js';
import type { StoreContext } from './store.js';

/** A file that the caller already holds in memory. */
export class BytesFile extends SizedFile {
  readonly #bytes: Uint8Array;

  constructor(name: string, bytes: Uint8Array, context: StoreContext) {
    super({ name, folders: [], size: bytes.length, remote: false }, context);
    this.#bytes = bytes;
  }

  protected async fill(start: number, target: Uint8Array): Promise<void> {
    copyBytes(this.#bytes.subarray(start, start + target.length), target);
    this.context.counters.bytesRead += target.length;
  }
}
