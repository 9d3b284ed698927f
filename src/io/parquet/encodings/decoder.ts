import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';

/** Decodes the values of one page. */
export interface Decoder {
  /** Writes up to `count` values to `target`, from position `start` on, and returns how many the page's window held. */
  read(arena: Arena, target: Address, start: number, count: number): number;
  /** As `read`, where there is a quicker way to pass over values. */
  skip?(count: number): number;
}
