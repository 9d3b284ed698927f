// The options that make many files one table, from what the caller wrote to what the reader takes.

import { invalidPlan, isPlainObject } from '../../errors/messages.js';
import { locating, quote } from '../../errors/spillway-error.js';
import { TABLE_LOG } from '../../io/store/table-formats.js';
import type { ByPath } from '../../io/table/members.js';
import { type Literal, toLiteral } from '../../plan/literals/literals.js';
import { isNested, type Schema, typeName } from '../../types/data-type.js';
import { parseSchema } from '../../types/type-names.js';
import { wrongArgument } from '../arguments.js';

const MAX_FIELD_ID = 2 ** 31 - 1;

/** The declared keys, or false if folders are not to be read as partitions. */
export function parsePartitions(caller: string, partitions: unknown = {}): Schema | false {
  if (partitions === false) return false;
  if (!isPlainObject(partitions))
    throw wrongArgument(caller, "partitions such as { year: 'int32' }, or false", partitions);
  const keys = Object.keys(partitions).length > 0 ? parseSchema(partitions) : [];
  const wrong = keys.find(({ type }) => isNested(type) || ['null', 'variant', 'interval'].includes(type.kind));
  if (wrong) throw invalidPlan(`The partition key ${quote(wrong.name)} cannot have the type ${typeName(wrong.type)}.`);
  return keys;
}

/** An object's values by their paths: `{ user: { age: 0 } }` says the same as `{ 'user.age': 0 }`. */
function byPath(object: Readonly<Record<string, unknown>>, prefix = ''): [string, unknown][] {
  return Object.entries(object).flatMap(([name, value]): [string, unknown][] =>
    isPlainObject(value) ? byPath(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}

export function parseDefaults(caller: string, defaults: unknown = {}): ByPath<Literal> {
  if (!isPlainObject(defaults)) throw wrongArgument(caller, "defaults such as { country: 'US' }", defaults);
  const values = new Map(byPath(defaults));
  return [...values].map(([path, value]) => [path, locating('The default of', path, () => toLiteral(value))]);
}

/** The ids that were given, or undefined if fields are matched by name. */
export function parseFieldIds(caller: string, fieldIds: unknown = false): ByPath<number> | undefined {
  if (typeof fieldIds === 'boolean') return fieldIds ? [] : undefined;
  if (!isPlainObject(fieldIds)) throw wrongArgument(caller, 'fieldIds that is true, or such as { name: 2 }', fieldIds);
  const paths = new Map<number, string>();
  for (const [path, id] of byPath(fieldIds)) {
    if (typeof id !== 'number' || !Number.isInteger(id) || id < 0 || id > MAX_FIELD_ID)
      throw wrongArgument(caller, `a whole number from 0 to ${MAX_FIELD_ID} as the id of ${quote(path)}`, id);
    const other = paths.get(id);
    if (other !== undefined) throw invalidPlan(`fieldIds gives both ${quote(other)} and ${quote(path)} the id ${id}.`);
    paths.set(id, path);
  }
  return [...paths].map(([id, path]) => [path, id]);
}

export function parseColumnName(caller: string, option: string, name: unknown): string | undefined {
  if (name === undefined || (typeof name === 'string' && name !== '')) return name;
  throw wrongArgument(caller, `a column's name as ${option}`, name);
}

export function checkTableLog(caller: string, tableLog: unknown): void {
  const [wanted, accepts] = TABLE_LOG;
  if (tableLog !== undefined && !accepts(tableLog)) throw wrongArgument(caller, `${wanted} as tableLog`, tableLog);
}
