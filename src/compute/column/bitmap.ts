import { BitOp } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { bitmapBytes, type Selection } from './column.js';

/** With this part of the rows selected, most runs of eight have no gap. */
const DENSE = 0.95;

// Wherever these take a bitmap, address 0 stands for one with every bit set, as it does for validity.

export function filledBits(arena: Arena, length: number, value: boolean): Address {
  return arena.filled(bitmapBytes(length), value ? 0xff : 0);
}

export function combineBits(arena: Arena, op: BitOp, left: Address, right: Address, length: number): Address {
  const target = arena.allocate(bitmapBytes(length));
  const real = (bits: Address): Address => bits || filledBits(arena, length, true);
  arena.kernels.combineBits(op, target, real(left), real(right), length);
  return target;
}

export function both(arena: Arena, left: Address, right: Address, length: number): Address {
  return left === 0 || right === 0 ? left || right : combineBits(arena, BitOp.And, left, right, length);
}

export function either(arena: Arena, left: Address, right: Address, length: number): Address {
  return left === 0 || right === 0 ? 0 : combineBits(arena, BitOp.Or, left, right, length);
}

export function except(arena: Arena, left: Address, right: Address, length: number): Address {
  return left === 0 ? invert(arena, right, length) : combineBits(arena, BitOp.AndNot, left, right, length);
}

export function invert(arena: Arena, bits: Address, length: number): Address {
  if (bits === 0) return filledBits(arena, length, false);
  const target = arena.allocate(bitmapBytes(length));
  arena.kernels.invertBits(target, bits, length);
  return target;
}

export function countBits(arena: Arena, bits: Address, length: number): number {
  return bits === 0 ? length : arena.kernels.countBits(bits, length);
}

/** The rows whose bit is set, in order. */
export function selectBits(arena: Arena, bits: Address, length: number): Selection {
  if (bits === 0) return selectRange(arena, 0, length);
  const rows = arena.allocate(4 * length);
  const count = arena.kernels.listBits(rows, bits, length);
  return { rows, count, dense: count >= DENSE * length };
}

export function selectRange(arena: Arena, start: number, count: number): Selection {
  const rows = arena.allocate(4 * count);
  arena.kernels.sequence(rows, start, count);
  return { rows, count };
}
