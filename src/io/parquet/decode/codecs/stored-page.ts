import { crc32 } from 'node:zlib';
import type { Heap, Span } from '../../../../memory/heap.js';
import { isPending, type MaybePromise } from '../../../../streams/maybe-promise.js';
import type { CompressedBytes } from '../../../codecs/stored.js';
import type { RangeCursor } from '../../../fetch/range-cursor.js';
import { corrupt } from '../../faults.js';

/** A page's bytes as stored, read from front to back. The checksum is verified as the last are first seen. */
export class StoredPage implements CompressedBytes {
  readonly heap: Heap;
  readonly #cursor: RangeCursor;
  readonly #end: number;
  readonly #checksum: number | undefined;
  #position: number;
  #checked: number;
  #sum = 0;

  constructor(heap: Heap, cursor: RangeCursor, start: number, size: number, checksum: number | undefined) {
    this.heap = heap;
    this.#cursor = cursor;
    this.#position = this.#checked = start;
    this.#end = start + size;
    this.#checksum = checksum;
  }

  get remaining(): number {
    return this.#end - this.#position;
  }

  /** The next bytes, up to `most`. They are good until the next call. */
  peek(most = Infinity): MaybePromise<Span> {
    const length = Math.min(most, this.remaining);
    const address = this.#cursor.view(this.#position, length);
    if (isPending(address)) return address.then(() => this.peek(most));
    const unchecked = this.#position + length - this.#checked;
    if (this.#checksum !== undefined && unchecked > 0) {
      this.#sum = crc32(this.heap.bytes(address + length - unchecked, unchecked), this.#sum);
      this.#checked += unchecked;
      if (this.#checked === this.#end && (this.#sum | 0) !== (this.#checksum | 0))
        throw corrupt('a page does not match its checksum');
    }
    return { address, length };
  }

  /** A negative count goes back. */
  consume(bytes: number): void {
    this.#position += bytes;
  }

  /** A copy of the next bytes, up to `most`, for a decoder that may keep it. */
  async take(most: number): Promise<Buffer> {
    const { address, length } = await this.peek(most);
    this.consume(length);
    return this.heap.read(address, length);
  }
}
