import type { Arena } from '../../memory/arena.js';
import { BOOL, DATE, type DataType, FLOAT64, INTEGER, NULL, STRING, VARIANT } from '../../types/data-type.js';
import { MAX_DEPTH } from '../../types/type-names.js';
import { fitsType } from '../rows/build.js';
import { numberReading } from '../text/infer.js';
import { ColumnSample } from '../text/sample.js';
import { Numeral } from './parse.js';
import { NOT_FINITE } from './values.js';

/** Objects with more keys than this between them have data for keys, and would make a column of each. */
const MAX_STRUCT_FIELDS = 512;
/** So many strings fit any budget, since only short ones are tried. */
const SLICE = 512;
const ISO_START = /^(\d{4}|[+-]\d{6})-\d\d-\d\d(.{0,32})$/;
const ZONE = /Z$|[+-]\d\d(:?\d\d)?$/;

/** What the values at one path of a sample have been. */
export class JsonShape {
  #hasBools = false;
  #hasFractions = false;
  #hasNumbers = false;
  /** Those that a number could not hold as they were written. */
  readonly #numerals = new ColumnSample<undefined>();
  #hasNumerals = false;
  /** The strings, for as long as all might be dates or floats. */
  #strings: Set<string> | 'text' | undefined;
  #items: JsonShape | undefined;
  #fields: Map<string, JsonShape> | undefined;
  #isVariant = false;

  add(value: unknown, depth = 1): void {
    if (value === null || this.#isVariant) return;
    if (typeof value === 'boolean') this.#hasBools = true;
    else if (typeof value === 'string') this.#addString(value);
    else if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Numeral) this.#addNumber(value);
    else if (depth >= MAX_DEPTH) this.#isVariant = true;
    else if (Array.isArray(value)) {
      this.#items ??= new JsonShape();
      for (const item of value) this.#items.add(item, depth + 1);
    } else {
      this.#fields ??= new Map();
      for (const [name, part] of Object.entries(value as object)) shapeAt(this.#fields, name).add(part, depth + 1);
      this.#isVariant = this.#fields.size > MAX_STRUCT_FIELDS;
    }
  }

  /** The type that holds them all. Values of several kinds make a variant. */
  type(arena: Arena): DataType {
    const strings = this.#strings;
    const spellsFloats =
      this.#hasNumbers && strings instanceof Set && [...strings].every((text) => NOT_FINITE.has(text));
    const kinds = [this.#hasBools, this.#hasNumbers, strings && !spellsFloats, this.#items, this.#fields];
    if (this.#isVariant || kinds.filter(Boolean).length > 1) return VARIANT;
    if (this.#hasBools) return BOOL;
    if (this.#hasNumbers) return spellsFloats ? FLOAT64 : this.#numberType(arena);
    if (strings) return (strings !== 'text' && timeType(arena, [...strings])) || STRING;
    if (this.#items) return { kind: 'list', item: { type: this.#items.type(arena), nullable: true } };
    if (!this.#fields) return NULL;
    const fields = [...this.#fields].map(([name, shape]) => ({ name, type: shape.type(arena), nullable: true }));
    return { kind: 'struct', fields };
  }

  #addString(text: string): void {
    if (this.#strings === 'text') return;
    if (ISO_START.test(text) || NOT_FINITE.has(text)) this.#strings = (this.#strings ?? new Set()).add(text);
    else this.#strings = 'text';
  }

  #addNumber(value: number | bigint | Numeral): void {
    this.#hasNumbers = true;
    if (typeof value !== 'number') this.#hasNumerals = true;
    else if (!Number.isInteger(value)) this.#hasFractions = true;
    this.#numerals.add(value instanceof Numeral ? value.text : String(value), undefined);
  }

  /** Where no type holds every digit, reading as floats names the first value that would lose some. */
  #numberType(arena: Arena): DataType {
    if (this.#hasNumerals) return numberReading(arena, this.#numerals, {})?.type ?? FLOAT64;
    return this.#hasFractions ? FLOAT64 : INTEGER;
  }
}

export function shapeAt(shapes: Map<string, JsonShape>, name: string): JsonShape {
  const shape = shapes.get(name) ?? new JsonShape();
  shapes.set(name, shape);
  return shape;
}

function timeType(arena: Arena, texts: readonly string[]): DataType | undefined {
  const clocks = texts.map((text) => ISO_START.exec(text)?.[2] ?? '');
  const zone = clocks.some((clock) => ZONE.test(clock)) ? 'UTC' : null;
  const timestamps = (['us', 'ns'] as const).map((unit) => ({ kind: 'timestamp', unit, zone }) as const);
  return (clocks.some(Boolean) ? timestamps : [DATE]).find((type) => fits(arena, texts, type));
}

function fits(arena: Arena, texts: readonly string[], type: DataType): boolean {
  for (let start = 0; start < texts.length; start += SLICE) {
    if (!fitsType(arena, texts.slice(start, start + SLICE), type, true)) return false;
  }
  return true;
}
