import type { Account } from '../../memory/account.js';
import type { Address, Span } from '../../memory/heap.js';
import { KIB } from '../../memory/sizes.js';
import { andThen, type MaybePromise } from '../../streams/maybe-promise.js';
import { corrupt } from './faults.js';

/** Makes a page's bytes a piece at a time. */
export interface Inflater {
  /** How much earlier output it wants to find before each piece. */
  readonly history: number;
  /** Writes at most `room` bytes at `out`, after earlier output from `start` on. With `last`, exactly `room`. */
  inflate(start: Address, out: Address, room: number, last: boolean): MaybePromise<number>;
  close(): void;
}

/** A page that an inflater will make. */
export interface Streamed {
  readonly inflater: Inflater;
  readonly length: number;
  /** The same page from its start, with a reader of its own. */
  again(): Streamed;
}

/** A piece this size stays in the cache while it is decoded. */
export const PIECE = 128 * KIB;

/**
 * The unread bytes of a page. Most pages are in memory whole. Some writers put a whole column chunk in one page, so a
 * large one is held as a window, and a decoder that runs out asks for `more`.
 */
export class PageStream implements Span {
  readonly account: Account;
  address: Address;
  length: number;
  /** The start of the window, whose block the stream holds. */
  #start: Address;
  #unread: number;
  readonly #forks: PageStream[] = [];
  readonly #source: Streamed | undefined;

  /** A stream over bytes that someone else has, or else over `length` bytes that an inflater will make. */
  constructor(account: Account, bytes: Span | Streamed) {
    this.account = account;
    const whole = 'address' in bytes;
    this.address = this.#start = whole ? bytes.address : 0;
    this.length = whole ? bytes.length : 0;
    this.#unread = bytes.length - this.length;
    this.#source = whole ? undefined : bytes;
    if (this.#start !== 0) account.allocator.retain(this.#start);
  }

  /** The bytes left in the page, in the window or not. */
  get remaining(): number {
    return this.length + this.#unread;
  }

  consume(bytes: number): void {
    this.address += bytes;
    this.length -= bytes;
  }

  /** Moves the window on, keeping what is not consumed. `what` names what the page lacks, if it has no more. */
  async more(what: string): Promise<void> {
    const inflater = this.#source?.inflater;
    if (!inflater || this.#unread === 0) throw corrupt(`a page ends before all its ${what}, or they are malformed`);
    const end = this.address + this.length;
    const kept = Math.max(this.length, Math.min(inflater.history, end - this.#start));
    // The last piece takes any padding with it, so that the page's end is checked before its last values are used.
    const step = Math.max(PIECE, this.length);
    const room = this.#unread < 2 * step ? this.#unread : step;
    const start = this.account.allocate(kept + room);
    this.account.heap.kernels.copy(start, end - kept, kept);
    this.#release();
    this.#start = start;
    this.address = start + kept - this.length;
    const made = await inflater.inflate(start, start + kept, room, room === this.#unread);
    this.length += made;
    this.#unread -= made;
  }

  /** Brings the next `bytes` into the window. */
  need(bytes: number, what: string): MaybePromise<void> {
    if (bytes > this.remaining) throw corrupt(`a page ends before all its ${what}`);
    return this.length < bytes ? this.more(what).then(() => this.need(bytes, what)) : undefined;
  }

  /** Passes over the next `bytes`, in the window or not. */
  async pass(bytes: number, what: string): Promise<void> {
    let left = bytes;
    while (left > this.length) {
      left -= this.length;
      this.consume(this.length);
      await this.more(what);
    }
    this.consume(left);
  }

  /**
   * A second stream, `offset` bytes ahead of this one, which decompresses the page again up to there. It closes with
   * this one. Only for a page that is not in memory whole.
   */
  async fork(offset: number, what: string): Promise<PageStream> {
    const fork = new PageStream(this.account, this.#source!.again());
    this.#forks.push(fork);
    await fork.pass(fork.remaining - this.remaining + offset, what);
    return fork;
  }

  /** Takes the next `bytes` as a stream of their own. */
  split(bytes: number, what: string): MaybePromise<PageStream> {
    return andThen(this.need(bytes, what), () => {
      const part = new PageStream(this.account, { address: this.address, length: bytes });
      this.consume(bytes);
      return part;
    });
  }

  /** As `split`, for bytes that follow their u32 length. */
  splitPrefixed(what: string): MaybePromise<PageStream> {
    return andThen(this.need(4, what), () => {
      const bytes = this.account.heap.kernels.readUnaligned(this.address, 4);
      this.consume(4);
      return this.split(bytes, what);
    });
  }

  close(): void {
    this.#release();
    this.#start = 0;
    this.#source?.inflater.close();
    for (const fork of this.#forks.splice(0)) fork.close();
  }

  #release(): void {
    if (this.#start !== 0) this.account.allocator.release(this.#start);
  }
}
