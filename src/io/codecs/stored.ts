import type { Heap, Span } from '../../memory/heap.js';
import type { MaybePromise } from '../../streams/maybe-promise.js';

/** Compressed bytes, read from front to back. */
export interface CompressedBytes {
  readonly heap: Heap;
  readonly remaining: number;
  /** The next bytes, up to `most`. They are good until the next call. */
  peek(most?: number): MaybePromise<Span>;
  /** A negative count goes back. */
  consume(bytes: number): void;
  /** A copy of the next bytes, up to `most`, for a decoder that may keep it. */
  take(most: number): Promise<Buffer>;
}

/** Decompressed bytes, in ordinary memory. */
export interface Decoding {
  readonly pieces: AsyncGenerator<Uint8Array>;
  close?(): void;
}

/** Compressed bytes that are all in the heap. */
export function storedIn(heap: Heap, { address, length }: Span): CompressedBytes {
  let position = 0;
  const next = (most = Infinity): Span => ({ address: address + position, length: Math.min(most, length - position) });
  return {
    heap,
    get remaining() {
      return length - position;
    },
    peek: async (most) => next(most),
    consume(bytes) {
      position += bytes;
    },
    async take(most) {
      const span = next(most);
      position += span.length;
      return heap.read(span.address, span.length);
    },
  };
}
