// Columns of the strings that JavaScript has computed. Half of a surrogate pair becomes U+FFFD, so they hold UTF-8.
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { filledBits } from '../../column/bitmap.js';
import {
  bitmapBytes,
  type Column,
  MAX_COLUMN_BYTES,
  makeColumn,
  makeList,
  type Selection,
} from '../../column/column.js';
import { allocateOffsets } from '../../column/strings.js';
import { checkColumnBytes } from '../../column/take.js';

/** Up to this many characters, a loop copies ASCII sooner than a call into Node does. */
const SHORT_TEXT = 64;
const FIRST_BEYOND_ASCII = 0x80;
/** The most bytes of UTF-8 for one unit of UTF-16. */
const BYTES_PER_UNIT = 3;
/** Room for this many bytes a unit is enough for most text in Latin letters. */
const LIKELY_BYTES_PER_UNIT = 1.125;

/** Copies a text as if it were ASCII, and says whether it is. */
function copyAscii(target: Uint8Array, at: number, text: string): boolean {
  let seen = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    target[at + index] = code;
    seen |= code;
  }
  return seen < FIRST_BEYOND_ASCII;
}

/** Writes strings end to end. It is told how many there are, and how many units of UTF-16 they have. */
class StringWriter {
  readonly #arena: Arena;
  readonly #offsets: Address;
  readonly #ends: Uint32Array;
  #values: Address = 0;
  #target!: Buffer;
  #size = 0;
  length = 0;

  constructor(arena: Arena, count: number, units: number) {
    this.#arena = arena;
    this.#offsets = allocateOffsets(arena, count);
    this.#ends = arena.heap.view(Uint32Array, this.#offsets, count + 1);
    this.#grow(units, Math.ceil(LIKELY_BYTES_PER_UNIT * units));
  }

  write(text: string): void {
    const size = this.#size;
    if (size + BYTES_PER_UNIT * text.length > this.#target.length) {
      const needed = size + Buffer.byteLength(text);
      if (needed > this.#target.length) this.#grow(needed, 2 * this.#target.length);
    }
    const isCopied = text.length <= SHORT_TEXT && copyAscii(this.#target, size, text);
    this.#size += isCopied ? text.length : this.#target.write(text, size);
    this.#ends[++this.length] = this.#size;
  }

  finish(validity: Address): Column {
    return makeColumn(StorageType.Bytes, this.length, validity, this.#values, this.#offsets);
  }

  #grow(needed: number, wanted: number): void {
    const capacity = Math.max(checkColumnBytes(needed), Math.min(wanted, MAX_COLUMN_BYTES));
    const values = this.#arena.allocate(capacity);
    this.#arena.kernels.copy(values, this.#values, this.#size);
    this.#values = values;
    this.#target = this.#arena.heap.bytes(values, capacity);
  }
}

function unitsOf(strings: readonly (string | undefined)[]): number {
  let units = 0;
  for (let index = 0; index < strings.length; index++) units += strings[index]?.length ?? 0;
  return units;
}

/** `length` rows, of which the selected ones ascend and have a string each. The others are null, as undefined is. */
export function textsAt(
  arena: Arena,
  length: number,
  { rows, count }: Selection,
  strings: readonly (string | undefined)[],
): Column {
  const writer = new StringWriter(arena, length, unitsOf(strings));
  const validity = filledBits(arena, length, false);
  const bits = arena.heap.bytes(validity, bitmapBytes(length));
  const selected = arena.heap.view(Uint32Array, rows, count);
  let present = 0;
  for (let row = 0, index = 0; row < length; row++) {
    const text = index < count && selected[index] === row ? strings[index++] : undefined;
    writer.write(text ?? '');
    if (text === undefined) continue;
    bits[row >> 3]! |= 1 << (row & 7);
    present++;
  }
  return writer.finish(present === length ? 0 : validity);
}

/** As `textsAt`, for lists. Those of the other rows are empty, and so is an item that is undefined. */
export function listsAt(
  arena: Arena,
  length: number,
  validity: Address,
  { rows, count }: Selection,
  lists: readonly (readonly (string | undefined)[])[],
): Column {
  let [items, units] = [0, 0];
  for (const list of lists) {
    items += list.length;
    units += unitsOf(list);
  }
  const writer = new StringWriter(arena, items, units);
  const offsets = allocateOffsets(arena, length);
  const ends = arena.heap.view(Uint32Array, offsets, length + 1);
  const selected = arena.heap.view(Uint32Array, rows, count);
  for (let row = 0, index = 0; row < length; row++) {
    if (index < count && selected[index] === row) for (const text of lists[index++]!) writer.write(text ?? '');
    ends[row + 1] = writer.length;
  }
  return makeList(length, validity, offsets, writer.finish(0));
}
