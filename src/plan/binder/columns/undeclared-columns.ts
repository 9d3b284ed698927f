// A partial `schema` gives a row type with only some of the columns, and the compiler works out each step's result from
// those. So where an undeclared column and another one need the same name, the undeclared one is renamed first.

import { invalidPlan } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import { commonType, isBigInteger } from '../../../types/common-type.js';
import {
  childFields,
  type DataType,
  type Field,
  isNested,
  namesOf,
  type Schema,
  typeName,
} from '../../../types/data-type.js';
import type { BoundPlan } from '../../bound/plan.js';
import { passThrough, project } from '../../bound/projections.js';
import { freshName } from '../../fresh-name.js';
import type { ColumnUse } from '../../logical/definition.js';

const SUFFIX = '_undeclared';
const RENAMED = new RegExp(`${SUFFIX}(_\\d+)?$`);

interface MarkedField extends Field {
  readonly undeclared?: boolean;
}

/** The columns that the row type does not show. */
export function undeclaredIn(schema: readonly MarkedField[]): Set<string> {
  return new Set(schema.flatMap(({ name, undeclared }) => (undeclared ? [name] : [])));
}

/** The schema in which these columns, and no others, are undeclared. */
export function markUndeclared(schema: readonly MarkedField[], names: ReadonlySet<string>): Schema {
  return schema.map(({ undeclared: _, ...field }) => (names.has(field.name) ? { ...field, undeclared: true } : field));
}

/** A step's result, in which these columns are undeclared. */
export function withUndeclared(plan: BoundPlan, names: ReadonlySet<string>): BoundPlan {
  if (names.size === 0 && undeclaredIn(plan.schema).size === 0) return plan;
  return { ...plan, schema: markUndeclared(plan.schema, names) };
}

/** The names that any of these columns had before `renameUndeclared`. */
export function formerNames(names: Iterable<string>): string[] {
  return [...names].filter((name) => RENAMED.test(name)).map((name) => name.replace(RENAMED, ''));
}

/** Gives these undeclared columns names that are not `taken`. */
export function renameUndeclared(plan: BoundPlan, names: ReadonlySet<string>, taken: Set<string>): BoundPlan {
  if (names.size === 0) return plan;
  const renames = new Map([...names].map((name) => [name, freshName(name + SUFFIX, taken)]));
  const newName = (name: string): string => renames.get(name) ?? name;
  const renamed = project(plan, passThrough(plan.schema, newName));
  return withUndeclared(renamed, new Set([...undeclaredIn(plan.schema)].map(newName)));
}

/** Binds a step with `bind`, once the names that it gives out are free of undeclared columns. */
export function bindOverUndeclared(
  { adds = [], replaces = [] }: ColumnUse,
  input: BoundPlan,
  bind: (input: BoundPlan) => BoundPlan,
): BoundPlan {
  const undeclared = undeclaredIn(input.schema);
  if (undeclared.size === 0) return bind(input);
  const inTheWay = new Set(adds.filter((name) => undeclared.has(name) && !replaces.includes(name)));
  const ready = renameUndeclared(input, inTheWay, new Set([...namesOf(input.schema), ...adds]));
  const passed = undeclaredIn(ready.schema);
  for (const name of replaces) passed.delete(name);
  return withUndeclared(bind(ready), passed);
}

/**
 * The columns that stay undeclared in a union. An undeclared column joins the declared one of its name, since leaving
 * its values out would falsify totals. But it may not change what that column's values are in rows.
 */
export function undeclaredInUnion(inputs: readonly BoundPlan[]): Set<string> {
  const fields: readonly MarkedField[] = inputs.flatMap(({ schema }) => schema);
  const undeclared = undeclaredIn(fields);
  const declared = new Map<string, DataType>();
  for (const { name, type } of fields.filter((field) => undeclared.has(field.name) && !field.undeclared)) {
    declared.set(name, commonType(declared.get(name) ?? type, type) ?? type);
  }
  for (const { name, type } of fields.filter((field) => field.undeclared)) {
    const wanted = declared.get(name);
    const common = wanted && commonType(wanted, type);
    if (!wanted || (common && looksAlikeInRows(wanted, common))) continue;
    throw invalidPlan(
      `In union(), column ${quote(name)} is ${typeName(wanted)}, but one input has it as ${typeName(type)} without ` +
        "declaring it. Declare it in that input's schema option, or select() that input's other columns.",
    );
  }
  for (const name of declared.keys()) undeclared.delete(name);
  return undeclared;
}

/** Whether values are of the same JavaScript type once they are converted to a type that they meet others in. */
function looksAlikeInRows(type: DataType, common: DataType): boolean {
  if (type.kind === 'null') return true;
  if (!isNested(type))
    return (type.kind === 'decimal') === (common.kind === 'decimal') && isBigInteger(type) === isBigInteger(common);
  const parts = new Map(childFields(common).map((part) => [part.name, part.type]));
  return childFields(type).every((part) => looksAlikeInRows(part.type, parts.get(part.name)!));
}
