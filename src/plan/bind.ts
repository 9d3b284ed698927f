import { locate, quote } from '../errors.js';
import { bindAggregate, bindDistinct } from './bind-aggregate.js';
import { bindCondition, bindExpression } from './bind-expression.js';
import type { BoundPlan } from './bound.js';
import { requireOrder } from './comparability.js';
import { type Demand, demandBelow, EVERYTHING } from './demand.js';
import type { LogicalPlan, LogicalStep, NamedExpression } from './logical.js';
import { invalidPlan } from './mistakes.js';
import { type Definition, passThrough, project } from './projections.js';
import { rowScope, type Scope } from './scope.js';
import type { Schema } from './types.js';

/** What planning needs to know of a source. */
export interface SourceDescription {
  /** Becomes the scan's `source`. */
  readonly id: number;
  readonly label: string;
  readonly schema: Schema;
}

/**
 * Checks a plan's names and types, from the source up: each step is bound once its input's schema is known.
 * `open` finds that of a source, given what is asked of it, and is the only thing here that may do I/O.
 *
 * @example
 * const bound = await bind(plan, async (source) => ({ id: 0, label: source.name, schema: await source.schema() }));
 */
export async function bind<Source>(
  plan: LogicalPlan<Source>,
  open: (source: Source, demand: Demand) => Promise<SourceDescription>,
  demand = EVERYTHING,
): Promise<BoundPlan> {
  if (plan.op === 'source') {
    const { id, label, schema } = await open(plan.source, demand);
    return { op: 'scan', source: id, label, schema, filters: [] };
  }
  return bindStep(plan, await bind(plan.input, open, demandBelow(plan, demand)));
}

function bindStep(step: LogicalStep, input: BoundPlan): BoundPlan {
  const { schema } = input;
  const scope = rowScope(schema);
  switch (step.op) {
    case 'filter':
      return { op: 'filter', input, schema, condition: bindCondition('filter()', step.condition, scope) };
    case 'select':
      return project(input, define(step.columns, scope));
    case 'derive':
      // A Map keeps a replaced column in its place, and puts new ones at the end.
      return project(input, [...new Map([...passThrough(schema), ...define(step.columns, scope)])]);
    case 'drop':
      return project(input, drop(schema, step.names, scope));
    case 'rename':
      return project(input, rename(schema, new Map(step.renames), scope));
    case 'limit':
      return { op: 'limit', input, schema, count: step.count, offset: step.offset };
    case 'sort': {
      const keys = step.keys.map((key) => ({
        ...key,
        expression: requireOrder('sort()', bindExpression(key.expression, scope)),
      }));
      return { op: 'sort', input, schema, keys };
    }
    case 'distinct':
      return bindDistinct(input, step.keys);
    case 'aggregate':
      return bindAggregate(input, step.keys, step.columns);
  }
}

function define(columns: readonly NamedExpression[], scope: Scope): Definition[] {
  return columns.map(({ name, expression }) => {
    try {
      return [name, bindExpression(expression, scope)];
    } catch (error) {
      throw expression.op === 'column' ? error : locate(error, `In column ${quote(name)}`);
    }
  });
}

function drop(schema: Schema, names: readonly string[], scope: Scope): Definition[] {
  for (const name of names) scope.column(name);
  const dropped = new Set(names);
  const kept = schema.filter(({ name }) => !dropped.has(name));
  if (kept.length === 0) throw invalidPlan('drop() would leave no columns. To count the rows, use count().');
  return passThrough(kept);
}

function rename(schema: Schema, renames: ReadonlyMap<string, string>, scope: Scope): Definition[] {
  for (const name of renames.keys()) scope.column(name);
  const taken = new Set<string>();
  return passThrough(schema).map(([oldName, column]) => {
    const name = renames.get(oldName) ?? oldName;
    if (taken.has(name)) throw invalidPlan(`rename() would give two columns the name ${quote(name)}. Drop one first.`);
    taken.add(name);
    return [name, column];
  });
}
