import type { Account } from '../../memory/account.js';
import type { Address } from '../../memory/heap.js';
import { andThen, type MaybePromise } from '../../streams/maybe-promise.js';
import type { ByteRange } from '../store/store.js';
import { findBytes, type Segment } from './segments.js';

/** How a decoder, on any thread, gets at the bytes of one file. */
export interface FileBytes {
  /** What was fetched ahead. */
  readonly loaded: readonly Segment[];
  /** How much to read at a time otherwise. */
  readonly windowSize: number;
  /** How large a window may grow to take in the rest of its range, which saves a read. */
  readonly windowRoom?: number;
  /** Whether a read takes long enough to be worth starting before it is needed. */
  readonly slow: boolean;
  /** A read that does not finish at once holds the target's block for as long as it may write to it. */
  read(start: number, length: number, target: Address): Promise<void> | undefined;
}

/** Where there is room, the rest of a range is read at once if it is no longer than this many windows. */
const LAST_WINDOWS = 4;

/** Moves forward through one range of a file, and holds only a window of it, however long it is. */
export class RangeCursor {
  /** Nothing from here on is read before it is asked for. */
  horizon: number;
  readonly #account: Account;
  readonly #source: FileBytes;
  readonly #range: ByteRange;
  #window: Segment | undefined;
  #ahead: (Segment & { arrived: Promise<void> }) | undefined;

  constructor(account: Account, source: FileBytes, range: ByteRange) {
    this.#account = account;
    this.#source = source;
    this.#range = range;
    this.horizon = range.end;
  }

  /** Starts on the first window, so that several cursors wait for the network together. */
  warm(): void {
    this.#readAhead(this.#range.start);
  }

  /** The address of `length` bytes from `start` on, good until the next call unless its block is retained. */
  view(start: number, length: number): MaybePromise<Address> {
    const end = start + length;
    const window = this.#window;
    if (window && window.start <= start && end <= window.end) return window.address + start - window.start;
    return (
      findBytes(this.#source.loaded, start, end) || andThen(this.#ahead?.arrived, () => this.#moveWindow(start, end))
    );
  }

  /** A read in flight is not waited for, so that a slow one cannot hold up a failure. */
  free(): void {
    for (const segment of [this.#window, this.#ahead]) if (segment) this.#account.allocator.release(segment.address);
    this.#window = this.#ahead = undefined;
  }

  #moveWindow(start: number, end: number): MaybePromise<Address> {
    const known = [this.#window, this.#ahead].filter((segment) => segment !== undefined);
    const { windowSize, windowRoom = 0 } = this.#source;
    const reach = this.#ahead && this.#ahead.end >= end ? this.#ahead.end : end + (this.#ahead ? 0 : windowSize);
    const isNearEnd = this.horizon <= Math.min(end + LAST_WINDOWS * windowSize, start + windowRoom);
    const stop = Math.max(end, isNearEnd ? this.horizon : Math.min(reach, this.horizon));
    const address = this.#account.allocate(stop - start);
    let filled = start;
    for (const segment of known) {
      const overlap = segment.start <= filled ? Math.min(segment.end, stop) - filled : 0;
      if (overlap > 0) {
        this.#account.heap.kernels.copy(address + filled - start, segment.address + filled - segment.start, overlap);
        filled += overlap;
      }
      this.#account.allocator.release(segment.address);
    }
    this.#ahead = undefined;
    this.#window = { start, end: stop, address };
    const read = filled < stop ? this.#source.read(filled, stop - filled, address + filled - start) : undefined;
    return andThen(read, () => {
      this.#readAhead(stop);
      return address;
    });
  }

  #readAhead(start: number): void {
    const source = this.#source;
    const end = Math.min(start + source.windowSize, this.horizon);
    if (!source.slow || start >= end || findBytes(source.loaded, start, end) !== 0) return;
    const address = this.#account.tryAllocate(end - start);
    if (address === 0) return;
    const arrived = Promise.resolve(source.read(start, end - start, address));
    arrived.catch(() => {}); // Reported by `view`, if these bytes are ever wanted.
    this.#ahead = { start, end, address, arrived };
  }
}
