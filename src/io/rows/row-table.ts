import { isPlainObject } from '../../errors/messages.js';
import { MAX_VARIANT_DEPTH } from '../../kernels/codes.js';
import { ConversionError, describe } from './conversion-error.js';
import { deepCopy } from './deep-copy.js';
import { PreciseDate } from './precise-date.js';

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
  let bytes = VALUE_BYTES;
  if (Array.isArray(value) || value instanceof Map) {
    const parts = value instanceof Map ? [...value].flat() : value;
    for (let part = 0; part < parts.length && bytes < Infinity; part++) bytes += sizeOf(parts[part], depth + 1);
    return bytes;
  }
  // This is several times faster than `Object.values`.
  for (const name in value) {
    if (hasOwn.call(value, name)) bytes += sizeOf((value as Record<string, unknown>)[name], depth + 1);
    if (bytes === Infinity) break;
  }
  return bytes;
}

/** A row as it is now. A value that contains itself is left for `RowTable` to refuse. */
export function copyOfRow(row: Readonly<Record<string, unknown>>): Record<string, unknown> {
  const copy = { ...row };
  for (const name in copy) {
    const value = copy[name];
    if (typeof value === 'object' && hasOwn.call(copy, name) && sizeOf(value) < Infinity) copy[name] = deepCopy(value);
  }
  return copy;
}

/** Objects, taken apart into the values of each key as they arrive. A key that an object lacks is undefined there. */
export class RowTable {
  length = 0;
  /** About what the rows will take as columns. It is kept only by `add`. */
  bytes = 0;
  /** In the order that they were first met. */
  readonly names: string[] = [];
  readonly #columns: unknown[][] = [];
  /** For each column, the times that its borrowed dates had when they were added. */
  readonly #times: number[][] = [];
  readonly #positions = new Map<string, number>();

  /** Adds a row. Anything but an object is a `ConversionError`. With `isBorrowed`, its owner may change it later. */
  add(row: unknown, isBorrowed = false): void {
    if (!isRecord(row)) {
      throw new ConversionError(this.length, `a row is a plain object, but this is ${describe(row)}.`, 'INVALID_VALUE');
    }
    this.addFields(row, true, isBorrowed);
  }

  /** Adds an object, or with nothing, a row that has no key. */
  addFields(object: Readonly<Record<string, unknown>> | undefined, measured = false, isBorrowed = false): void {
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
      if (measured) bytes += sizeOf(value);
      if (bytes === Infinity) {
        const problem = `it is nested over ${MAX_VARIANT_DEPTH} deep. Does it contain itself?`;
        throw new ConversionError(length, problem, 'INVALID_VALUE').within(name);
      }
      column.push(isBorrowed && typeof value === 'object' && value !== null ? this.#keep(value, position - 1) : value);
    }
    this.length++;
    // Keys that a row lacks take room too.
    this.bytes += Math.max(bytes, VALUE_BYTES * names.length);
  }

  /** One value for each row. */
  valuesOf(name: string): readonly unknown[] {
    const position = this.#positions.get(name) ?? -1;
    const column = this.#columns[position] ?? [];
    this.#times[position]?.forEach((time, row) => {
      if ((column[row] as Date).getTime() !== time) column[row] = new Date(time);
    });
    return this.#padded(column);
  }

  set(name: string, row: number, value: unknown): void {
    this.#padded(this.#columns[this.#positionOf(name)]!)[row] = value;
  }

  /** Dates are common in flat rows and seldom change, and to note a time costs far less than to copy a date. */
  #keep(value: object, position: number): unknown {
    if (!(value instanceof Date) || value instanceof PreciseDate) return deepCopy(value);
    this.#times[position]![this.length] = value.getTime();
    return value;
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
    this.#times.push([]);
    return this.names.push(name) - 1;
  }
}
