import { SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { KIB } from '../../memory/sizes.js';

/** XXH64 takes in this many bytes at a time, and its accumulators together are as large. */
const STRIPE = 32;
/** Bytes are copied into the heap to be hashed, in steps that are small beside any budget. */
const STEP = 32 * KIB;

export function checksumMismatch(codec: 'LZ4' | 'zstd'): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `${codec} data does not match its checksum.`);
}

/** zstd's checksum of bytes that come in pieces, in ordinary memory. It holds nothing in the heap between them. */
export class ZstdChecksum {
  readonly #account: Account;
  /** The accumulators, and then the bytes that do not fill a stripe yet. */
  #state: Uint8Array = new Uint8Array(STRIPE);
  #total = 0;

  constructor(account: Account) {
    this.#account = account;
  }

  get value(): number {
    return this.#hash(new Uint8Array());
  }

  add(piece: Uint8Array): void {
    for (let at = 0; at < piece.length; at += STEP) this.#hash(piece.subarray(at, at + STEP));
  }

  #hash(bytes: Uint8Array): number {
    const { heap, allocator } = this.#account;
    const size = this.#state.length + bytes.length;
    const state = this.#account.allocate(size);
    heap.write(state, this.#state);
    heap.write(state + this.#state.length, bytes);
    this.#total += bytes.length;
    const value = heap.kernels.continueXxh64(state, size - STRIPE, this.#total);
    const rest = size % STRIPE;
    this.#state = Buffer.concat([heap.bytes(state, STRIPE), heap.bytes(state + size - rest, rest)]);
    allocator.release(state);
    return value;
  }
}
