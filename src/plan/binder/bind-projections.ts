import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import type { BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import type { NamedExpression } from '../logical/plan.js';
import { isAssumed } from './columns/assumed-columns.js';
import { defineColumns } from './expressions/bind-expression.js';
import { WindowScope } from './expressions/bind-window.js';
import { rowScope } from './expressions/scope.js';

/** Binds `select` or `derive`. A column with the name of a `kept` one takes its place, and the others come after. */
export function bindColumns(
  input: BoundPlan,
  kept: readonly Definition[],
  columns: readonly NamedExpression[],
): BoundPlan {
  const windows = new WindowScope(input, columns);
  const definitions = defineColumns(columns, windows);
  return project(windows.plan, [...new Map([...kept, ...definitions])]);
}

export function bindDrop(input: BoundPlan, names: readonly string[]): BoundPlan {
  const { schema } = input;
  const scope = rowScope(schema);
  for (const name of names) scope.column(name);
  const dropped = new Set(names);
  const kept = schema.filter(({ name }) => !dropped.has(name));
  if (kept.length === 0 && !schema.some(isAssumed))
    throw invalidPlan('drop() would leave no columns. To count the rows, use count().');
  return project(input, passThrough(kept));
}

export function bindRename(input: BoundPlan, renames: ReadonlyMap<string, string>): BoundPlan {
  const { schema } = input;
  const scope = rowScope(schema);
  for (const name of renames.keys()) scope.column(name);
  const taken = new Set<string>();
  const targets = new Set(renames.values());
  const kept = schema.filter((field) => !(isAssumed(field) && targets.has(field.name) && !renames.has(field.name)));
  const definitions = passThrough(kept).map(([oldName, column]): Definition => {
    const name = renames.get(oldName) ?? oldName;
    if (taken.has(name)) throw invalidPlan(`rename() would give two columns the name ${quote(name)}. Drop one first.`);
    taken.add(name);
    return [name, column];
  });
  return project(input, definitions);
}
