import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { equalsAreAlike } from '../../types/nested-types.js';
import { groupBy, keyOfAll, type Result } from '../bound/aggregates.js';
import { columnReference } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { freshName } from '../fresh-name.js';
import type { LogicalCall, NamedExpression } from '../logical/plan.js';
import { requireEquality } from '../typing/comparability.js';
import { bindAggregateCall, canBeNull } from './expressions/bind-aggregate-call.js';
import { bindExpression } from './expressions/bind-expression.js';
import { rowScope, type Scope } from './expressions/scope.js';
import { GroupingSets } from './grouping-sets.js';

/** Binds a grouping as an aggregate step, and a projection above it that computes `columns` from its results. */
export function bindAggregate(
  input: BoundPlan,
  keyNames: readonly string[],
  columns: readonly NamedExpression[],
  keySets: readonly (readonly string[])[] = [keyNames],
): BoundPlan {
  const rows = rowScope(input.schema);
  const keys = keyNames.map((name): Definition => [name, requireEquality('groupBy()', rows.column(name))]);
  const clash = columns.find(({ name }) => keyNames.includes(name));
  if (clash) throw invalidPlan(`${quote(clash.name)} is already a group key. Give the aggregate another name.`);

  const outputs = columns.map(({ name }) => name);
  const sets = new GroupingSets(input, project(input, keys).schema, keySets, outputs);
  const groups = new GroupScope(rows, sets, columns);
  const definitions = columns.map(({ name, expression }): Definition => [name, bindExpression(expression, groups)]);
  return project(sets.aggregate([...groups.results.values()]), [...passThrough(sets.keys), ...definitions]);
}

/** Binds `distinct` as a grouping that takes the other columns from each group's first row. */
export function bindDistinct(input: BoundPlan, names: readonly string[]): BoundPlan {
  const rows = rowScope(input.schema);
  const allNames = input.schema.map(({ name }) => name);
  const keyNames = names.length > 0 ? names : allNames;
  // Rows without columns are all alike, but a grouping without keys would make a row of none.
  if (keyNames.length === 0) return { op: 'limit', input, schema: input.schema, count: 1, offset: 0 };
  const taken = new Set(allNames);
  const keys = keyNames.map((name): Definition => {
    const key = requireEquality('distinct()', rows.column(name));
    // -0 and 0 share a group, so only the first row knows which it had. Such a key is renamed, and carried too.
    if (equalsAreAlike(key.type)) return [name, key];
    return [freshName(`${name}_key`, taken), key];
  });
  const grouped = new Set(keys.map(([name]) => name));
  const carried = input.schema
    .filter(({ name }) => !grouped.has(name))
    .map((field): Result => ({ aggregate: { fn: 'first', input: columnReference(field), type: field.type }, field }));
  return project(groupBy(input, keys, carried), passThrough(input.schema));
}

/** The scope of an expression that is computed once for each group. It collects the distinct aggregates in it. */
class GroupScope implements Scope {
  readonly results = new Map<string, Result>();
  readonly #rows: Scope;
  readonly #sets: GroupingSets;
  readonly #takenNames: Set<string>;
  /** An aggregate that is a whole output column takes that column's name, which often leaves nothing to project. */
  readonly #outputNames: ReadonlyMap<unknown, string>;

  constructor(rows: Scope, sets: GroupingSets, columns: readonly NamedExpression[]) {
    this.#rows = rows;
    this.#sets = sets;
    this.#takenNames = new Set([...sets.reservedNames, ...columns.map(({ name }) => name)]);
    this.#outputNames = new Map(columns.map(({ name, expression }) => [expression, name]));
  }

  column(name: string): BoundExpression {
    this.#rows.column(name);
    const key = this.#sets.keys.find((field) => field.name === name);
    if (key) return columnReference(key);
    throw invalidPlan(
      `Column ${quote(name)} has many values in a group. Add it to groupBy(), or aggregate it, as with .sum() or .max().`,
    );
  }

  aggregate(call: LogicalCall<'aggregate'>): BoundExpression {
    const aggregate = bindAggregateCall(call, this.#rows);
    const { fn, input, by, where, fraction } = aggregate;
    const key = `${fn}:${fraction}:${keyOfAll(input, by, where)}`;
    let result = this.results.get(key);
    if (!result) {
      const nullable = canBeNull(aggregate, !this.#sets.hasTotal);
      const name = this.#outputNames.get(call) ?? freshName(`${fn}_${this.results.size + 1}`, this.#takenNames);
      result = { aggregate, field: { name, type: aggregate.type, nullable } };
      this.results.set(key, result);
    }
    return columnReference(result.field);
  }

  window(call: LogicalCall<'window'>): BoundExpression {
    return this.#rows.window(call);
  }

  grouping(name: string): BoundExpression {
    const names = this.#sets.keys.map((key) => key.name);
    if (names.includes(name)) return this.#sets.lacks(name);
    throw invalidPlan(`grouping() needs a group key, and ${quote(name)} is none. ${suggest(name, names)}`);
  }
}
