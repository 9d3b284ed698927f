import type { Arena } from '../../memory/arena.js';
import type { Span } from '../../memory/heap.js';
import { KIB } from '../../memory/sizes.js';

const HASH_TABLE = 32 * KIB;

/** Some bytes as one Snappy block. It has `room` bytes before it, for a header. */
export function encodeSnappy(arena: Arena, { address, length }: Span, room = 0): Span {
  const target = room + arena.allocate(room + 32 + length + Math.ceil(length / 6));
  return { address: target, length: arena.kernels.snappyEncode(target, address, length, arena.allocate(HASH_TABLE)) };
}
