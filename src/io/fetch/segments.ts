import type { Account } from '../../memory/account.js';
import { Freeable } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import type { ByteRange } from '../store/store.js';

/** Bytes of a file that are in the heap. */
export interface Segment extends ByteRange {
  readonly address: Address;
}

/** Where a file's bytes from `start` to `end` are, if one of the segments has them all. */
export function findBytes(segments: readonly Segment[], start: number, end: number): Address {
  for (let at = 0; at < segments.length; at++) {
    const segment = segments[at]!;
    if (segment.start <= start && end <= segment.end) return segment.address + start - segment.start;
  }
  return 0;
}

/** The bytes that some ranges have together. */
export function sizeOf(ranges: readonly ByteRange[]): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** Segments that are let go together. */
export class Segments extends Freeable {
  readonly list: Segment[] = [];
  readonly #account: Account;

  constructor(account: Account) {
    super();
    this.#account = account;
  }

  allocate({ start, end }: ByteRange): Segment {
    const segment = { start, end, address: this.#account.allocate(end - start) };
    this.list.push(segment);
    return segment;
  }

  tryAllocate({ start, end }: ByteRange): Segment | undefined {
    const segment = { start, end, address: this.#account.tryAllocate(end - start) };
    if (segment.address === 0) return undefined;
    this.list.push(segment);
    return segment;
  }

  retain(segment: Segment): void {
    this.#account.allocator.retain(segment.address);
    this.list.push(segment);
  }

  view({ start, end, address }: Segment): Buffer {
    return this.#account.heap.bytes(address, end - start);
  }

  free(): void {
    for (const { address } of this.list.splice(0)) this.#account.allocator.release(address);
  }
}
