import { laneOf, makeColumn, widthOf } from '../../compute/column.js';
import { fit } from '../../compute/expression/arithmetic.js';
import { SpillwayError } from '../../errors.js';
import { Lane, Packed } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { TICKS_PER_SECOND, typeName } from '../../plan/types.js';
import type { Span } from './codecs.js';
import { corrupt } from './faults.js';
import { Physical } from './format.js';
import type { LeafType } from './leaf-type.js';

/** The bytes of a span, which is what a byte string is decoded to at first. */
export const SPAN = 8;

const STORED_WIDTHS = [0, 4, 8, 12, 4, 8];

/** The bytes of one PLAIN value, or 0 for bits and for strings of any length. */
export function storedWidth({ physical, fixedLength }: LeafType): number {
  return STORED_WIDTHS[physical] ?? fixedLength;
}

/** The lane that a leaf is decoded to. It may be narrower than its type's. */
export function decodedLane({ physical, type }: LeafType): Lane {
  return type.kind === 'decimal' && physical <= Physical.INT64 ? Lane.I64 : laneOf(type);
}

/** Reads PLAIN values into their lane; byte strings become spans of the page. */
export class PlainReader {
  readonly #leaf: LeafType;
  readonly #lane: Lane;
  readonly #page: Span;
  /** In bytes, or for booleans in bits. */
  #position = 0;

  constructor(leaf: LeafType, page: Span) {
    this.#leaf = leaf;
    this.#lane = decodedLane(leaf);
    this.#page = page;
  }

  /** Whether the page is long enough that it could hold this many values. */
  couldHold(count: number): boolean {
    const least = this.#leaf.physical === Physical.BOOLEAN ? 1 / 8 : storedWidth(this.#leaf) || 4;
    return count * least <= this.#page.length;
  }

  /** Writes the next `count` values to `target`, from row `start` on. */
  read(arena: Arena, target: Address, start: number, count: number): void {
    const { kernels } = arena;
    const { physical, type } = this.#leaf;
    const lane = this.#lane;
    if (physical === Physical.BOOLEAN) {
      kernels.copyBits(target, start, this.#page.address, this.#advance(count, 8), count);
    } else if (lane === Lane.Bytes) this.#spans(arena, target + start * SPAN, count);
    else if (physical >= Physical.BYTE_ARRAY && type.kind === 'decimal') {
      const spans = arena.allocate(count * SPAN);
      this.#spans(arena, spans, count);
      if (kernels.spansToIntegers(widthOf(lane), target + start * widthOf(lane), spans, count)) return;
      throw corrupt(`a value does not fit ${typeName(type)}`);
    } else this.#numbers(arena, target + start * widthOf(lane), count);
  }

  skip(arena: Arena, count: number): void {
    const { physical } = this.#leaf;
    if (physical === Physical.BYTE_ARRAY) this.#spans(arena, arena.allocate(count * SPAN), count);
    else if (physical === Physical.BOOLEAN) this.#advance(count, 8);
    else this.#advance(count * storedWidth(this.#leaf));
  }

  #numbers(arena: Arena, target: Address, count: number): void {
    const { kernels } = arena;
    const { physical, type } = this.#leaf;
    const width = storedWidth(this.#leaf);
    const source = this.#page.address + this.#advance(count * width);
    const unsigned = type.kind === 'int' && !type.signed;
    if (width === widthOf(this.#lane)) kernels.copy(target, source, count * width);
    else if (physical === Physical.INT32) kernels.unpack(unsigned ? Packed.U32 : Packed.I32, target, source, count);
    else if (physical === Physical.INT64) kernels.unpack(Packed.U64, target, source, count);
    else if (type.kind !== 'timestamp') kernels.unpack(width === 4 ? Packed.F32 : Packed.F16, target, source, count);
    else if (!kernels.readInt96(target, source, TICKS_PER_SECOND.ns / TICKS_PER_SECOND[type.unit], count)) {
      throw new SpillwayError(
        'OVERFLOW',
        `a value does not fit ${typeName(type)} exactly. Use the schema option to choose another unit: ` +
          '"timestamp" reaches far dates, and "timestamp(ns)" keeps nanoseconds.',
      );
    }
    if (type.kind === 'int' && type.bits < 32) {
      const column = makeColumn(Lane.I32, count, 0, target);
      if (fit(arena, { column, failed: 0 }, type).failed !== 0) throw corrupt(`a value does not fit ${typeName(type)}`);
    }
  }

  #spans({ kernels }: Arena, target: Address, count: number): void {
    const { address, length } = this.#page;
    const { physical, fixedLength } = this.#leaf;
    if (physical === Physical.FIXED_LEN_BYTE_ARRAY) {
      kernels.fixedSpans(target, address + this.#advance(count * fixedLength), fixedLength, count);
      return;
    }
    const used = kernels.readPrefixedSpans(target, address + this.#position, length - this.#position, count);
    this.#advance(used < 0 ? Infinity : used);
  }

  /** Moves on, and returns the position before. */
  #advance(amount: number, perByte = 1): number {
    if (this.#position + amount > this.#page.length * perByte) throw corrupt('a page ends before all its values');
    this.#position += amount;
    return this.#position - amount;
  }
}
