import { MAX_VARIANT_DEPTH } from '../../kernels/codes.js';
import { isPlainObject } from '../../plan/mistakes.js';
import { describe, Misfit } from './misfit.js';

/** What a value is taken to need beside its text or bytes. */
const VALUE_BYTES = 8;

const { hasOwnProperty: hasOwn, toString: tagOf } = Object.prototype;

/**
 * Whether the value's own properties are all there is to it. An instance of a class passes, unless it shows that its
 * content lies elsewhere, since that would be lost without a word.
 */
export function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return false;
  if (isPlainObject(value)) return true;
  return tagOf.call(value) === '[object Object]' && !('toJSON' in value) && Object.keys(value).length > 0;
}

/** About what a value takes in a column. It is infinite for one that is nested too deep for any. */
export function sizeOf(value: unknown, depth = 0): number {
  if (typeof value === 'string') return VALUE_BYTES + value.length;
  if (typeof value !== 'object' || value === null || value instanceof Date) return VALUE_BYTES;
  if (ArrayBuffer.isView(value)) return VALUE_BYTES + value.byteLength;
  if (depth > MAX_VARIANT_DEPTH) return Infinity;
  const parts = Array.isArray(value) ? value : value instanceof Map ? [...value].flat() : Object.values(value);
  let bytes = VALUE_BYTES;
  for (let part = 0; part < parts.length && bytes < Infinity; part++) bytes += sizeOf(parts[part], depth + 1);
  return bytes;
}

/** Objects, taken apart into the values of each key as they arrive. A key that an object lacks is undefined there. */
export class RowTable {
  length = 0;
  /** About what the rows will take as columns. It is kept only by `add`. */
  bytes = 0;
  /** In the order that they were first met. */
  readonly names: string[] = [];
  readonly #columns: unknown[][] = [];
  readonly #positions = new Map<string, number>();

  /** Adds a row. Anything but an object is a `Misfit`. */
  add(row: unknown): void {
    if (!isRecord(row)) {
      throw new Misfit(this.length, `a row is a plain object, but this is ${describe(row)}.`, 'INVALID_VALUE');
    }
    this.addFields(row, true);
  }

  /** Adds an object, or with nothing, a row that has no key. */
  addFields(object: Readonly<Record<string, unknown>> | undefined, measured = false): void {
    const { names, length } = this;
    const columns = this.#columns;
    let position = 0;
    let bytes = 0;
    for (const name in object) {
      if (!hasOwn.call(object, name)) continue;
      // Most objects have the keys of the one before, in the same order.
      if (names[position] !== name) position = this.#positionOf(name);
      const value = object[name];
      const column = columns[position++]!;
      while (column.length < length) column.push(undefined);
      column.push(value);
      if (measured) bytes += sizeOf(value);
      if (bytes === Infinity) {
        const problem = `it is nested over ${MAX_VARIANT_DEPTH} deep. Does it contain itself?`;
        throw new Misfit(length, problem, 'INVALID_VALUE').within(name);
      }
    }
    this.length++;
    // Keys that a row lacks take room too.
    this.bytes += Math.max(bytes, VALUE_BYTES * names.length);
  }

  /** One value for each row. */
  valuesOf(name: string): readonly unknown[] {
    return this.#padded(this.#columns[this.#positions.get(name) ?? -1] ?? []);
  }

  set(name: string, row: number, value: unknown): void {
    this.#padded(this.#columns[this.#positionOf(name)]!)[row] = value;
  }

  #padded(column: unknown[]): unknown[] {
    while (column.length < this.length) column.push(undefined);
    return column;
  }

  #positionOf(name: string): number {
    const known = this.#positions.get(name);
    if (known !== undefined) return known;
    this.#positions.set(name, this.names.length);
    this.#columns.push([]);
    return this.names.push(name) - 1;
  }
}
