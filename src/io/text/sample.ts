import { type Column, makeColumn } from '../../compute/column/column.js';
import { decodeSpans } from '../../compute/column/strings.js';
import { shifted } from '../../compute/column/take.js';
import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { readValues, type TextReading } from './values.js';

/** No number or date has more bytes, unless it has more digits than any type keeps. */
const LONGEST_VALUE = 128;
/** Most readings fail at once, so few values are tried first. The rest go in slices that fit any budget. */
const FIRST_SLICE = 16;
const SLICE = 1024;

/**
 * The texts that a column has in the first rows. They lie end to end as UTF-8, since most are only ever seen by kernels.
 * An empty one stands for null.
 */
export class ColumnSample<Place = unknown> {
  #bytes = Buffer.alloc(0);
  #offsets = new Uint32Array(1);
  #count = 0;
  /** Where the texts from each index on came from. */
  readonly #origins: { readonly start: number; placeOf(row: number): Place }[] = [];
  /** Once it is set, the column is text whatever follows, and nothing more is kept. */
  #hasLongText = false;
  #texts: string[] | undefined;

  add(text: string, place: Place): void {
    const size = Buffer.byteLength(text);
    this.#hasLongText ||= size > LONGEST_VALUE;
    if (this.#hasLongText) return;
    const at = this.#extend(1, size, () => place);
    this.#offsets[this.#count] = at + this.#bytes.write(text, at);
  }

  /** Adds strings that have no dictionary and start at offset 0, and whose nulls are empty. */
  addColumn(arena: Arena, { values, offsets, length }: Column, placeOf: (row: number) => Place): void {
    const { heap, kernels } = arena;
    this.#hasLongText ||= kernels.longestString(offsets, length) > LONGEST_VALUE;
    if (this.#hasLongText) return;
    const size = heap.u32(offsets + 4 * length);
    const at = this.#extend(length, size, placeOf);
    this.#bytes.set(heap.bytes(values, size), at);
    this.#offsets.set(
      heap.view(Uint32Array, shifted(arena, offsets + 4, at, length), length),
      this.#count - length + 1,
    );
  }

  /** Those that are not null, in their order and with repeats. To make strings of them all is slow. */
  get texts(): readonly string[] {
    this.#texts ??= this.#decode().filter((text) => text !== '');
    return this.#texts;
  }

  /** All the texts as one, with nothing between them. It serves to search for ASCII quickly. */
  get joined(): string {
    return this.#bytes.toString('latin1', 0, this.#size);
  }

  get isEmpty(): boolean {
    return !this.#hasLongText && this.#size === 0;
  }

  /** The first text that is not null. */
  get first(): string | undefined {
    const end = this.#offsets.subarray(0, this.#count + 1).find((offset) => offset > 0);
    return end === undefined ? undefined : this.#bytes.toString('utf8', 0, end);
  }

  without(texts: readonly string[]): ColumnSample<Place> {
    const [rest, unwanted] = [new ColumnSample<Place>(), new Set(['', ...texts])];
    for (const [index, text] of this.#decode().entries()) {
      if (unwanted.has(text)) continue;
      unwanted.add(text);
      rest.add(text, this.#placeAt(index));
    }
    rest.#hasLongText = this.#hasLongText;
    return rest;
  }

  /** Where a text was first seen. */
  placeOf(text: string): Place {
    return this.#placeAt(this.#decode().indexOf(text));
  }

  /** Whether there are texts, and all can be read so. It is the kernels that say, as they will for later rows. */
  fits(arena: Arena, reading: TextReading): boolean {
    return !this.#hasLongText && this.#size > 0 && this.failure(arena, reading) === undefined;
  }

  failure(arena: Arena, reading: TextReading): string | undefined {
    for (let start = 0, size = FIRST_SLICE; start < this.#count; start += size, size = SLICE) {
      const { failure } = readValues(arena, this.#slice(arena, start, Math.min(size, this.#count - start)), reading);
      arena.reset();
      if (failure !== undefined)
        return this.#bytes.toString('utf8', this.#offsets[start + failure], this.#offsets[start + failure + 1]);
    }
    return undefined;
  }

  get #size(): number {
    return this.#offsets[this.#count]!;
  }

  /** Counts some more texts, whose bytes and offsets the caller writes. Returns where the bytes go. */
  #extend(count: number, size: number, placeOf: (row: number) => Place): number {
    const at = this.#size;
    this.#origins.push({ start: this.#count, placeOf });
    this.#texts = undefined;
    this.#count += count;
    if (at + size > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * (at + size));
    if (this.#count >= this.#offsets.length) {
      const offsets = new Uint32Array(2 * this.#count + 1);
      offsets.set(this.#offsets);
      this.#offsets = offsets;
    }
    return at;
  }

  #decode(): string[] {
    return decodeSpans(this.#bytes, this.#offsets, this.#count);
  }

  #placeAt(index: number): Place {
    let [low, high] = [0, this.#origins.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if (this.#origins[middle]!.start <= index) low = middle;
      else high = middle;
    }
    const { start, placeOf } = this.#origins[low]!;
    return placeOf(index - start);
  }

  #slice(arena: Arena, start: number, length: number): Column {
    const own = this.#offsets.subarray(start, start + length + 1);
    const values = arena.copyOf(this.#bytes.subarray(own[0], own[length]));
    const copied = arena.copyOf(new Uint8Array(own.buffer, own.byteOffset, own.byteLength));
    const validity = arena.allocate(4 * Math.ceil(length / 32));
    arena.kernels.markFilled(validity, copied, 4, 0, length);
    return makeColumn(StorageType.Bytes, length, validity, values, shifted(arena, copied, -own[0]!, length + 1));
  }
}
