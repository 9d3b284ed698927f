// From the types that one file has to those of the scan. Columns and the fields of structs match by name.

import { checkNoNulls, conform } from '../../compute/cast/conform.js';
import { countBits } from '../../compute/column/bitmap.js';
import { type Column, makeList, makeStruct } from '../../compute/column/column.js';
import { compactList } from '../../compute/column/nulls.js';
import { nullColumn } from '../../compute/column/operand.js';
import { schemaMismatch, suggest } from '../../errors/messages.js';
import { locating, quote, type SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import {
  childFields,
  type DataType,
  type Field,
  isNested,
  type Schema,
  type Slot,
  typeName,
} from '../../types/data-type.js';
import { canReadAs, typeForAll } from '../../types/widening.js';
import type { Noun } from '../arrow/schema.js';

/** What to import for `wanted`: the same members in the same order, in the file's types, and all nullable. */
export function storedFields(stored: Schema, wanted: Schema, noun: Noun = 'Column'): Field[] {
  const types = new Map(stored.map(({ name, type }) => [name, type]));
  return wanted.map(({ name, type }) => {
    const found = types.get(name);
    if (!found)
      throw schemaMismatch(`It has no ${noun.toLowerCase()} ${quote(name)}. ${suggest(name, [...types.keys()])}`);
    return { name, type: locating(noun, name, () => storedType(found, type)), nullable: true };
  });
}

function storedType(stored: DataType, wanted: DataType): DataType {
  const slot = (from: Slot, to: Slot): Slot => ({ type: storedType(from.type, to.type), nullable: true });
  if (stored.kind === 'list' && wanted.kind === 'list') return { kind: 'list', item: slot(stored.item, wanted.item) };
  if (stored.kind === 'map' && wanted.kind === 'map') {
    return { kind: 'map', key: storedType(stored.key, wanted.key), value: slot(stored.value, wanted.value) };
  }
  if (stored.kind === 'struct' && wanted.kind === 'struct') {
    return { kind: 'struct', fields: storedFields(stored.fields, wanted.fields, 'Field') };
  }
  // A type that does not suit is no fault for as long as the values are null, so `convert` decides.
  return stored;
}

function unsuitable(stored: DataType, wanted: DataType): SpillwayError {
  const both = typeForAll([stored, wanted]);
  const advice = both
    ? `Declare a type that holds it in the schema option, such as "${typeName(both)}".`
    : 'Declare a type that holds it in the schema option, or scan the files apart if they differ.';
  return schemaMismatch(`It is ${typeName(stored)}, which cannot be read as ${typeName(wanted)}. ${advice}`);
}

/** Converts a column of `storedFields`, and fails on any value that would change. `live` rows are under no null. */
export function convert(arena: Arena, column: Column, stored: DataType, slot: Slot, live: Address = 0): Column {
  const { length, validity } = column;
  const { type } = slot;
  checkNoNulls(arena, column, slot, live);
  if (!(isNested(stored) ? stored.kind === type.kind : canReadAs(stored, type))) {
    if (countBits(arena, validity, length) > 0) throw unsuitable(stored, type);
    return nullColumn(arena, type, length);
  }
  if (!isNested(stored)) return conform(arena, column, stored, type);
  const [before, after] = [childFields(stored), childFields(type)];
  if (stored.kind === 'struct') {
    const fields = column.children.map((field, at) =>
      locating('Field', after[at]!.name, () => convert(arena, field, before[at]!.type, after[at]!, validity)),
    );
    return makeStruct(length, validity, fields);
  }
  const { offsets, children } = compactList(arena, column);
  return makeList(length, validity, offsets, convert(arena, children[0]!, before[0]!.type, after[0]!));
}
