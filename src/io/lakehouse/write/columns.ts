// The columns of a table that is being written: those of a new one, and how any table's are stored.
import { hasNulls } from '../../../compute/cast/conform.js';
import { both } from '../../../compute/column/bitmap.js';
import { type Column, withValidity } from '../../../compute/column/column.js';
import { compactList } from '../../../compute/column/nulls.js';
import { invalidPlan, schemaMismatch } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import {
  childFields,
  type DataType,
  decimal,
  type Field,
  findField,
  INT64,
  isNested,
  type Schema,
  sameType,
  typeName,
} from '../../../types/data-type.js';
import { findType } from '../../../types/nested-types.js';
import { widen } from '../../../types/widening.js';
import { groupBy } from '../../table/members.js';
import type { LogField } from '../fields.js';
import { unsupportedFeature } from '../shapes.js';

/** The digits of the greatest uint64. */
const UINT64 = decimal(20, 0);

/**
 * The name of the type in which a new table stores a column's flat values: the first of a format's `types` that holds
 * them all. Times are stored in microseconds, and instants without their zone.
 */
export function storedTypeName(
  types: ReadonlyMap<string, DataType>,
  format: string,
  path: string,
  given: DataType,
): string {
  const type: DataType =
    given.kind === 'timestamp'
      ? { ...given, unit: 'us', zone: given.zone && 'UTC' }
      : given.kind === 'time'
        ? { ...given, unit: 'us' }
        : given.kind === 'integer'
          ? INT64
          : given;
  if (type.kind === 'decimal') return typeName(type);
  const holds = (other: DataType): boolean => other.kind === type.kind && sameType(widen(type, other) ?? type, other);
  const [name] = [...types].find(([, other]) => other.kind !== 'null' && holds(other)) ?? [];
  if (name) return name;
  if (type.kind === 'int') return typeName(UINT64);
  if (type.kind === 'uuid') return 'string';
  const advice =
    type.kind === 'variant'
      ? 'Store its toJson() instead.'
      : type.kind === 'null'
        ? 'Cast it to the type that it should have.'
        : "Cast it to 'string'.";
  throw new SpillwayError(
    'UNSUPPORTED',
    `Column ${quote(path)}: a new ${format} table cannot have the type ${typeName(given)}. ${advice}`,
  );
}

/** Refuses the fields of a new table or struct if there are none, or if other engines could not tell two apart. */
export function checkNewFields(fields: Schema): Schema {
  if (fields.length === 0)
    throw invalidPlan(
      'A new table, and each struct in it, needs a column. Declare the schema of rows that may be absent.',
    );
  const twins = [...groupBy(fields, ({ name }) => name.toLowerCase()).values()].find((alike) => alike.length > 1);
  if (!twins) return fields;
  throw invalidPlan(
    `A table cannot have both ${twins.map(({ name }) => quote(name)).join(' and ')}, which differ only in letter case. Rename one.`,
  );
}

/** Refuses rows that replace those that they came from, if a column or a part of one got lost on the way. */
export function checkComplete(given: Schema, columns: Schema, prefix = ''): void {
  for (const { name, type } of columns) {
    const [field, path] = [findField(given, name), prefix + name];
    if (field?.type.kind === type.kind) checkComplete(childFields(field.type), childFields(type), `${path}.`);
    if (field || type.kind === 'null') continue;
    throw schemaMismatch(
      `The rows come from the table that they overwrite, but lack ${quote(path)}, whose values would be lost. ` +
        'Read it too, or set it to lit(null) to clear it.',
    );
  }
}

/** The columns that data files hold: all but those without a type. */
export function storedColumns<Part extends LogField>(columns: readonly Part[]): Part[] {
  const stored = columns.filter(({ type }) => type.kind !== 'null');
  const untyped = stored.find(({ type }) => findType(type, ({ kind }) => kind === 'null'));
  if (untyped) throw unsupportedFeature(`a field without a type in ${quote(untyped.name)}`, 'write');
  return stored;
}

/** A field with the name and the id that `identify` gives it, at every depth. */
export function asStored<Part extends LogField>(
  field: Part,
  identify: (field: Part) => Pick<Field, 'name' | 'id'>,
): Field {
  const { nullable } = field;
  const children = field.children.map((child) => asStored(child as Part, identify));
  const [key, value] = field.type.kind === 'map' ? childFields(children[0]!.type) : [];
  const type: DataType =
    field.type.kind === 'struct'
      ? { kind: 'struct', fields: children }
      : field.type.kind === 'list'
        ? { kind: 'list', item: children[0]! }
        : key
          ? { kind: 'map', key: key.type, keyId: key.id, value: value! }
          : field.type;
  return { ...identify(field), type, nullable };
}

/** Fails if a column, or a part of it, has a null that the table does not allow. `live` marks the rows that count. */
export function checkRequired(arena: Arena, column: Column, field: Field, path = field.name, live: Address = 0): void {
  const { type, nullable } = field;
  if (!nullable && hasNulls(arena, column, live))
    throw new SpillwayError('INVALID_VALUE', `The table does not allow nulls in ${quote(path)}, but a row has one.`);
  if (!isNested(type) || !findType(type, (part) => childFields(part).some((child) => !child.nullable))) return;
  const inner = both(arena, live, column.validity, column.length);
  const { children } = type.kind === 'struct' ? column : compactList(arena, withValidity(column, inner));
  for (const [place, child] of childFields(type).entries())
    checkRequired(arena, children[place]!, child, `${path}.${child.name}`, type.kind === 'struct' ? inner : 0);
}
