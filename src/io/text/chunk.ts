import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Allocator } from '../../memory/allocator.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import { TextSpan } from './span.js';

/** A smaller chunk costs too much in messages and calls, and a larger one leaves the processor's cache. */
const LARGEST_CHUNK = 2 * MIB;

/** How much text a thread should take at once. */
export function chunkBytes(limits: BatchLimits): number {
  return Math.ceil(Math.min(limits.bytes / 2, LARGEST_CHUNK));
}

/** Whole rows of a file, as plain data. Their bytes are good until the next chunk is cut, unless they are retained. */
export interface ChunkData<Details = unknown> {
  /** The file's name. */
  readonly name: string;
  readonly address: Address;
  readonly length: number;
  /** The number of the first line. */
  readonly line: number;
  /** Every file that has rows ends in such a chunk, though it may be empty. */
  readonly isLast: boolean;
  /** What the format knows of the file, and needs to decode the rows. It must come through JSON unchanged. */
  readonly details: Details;
}

/** Whole rows of a file, which any thread can decode without seeing the rest. It holds their bytes until it is freed. */
export class TextChunk<Details = unknown> extends TextSpan {
  readonly address: Address;
  readonly length: number;
  readonly isLast: boolean;
  readonly details: Details;
  readonly #allocator: Allocator;

  constructor(allocator: Allocator, { name, address, length, line, isLast, details }: ChunkData<Details>) {
    super(allocator.heap, name, line);
    this.address = address;
    this.length = length;
    this.isLast = isLast;
    this.details = details;
    this.#allocator = allocator;
    allocator.retain(address);
  }

  free(): void {
    this.#allocator.release(this.address);
  }
}
