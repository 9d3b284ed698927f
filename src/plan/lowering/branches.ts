// A hash table spills only whole groups, so most aggregates whose state grows with a group cannot live in one. Each is
// computed by groupings of fixed-size states and by sorts instead, since those spill whatever the skew. Rows that take
// no part are made null or marked, and never filtered out, so that every branch puts out every group.

import { INTEGER } from '../../types/data-type.js';
import { isSelected, keyOfAll, type Result } from '../bound/aggregates.js';
import { onlyWhere } from '../bound/conditions.js';
import { canFail, columnReference, expressionKey } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, project } from '../bound/projections.js';
import type { Grouping, Regrouping } from './grouping.js';

/** Whether the aggregate is computed from groups of the keys and its value. */
export function groupsByValue({ fn }: BoundAggregate): boolean {
  return fn === 'countDistinct' || fn === 'mode';
}

/** Text that is the same for aggregates that one branch can compute together. It is empty for those of a hash table. */
export function branchKey(aggregate: BoundAggregate): string {
  const { fn, input, where } = aggregate;
  if (fn === 'list') return fn;
  const grows = groupsByValue(aggregate) || fn === 'set' || (fn === 'quantile' && !isSelected(aggregate));
  return grows ? fn + keyOfAll(input, where) : '';
}

/** Rows from which `results` make lists, once they are sorted by their keys and then by `order`. */
export interface Unlisted {
  readonly rows: Grouping;
  readonly order: readonly BoundExpression[];
  readonly results: readonly Result[];
}

/** A plan that puts out the keys and then some results, or for lists and sets, all of that but its last steps. */
export type Branch = BoundPlan | Unlisted;

/** The branch for results whose aggregates have one `branchKey`, and of which none `groupsByValue`. */
export function branchOf(grouping: Grouping, results: readonly Result[]): Branch {
  // Equal aggregates were bound as one, so a set comes alone.
  const [result] = results as [Result];
  if (branchKey(result.aggregate) === '') return grouping.aggregate(results);
  if (result.aggregate.fn === 'set') return set(grouping, result);
  return result.aggregate.fn === 'list' ? lists(grouping, results) : quantiles(grouping, results);
}

/** The two groupings for a result that `groupsByValue`. The first also computes `carried`. */
export function byValue(grouping: Grouping, { aggregate, field }: Result, carried: readonly Result[]): Regrouping {
  const { fn, input: value, type } = aggregate;
  // Null has a count of 0, so it is the mode only of a group that has no other value.
  const counts = fn === 'mode' ? [grouping.intermediate({ fn: 'count', input: value!, type: INTEGER })] : [];
  const rows = grouping.subdivided([[grouping.nameFor(value!, 'value'), value!]], [...counts, ...carried]);
  const input = columnReference(rows.input.schema[grouping.keys.length]!);
  const second: BoundAggregate = counts[0]
    ? { fn: 'maxBy', input, by: counts[0].column, leastOfTies: true, type }
    : { fn: 'count', input, type };
  return { rows, results: [{ aggregate: second, field }] };
}

function set(grouping: Grouping, { aggregate, field }: Result): Unlisted {
  const { input, where } = aggregate;
  const value = onlyWhere(input!, where);
  const mark: Definition[] = where ? [[grouping.freshName('wanted'), where]] : [];
  const values = grouping.subdivided([...mark, [grouping.nameFor(value, 'value'), value]]);
  const [wanted] = values.input.schema.slice(grouping.keys.length, -1).map(columnReference);
  const item = lastColumn(values.input);
  const list: BoundAggregate = { fn: 'list', input: item, ...(wanted && { where: wanted }), type: aggregate.type };
  return { rows: values, order: [item], results: [{ aggregate: list, field }] };
}

function lists(grouping: Grouping, results: readonly Result[]): Unlisted {
  const carried = new Map<string, Definition>();
  const carry = (expression: BoundExpression, stem: string): BoundExpression => {
    const key = expressionKey(expression);
    if (!carried.has(key)) carried.set(key, [grouping.nameFor(expression, stem), expression]);
    return columnReference({ ...expression, name: carried.get(key)![0] });
  };
  const overCarried = results.map(({ aggregate, field }) => {
    const { input, where } = aggregate;
    const value = carry(canFail(input!) ? onlyWhere(input!, where) : input!, 'value');
    return { aggregate: { ...aggregate, input: value, ...(where && { where: carry(where, 'wanted') }) }, field };
  });
  // Sorting is stable, so it keeps each group's rows in order.
  return { rows: narrowed(grouping, [...carried.values()]), order: [], results: overCarried };
}

function quantiles(grouping: Grouping, results: readonly Result[]): BoundPlan {
  const value = results[0]!.aggregate.input!;
  const values = narrowed(grouping, [[grouping.nameFor(value, 'value'), value]]);
  const input = lastColumn(values.input);
  const overValues = results.map(({ aggregate, field }) => ({ aggregate: { ...aggregate, input }, field }));
  return values.aggregateInOrder([input], overValues);
}

/** The same groups, of rows that have only their keys and these columns. */
function narrowed(grouping: Grouping, columns: readonly Definition[]): Grouping {
  return grouping.over(project(grouping.input, [...grouping.keys, ...columns]));
}

function lastColumn({ schema }: BoundPlan): BoundExpression {
  return columnReference(schema.at(-1)!);
}
