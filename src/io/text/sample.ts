import { type Column, makeColumn } from '../../compute/column/column.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { readValues, type TextReading } from './values.js';

/** No number or date is longer, unless it has more digits than any type keeps. */
const LONGEST_VALUE = 128;
/** Most readings fail at once, so few values are tried first. The rest go in slices that fit any budget. */
const FIRST_SLICE = 16;
const SLICE = 512;

/** The different texts that a column has in the first rows. */
export class ColumnSample<Place = unknown> {
  readonly #places = new Map<string, Place>();
  #hasLongText = false;

  add(text: string, place: Place): void {
    if (text.length > LONGEST_VALUE) this.#hasLongText = true;
    else if (!this.#places.has(text)) this.#places.set(text, place);
  }

  get texts(): string[] {
    return [...this.#places.keys()];
  }

  without(text: string): ColumnSample<Place> {
    const rest = new ColumnSample<Place>();
    for (const [other, place] of this.#places) if (other !== text) rest.add(other, place);
    rest.#hasLongText = this.#hasLongText;
    return rest;
  }

  /** Where a text was first seen. */
  placeOf(text: string): Place {
    return this.#places.get(text)!;
  }

  /** Whether there are texts, and all can be read so. It is the kernels that say, as they will for later rows. */
  fits(arena: Arena, reading: TextReading): boolean {
    return !this.#hasLongText && this.#places.size > 0 && this.failure(arena, reading) === undefined;
  }

  failure(arena: Arena, reading: TextReading): string | undefined {
    const { texts } = this;
    for (let start = 0, size = FIRST_SLICE; start < texts.length; start += size, size = SLICE) {
      const { failure } = readValues(arena, columnOf(arena, texts.slice(start, start + size)), reading);
      arena.reset();
      if (failure !== undefined) return texts[start + failure];
    }
    return undefined;
  }
}

function columnOf(arena: Arena, texts: readonly string[]): Column {
  const offsets = new Uint32Array(texts.length + 1);
  for (const [row, text] of texts.entries()) offsets[row + 1] = offsets[row]! + Buffer.byteLength(text);
  const values = arena.copyOf(Buffer.from(texts.join('')));
  return makeColumn(StorageType.Bytes, texts.length, 0, values, arena.copyOf(new Uint8Array(offsets.buffer)));
}
