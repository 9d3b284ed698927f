// Texts that JavaScript works on and then drops. All those of a batch cross as one string of UTF-16, since a call into
// Node for each would cost more than most work on it. Half of a surrogate pair comes back as U+FFFD.
import { constants } from 'node:buffer';
import { SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { filledBits } from '../column/bitmap.js';
import { bitmapBytes, type Column, makeList, offsetSpan, type Selection } from '../column/column.js';
import { allocateOffsets, measureAndWriteStrings } from '../column/strings.js';
import { flatten, take } from '../column/take.js';

const UNIT_BYTES = 2;

/** The error for more text than one of JavaScript's strings can hold. */
export function stringTooLong(): SpillwayError {
  return new SpillwayError(
    'LIMIT_EXCEEDED',
    `A text or its result has over ${constants.MAX_STRING_LENGTH} characters, which is the limit for RegExp and URL.`,
  );
}

/** The texts of some rows that ascend and are not null. Each string keeps all the others alive. */
export function stringsAt({ account, heap, kernels }: Arena, column: Column, selection: Selection): string[] {
  const { count } = selection;
  if (count === 0) return [];
  using arena = new Arena(account);
  const texts = flatten(arena, count === column.length ? column : take(arena, column, selection));
  const [units, offsets] = [arena.allocate(UNIT_BYTES * offsetSpan(heap, texts)), allocateOffsets(arena, count)];
  kernels.textsToUtf16(units, offsets, texts.values, texts.offsets, count);
  const ends = heap.view(Uint32Array, offsets, count + 1);
  if (ends[count]! > constants.MAX_STRING_LENGTH) throw stringTooLong();
  const whole = heap.bytes(units, UNIT_BYTES * ends[count]!).toString('utf16le');
  const strings = new Array<string>(count);
  for (let index = 0; index < count; index++) strings[index] = whole.slice(ends[index], ends[index + 1]);
  return strings;
}

function columnOfStrings(arena: Arena, strings: readonly string[], validity: Address): Column {
  const { heap, kernels } = arena;
  const { length } = strings;
  using scratch = new Arena(arena.account);
  const offsets = allocateOffsets(scratch, length);
  const ends = heap.view(Uint32Array, offsets, length + 1);
  let total = 0;
  for (let index = 0; index < length; index++) ends[index + 1] = total += strings[index]!.length;
  if (total > constants.MAX_STRING_LENGTH) throw stringTooLong();
  // Strings share their characters until they are joined, so the budget is asked first.
  const units = scratch.allocate(UNIT_BYTES * total);
  heap.bytes(units, UNIT_BYTES * total).write(strings.join(''), 'utf16le');
  return measureAndWriteStrings(arena, length, validity, (target, targetEnds) =>
    kernels.textsFromUtf16(target, targetEnds, units, offsets, length),
  );
}

/** `length` rows, of which the selected ones have a string each. The others are null, as undefined is. */
export function textsAt(
  arena: Arena,
  length: number,
  { rows, count }: Selection,
  strings: readonly (string | undefined)[],
): Column {
  if (count === length && strings.every((text) => text !== undefined)) return columnOfStrings(arena, strings, 0);
  const validity = filledBits(arena, length, false);
  const bits = arena.heap.bytes(validity, bitmapBytes(length));
  const selected = arena.heap.view(Uint32Array, rows, count);
  const texts = new Array<string>(length).fill('');
  for (let index = 0; index < count; index++) {
    const text = strings[index];
    if (text === undefined) continue;
    const row = selected[index]!;
    texts[row] = text;
    bits[row >> 3]! |= 1 << (row & 7);
  }
  return columnOfStrings(arena, texts, validity);
}

/** As `textsAt`, for lists in rows that ascend. Those of the other rows are empty, and so is an item that is undefined. */
export function listsAt(
  arena: Arena,
  length: number,
  validity: Address,
  { rows, count }: Selection,
  lists: readonly (readonly (string | undefined)[])[],
): Column {
  const offsets = allocateOffsets(arena, length);
  const ends = arena.heap.view(Uint32Array, offsets, length + 1);
  const selected = arena.heap.view(Uint32Array, rows, count);
  const items: string[] = [];
  for (let row = 0, index = 0; row < length; row++) {
    if (index < count && selected[index] === row) for (const text of lists[index++]!) items.push(text ?? '');
    ends[row + 1] = items.length;
  }
  return makeList(length, validity, offsets, columnOfStrings(arena, items, 0));
}
