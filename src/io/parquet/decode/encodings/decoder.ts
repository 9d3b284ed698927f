import type { Arena } from '../../../../memory/arena.js';
import type { Address } from '../../../../memory/heap.js';

/** Where their total is large or unknown, values and levels are decoded this many at a time. */
export const STEP = 8192;

/** Decodes the values of one page. */
export interface Decoder {
  /**
   * Writes up to `count` values to `target`, from position `start` on, and returns their number. That is 0 only if the
   * page's window does not hold the next. Byte strings come in short steps, or in one of about `bytes`.
   */
  read(arena: Arena, target: Address, start: number, count: number, bytes?: number): number;
  /** Passes over `count` values that need no decoding, and gives their address, which may be unaligned. Otherwise 0. */
  view?(arena: Arena, count: number): Address;
  /** As `read`, where there is a quicker way to pass over values. */
  skip?(count: number): number;
  /** Moves the window on, for a decoder that has others than the page's own. */
  more?(): Promise<void>;
}
