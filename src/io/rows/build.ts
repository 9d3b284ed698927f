// From JavaScript values to columns, a column at a time, so that each loop sees one kind of value.
import { isDate } from 'node:util/types';
import {
  type Batch,
  bitmapBytes,
  type Column,
  makeList,
  makeStruct,
  withValidity,
} from '../../compute/column/column.js';
import { nullColumn } from '../../compute/column/operand.js';
import { isPlainObject } from '../../errors/messages.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { childFields, type DataType, type Field, namesOf, type Schema, type Slot } from '../../types/data-type.js';
import { MILLISECONDS_PER_DAY } from '../../types/iso-text.js';
import {
  buildBigIntegers,
  buildBooleans,
  buildDates,
  buildFloats,
  buildIntegers,
  buildIntervals,
  buildTimestamps,
} from './build-numbers.js';
import { buildBytes, buildFromText, buildStrings, buildVariants } from './build-text.js';
import { ConversionError, inField, inItems, notA, type PlaceOf, placing } from './conversion-error.js';
import { dayOf } from './days.js';
import { fieldsOf, isAbsent, itemsOf, type Values } from './parts.js';
import type { RowTable } from './row-table.js';

/** The columns that rows are to become. */
export interface RowLayout {
  readonly schema: Schema;
  /**
   * The columns whose types the user chose. They also take whatever stands for one of their values exactly: a number
   * or digits for an int64 or a decimal, ISO text for a date. Any other takes only what it would give back in a row.
   */
  readonly declared: ReadonlySet<string>;
}

/** The rows as columns. A key or a value that does not fit is an error that names its row and column. */
export function buildBatch(arena: Arena, rows: RowTable, { schema, declared }: RowLayout, placeOf: PlaceOf): Batch {
  const columns = placing(placeOf, () => buildFields(arena, rows, schema, ({ name }) => declared.has(name)));
  return { length: rows.length, columns };
}

/** `owners` are the structs that the fields belong to. */
function buildFields(
  arena: Arena,
  table: RowTable,
  fields: Schema,
  converts: (field: Field) => boolean,
  owners?: Values,
): Column[] {
  const known = namesOf(fields);
  for (const name of table.names) {
    // An undefined value is the same as no key.
    const row = known.has(name) ? -1 : table.valuesOf(name).findIndex((value) => value !== undefined);
    if (row < 0) continue;
    const problem = 'neither the schema nor the sample of first rows had this key. Declare it in the schema option.';
    throw new ConversionError(row, problem).within(name);
  }
  return fields.map((field) =>
    inField(field.name, () => buildColumn(arena, table.valuesOf(field.name), field, converts(field), owners)),
  );
}

/** Values as a column. One that does not fit is a `ConversionError`. */
export function buildColumn(arena: Arena, values: Values, slot: Slot, converts: boolean, owners?: Values): Column {
  const { type, nullable } = slot;
  if (type.kind === 'variant' && !nullable) return buildVariants(arena, values);
  const validity = validityOf(arena, values);
  if (validity !== 0 && !nullable && type.kind !== 'null') {
    const row = values.findIndex((value, index) => isAbsent(value) && !(owners && isAbsent(owners[index])));
    const problem = 'there is no value, but it cannot be null. Give its type in the schema option, without a "!".';
    if (row >= 0) throw new ConversionError(row, problem);
  }
  const column = buildValues(arena, values, validity, type, converts);
  return type.kind === 'null' ? column : withValidity(column, validity);
}

/** Whether the values could be a column of the type. It resets `scratch`. */
export function fitsType(scratch: Arena, values: Values, type: DataType, converts: boolean): boolean {
  try {
    buildColumn(scratch, values, { type, nullable: true }, converts);
    return true;
  } catch (error) {
    if (error instanceof ConversionError) return false;
    throw error;
  } finally {
    scratch.reset();
  }
}

