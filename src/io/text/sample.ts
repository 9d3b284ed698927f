import type { Arena } from '../../memory/arena.js';
import { STRING } from '../../types/data-type.js';
import { buildStrings } from '../rows/build-text.js';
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

  get isEmpty(): boolean {
    return !this.#hasLongText && this.#places.size === 0;
  }

  without(texts: readonly string[]): ColumnSample<Place> {
    const rest = new ColumnSample<Place>();
    for (const [other, place] of this.#places) if (!texts.includes(other)) rest.add(other, place);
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
      const { failure } = readValues(arena, buildStrings(arena, texts.slice(start, start + size), STRING), reading);
      arena.reset();
      if (failure !== undefined) return texts[start + failure];
    }
    return undefined;
  }
}
