// The layout of a token is drawn in kernels/assembly/shared/json/tokens.ts.
import { JSON_KIND_BITS, JsonKind } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap, Span } from '../../memory/heap.js';
import { bitmapBytes } from '../column/column.js';

export const TOKEN_BYTES = 8;
/** Room for any string that a kernel tries as a date. */
export const MOMENT_BYTES = 128;

/** Where some JSON values are in their text. */
export interface JsonTokens {
  readonly address: Address;
  readonly length: number;
}

/** Some `JsonKind`s, as a bit for each. */
export type JsonKinds = number;

export function kindsOf(...kinds: readonly JsonKind[]): JsonKinds {
  return kinds.reduce((bits, kind) => bits | (1 << kind), 0);
}

export const NO_VALUE = kindsOf(JsonKind.Absent, JsonKind.Null);
export const STRINGS = kindsOf(JsonKind.String, JsonKind.Escaped);
export const ANY_VALUE = 0xff & ~NO_VALUE;

export function tokenAt(
  heap: Heap,
  { address }: Pick<JsonTokens, 'address'>,
  index: number,
): Span & { kind: JsonKind } {
  const token = address + TOKEN_BYTES * index;
  const word = heap.u32(token + 4);
  return { address: heap.u32(token), length: word >>> JSON_KIND_BITS, kind: word & ((1 << JSON_KIND_BITS) - 1) };
}

export function textOf(heap: Heap, { address, length }: Span): string {
  return heap.bytes(address, length).toString();
}

/** A bit for each token of these kinds, or 0 if all are, and the kinds that any token has. */
export function markKinds(arena: Arena, tokens: JsonTokens, kinds: JsonKinds): { bits: Address; seen: JsonKinds } {
  const bits = arena.allocate(bitmapBytes(tokens.length));
  const seen = arena.kernels.markJsonKinds(bits, tokens.address, tokens.length, kinds);
  return { bits: seen & ~kinds ? bits : 0, seen };
}

/** The slots of a hash table for `count` entries: a power of two, and at least twice as many. */
export function slotsFor(count: number): number {
  return 2 ** Math.ceil(Math.log2(2 * count + 1));
}