function validityOf(arena: Arena, values: Values): Address {
  const { length } = values;
  let row = 0;
  while (row < length && !isAbsent(values[row])) row++;
  if (row === length) return 0;
  const validity = arena.filled(bitmapBytes(length), 0xff);
  const bits = arena.heap.bytes(validity, bitmapBytes(length));
  for (; row < length; row++) if (isAbsent(values[row])) bits[row >>> 3]! &= ~(1 << (row & 7));
  return validity;
}

function buildValues(arena: Arena, values: Values, validity: Address, type: DataType, converts: boolean): Column {
  switch (type.kind) {
    case 'null': {
      const row = values.findIndex((value) => !isAbsent(value));
      if (row >= 0) throw notA(type, values, row);
      return nullColumn(arena, type, values.length);
    }
    case 'bool':
      return buildBooleans(arena, values, type);
    case 'int':
    case 'integer':
      if (converts && hasText(values)) return buildFromText(arena, values, validity, type, values.map(numberAsText));
      return type.kind === 'int' && type.bits === 64
        ? buildBigIntegers(arena, values, type, converts)
        : buildIntegers(arena, values, type, converts);
    case 'float':
      return buildFloats(arena, values, type, converts);
    case 'decimal':
      return buildFromText(arena, values, validity, type, converts ? values.map(numberAsText) : values);
    case 'uuid':
    case 'time':
      return buildFromText(arena, values, validity, type);
    case 'string':
      return buildStrings(arena, values, type);
    case 'binary':
      return buildBytes(arena, values, type);
    case 'date':
      if (converts && hasText(values)) return buildFromText(arena, values, validity, type, values.map(dayAsText));
      return buildDates(arena, values, type, converts);
    case 'timestamp':
      if (converts && hasText(values)) return buildFromText(arena, values, validity, type, values.map(dateAsText));
      return buildTimestamps(arena, values, type);
    case 'interval':
      return buildIntervals(arena, values, type, converts);
    case 'variant':
      return buildVariants(arena, values);
    case 'list':
    case 'map': {
      const { items, offsets } = itemsOf(converts && type.kind === 'map' ? values.map(objectAsMap) : values, type);
      const child = inItems(offsets, () => {
        if (type.kind === 'map') checkKeys(items);
        return buildColumn(arena, items, childFields(type)[0]!, converts);
      });
      return makeList(values.length, validity, arena.copyOf(new Uint8Array(offsets.buffer)), child);
    }
    case 'struct': {
      const fields = buildFields(arena, fieldsOf(values, type), type.fields, () => converts, values);
      return makeStruct(values.length, validity, fields);
    }
  }
}

function hasText(values: Values): boolean {
  for (let row = 0; row < values.length; row++) if (typeof values[row] === 'string') return true;
  return false;
}

function checkKeys(entries: Values): void {
  const row = entries.findIndex((entry) => isAbsent((entry as { key: unknown }).key));
  if (row >= 0)
    throw new ConversionError(row, 'a key of a map cannot be null. Give that entry a key, or leave it out.');
}

/** A number means the digits that it prints as. One past the safe integers has lost some, and is refused. */
function numberAsText(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'number' || !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return value;
  const text = String(value);
  if (!text.includes('e')) return text;
  const [digits, exponent] = text.replace(/^-|\./g, '').split('e-');
  return `${value < 0 ? '-' : ''}0.${'0'.repeat(Number(exponent) - 1)}${digits}`;
}

/** JSON has no other way to write a map. */
function objectAsMap(value: unknown): unknown {
  return isPlainObject(value) ? new Map(Object.entries(value)) : value;
}

function dayAsText(value: unknown): unknown {
  const day = dayOf(value, true);
  return day === undefined ? value : new Date(day * MILLISECONDS_PER_DAY).toJSON();
}

function dateAsText(value: unknown): unknown {
  return isDate(value) ? (value.toJSON() ?? value) : value;
}
