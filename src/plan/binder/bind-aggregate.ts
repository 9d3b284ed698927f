import { invalidPlan, suggest } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { namesOf } from '../../types/data-type.js';
import { byName } from '../../types/declared-columns.js';
import { equalsAreAlike } from '../../types/nested-types.js';
import { firstOf, groupBy, keyOfAll, type Result } from '../bound/aggregates.js';
import { columnReference } from '../bound/expressions.js';
import type { BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { freshName } from '../fresh-name.js';
import type { LogicalExpression, NamedExpression } from '../logical/plan.js';
import { rewriteNodes } from '../logical/walks.js';
import { requireEquality } from '../typing/comparability.js';
import { bindColumns } from './bind-projections.js';
import { namesIn } from './columns/demand.js';
import { bindAggregateCall, canBeNull, resultOfCall } from './expressions/bind-aggregate-call.js';
import { bindExpression } from './expressions/bind-expression.js';
import { rowScope, type Scope } from './expressions/scope.js';
import { GroupingSets } from './grouping-sets.js';

/** Aggregates, by text that is the same for equal ones. */
type Results = Map<string, Result>;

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
  const results: Results = new Map();
  const groups = groupScope(rows, sets, columns, results);
  const definitions = columns.map(({ name, expression }): Definition => [name, bindExpression(expression, groups)]);
  return project(sets.aggregate([...results.values()]), [...passThrough(sets.keys), ...definitions]);
}

/**
 * The input with a column for each computed key. A column whose name a key takes is renamed, and so are the uses of it
 * inside the aggregates of `columns`.
 */
export function computeKeys(
  input: BoundPlan,
  computed: readonly NamedExpression[],
  columns: readonly NamedExpression[],
): { rows: BoundPlan; columns: readonly NamedExpression[] } {
  if (computed.length === 0) return { rows: input, columns };
  const [names, roots] = [namesOf(input.schema), columns.map(({ expression }) => expression)];
  const taken = new Set([...names, ...namesIn(roots), ...[...computed, ...columns].map(({ name }) => name)]);
  const replaced = computed.filter(({ name }) => names.has(name));
  const renames = new Map(replaced.map(({ name }) => [name, freshName(`${name}_input`, taken)]));
  const newName = (name: string): string => renames.get(name) ?? name;
  const rename = (node: LogicalExpression): LogicalExpression =>
    node.op === 'column' ? { ...node, name: newName(node.name) } : node;
  const renamed = rewriteNodes(roots, (node) => (node.op === 'aggregate' ? rewriteNodes([node], rename)[0]! : node));
  return {
    rows: bindColumns(input, passThrough(input.schema, newName), computed),
    columns: columns.map(({ name }, index) => ({ name, expression: renamed[index]! })),
  };
}

/** The error for a column that is no key, and stands outside any aggregate. */
export function manyValues(name: string): Error {
  return invalidPlan(
    `Column ${quote(name)} has many values in a group. Add it to groupBy(), or aggregate it, as with .sum() or .max().`,
  );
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
  const carried = input.schema.filter(({ name }) => !grouped.has(name)).map(firstOf);
  return project(groupBy(input, keys, carried), passThrough(input.schema));
}

/** The scope of an expression that is computed once for each group. Its distinct aggregates are added to `results`. */
function groupScope(rows: Scope, sets: GroupingSets, columns: readonly NamedExpression[], results: Results): Scope {
  const taken = new Set([...sets.reservedNames, ...columns.map(({ name }) => name)]);
  // An aggregate that is a whole output column takes that column's name, which often leaves nothing to project.
  const outputNames = new Map(columns.map(({ name, expression }) => [expression, name]));
  const keys = byName(sets.keys);

  return {
    window: rows.window,

    column(name) {
      rows.column(name);
      if (keys.has(name)) return columnReference(keys.get(name)!);
      throw manyValues(name);
    },

    aggregate(call) {
      const aggregate = bindAggregateCall(call, rows);
      const { fn, input, by, where, fraction, type } = aggregate;
      const key = `${fn}:${fraction}:${keyOfAll(input, by, where)}`;
      if (!results.has(key)) {
        const name = outputNames.get(call) ?? freshName(`${fn}_${results.size + 1}`, taken);
        results.set(key, { aggregate, field: { name, type, nullable: canBeNull(aggregate, !sets.hasTotal) } });
      }
      return resultOfCall(call, columnReference(results.get(key)!.field));
    },

    grouping(name) {
      if (keys.has(name)) return sets.lacks(name);
      throw invalidPlan(`grouping() needs a group key, and ${quote(name)} is none. ${suggest(name, [...keys.keys()])}`);
    },
  };
}
