// An aggregate whose state grows with its group cannot live in a hash table, which spills only whole groups. Each is
// computed by groupings of fixed-size states and by sorts instead, since those spill whatever the skew. Rows that take
// no part are made null or marked, and never filtered out, so that every branch puts out every group.

import { INTEGER } from '../../types/data-type.js';
import { keyOfAll, type Result } from '../bound/aggregates.js';
import { onlyWhere } from '../bound/conditions.js';
import { canFail, columnReference, expressionKey } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, project } from '../bound/projections.js';
import { estimateDistinct } from './distinct-estimate.js';
import type { Grouping } from './grouping.js';

/** Text that is the same for aggregates that one branch can compute together. It is empty for fixed-size states. */
export function branchKey({ fn, input, where }: BoundAggregate): string {
  switch (fn) {
    case 'list':
      return fn;
    case 'countDistinct':
    case 'approxCountDistinct':
    case 'set':
    case 'quantile':
      return fn + keyOfAll(input, where);
    default:
      return '';
  }
}

/** Rows from which `results` make lists, once they are sorted by their keys and then by `order`. */
export interface Unlisted {
  readonly rows: Grouping;
  readonly order: readonly BoundExpression[];
  readonly results: readonly Result[];
}

/** A plan that puts out the keys and then some results, or for lists and sets, all of that but its last steps. */
export type Branch = BoundPlan | Unlisted;

/** The branch for results whose aggregates have one `branchKey`. */
export function branchOf(grouping: Grouping, results: readonly Result[]): Branch {
  // Equal aggregates were bound as one, so only lists and quantiles come in company.
  const [result] = results as [Result];
  switch (result.aggregate.fn) {
    case 'countDistinct':
      return countDistinct(grouping, result);
    case 'approxCountDistinct':
      return estimateDistinct(grouping, result);
    case 'set':
      return set(grouping, result);
    case 'list':
      return lists(grouping, results);
    case 'quantile':
      return quantiles(grouping, results);
    default:
      return grouping.aggregate(results);
  }
}

function countDistinct(grouping: Grouping, { aggregate, field }: Result): BoundPlan {
  const values = grouping.subdivided([[grouping.nameFor(aggregate.input!, 'value'), aggregate.input!]]);
  const input = lastColumn(values.input);
  return values.aggregate([{ aggregate: { fn: 'count', input, type: INTEGER }, field }]);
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
