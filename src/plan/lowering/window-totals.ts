// An aggregate over whole partitions needs no sort. The rows are materialized and grouped, and each is joined to its
// group. A join matches no null, so the rows with a null key, which are partitions of their own, are sorted after all.

import { namesOf, type Schema } from '../../types/data-type.js';
import { gatherBy, groupBy, keyOfAll, type Result } from '../bound/aggregates.js';
import { connect, filterBy, isNull } from '../bound/conditions.js';
import { columnReference } from '../bound/expressions.js';
import { joinOn } from '../bound/joins.js';
import type { BoundAggregate, BoundPlan, BoundStep } from '../bound/plan.js';
import type { Definition } from '../bound/projections.js';
import { share } from '../bound/shared.js';
import type { BoundWindow } from '../bound/window.js';
import { type WindowResult, windowStep } from '../bound/windows.js';
import { freshName } from '../fresh-name.js';

/** The functions that are blind to the order of rows and give one small value, as a grouping names them. */
const AGGREGATES: Partial<Record<BoundWindow['fn'], BoundAggregate['fn']>> = {
  count: 'count',
  sum: 'sum',
  avg: 'avg',
  min: 'min',
  max: 'max',
  variance: 'variance',
  stddev: 'stddev',
  corr: 'corr',
  covariance: 'covariance',
  quantile: 'quantile',
  mode: 'mode',
  countDistinct: 'countDistinct',
  // It is exact in a window.
  approxCountDistinct: 'countDistinct',
};

/** Whether a window is such a function over its whole partition. */
export function isTotal({ window: { fn, frame } }: WindowResult): boolean {
  return fn in AGGREGATES && frame.start === null && frame.end === null;
}

/** The plan with those of its columns and of the results that are in `wanted`. `sort` lowers a window step by sorting. */
export function joinTotals(
  input: BoundPlan,
  results: readonly WindowResult[],
  wanted: Schema,
  sort: (step: BoundStep<'window'>) => BoundPlan,
): BoundPlan {
  const taken = new Set(namesOf([...input.schema, ...results.map(({ field }) => field)]));
  const names = namesOf(wanted);
  const sets = gatherBy(results, ({ window }) => keyOfAll(...window.partitionBy));
  return sets.reduce((plan: BoundPlan, own, index) => {
    const rows = share(plan);
    const carried = index < sets.length - 1 ? rows.schema : rows.schema.filter(({ name }) => names.has(name));
    const { partitionBy } = own[0]!.window;
    const keys = partitionBy.map((key): Definition => [freshName('key', taken), key]);
    const totals = groupBy(rows, keys, own.map(asAggregate));
    const pairs = partitionBy.map((left, at) => ({ left, right: columnReference(totals.schema[at]!) }));
    const { schema } = windowStep(rows, carried, own);
    const joined = { ...joinOn('inner', rows, totals, pairs), schema };
    const nullable = partitionBy.filter((key) => key.nullable);
    if (nullable.length === 0) return joined;
    const others = sort(windowStep(filterBy(rows, connect('or', nullable.map(isNull))), carried, own));
    return { op: 'union', inputs: [joined, others], schema };
  }, input);
}

function asAggregate({ window: { fn, input, by, fraction, where, type }, field }: WindowResult): Result {
  const options = {
    ...(input && { input }),
    ...(by && { by }),
    ...(where && { where }),
    ...(fraction !== undefined && { fraction }),
  };
  return { aggregate: { fn: AGGREGATES[fn]!, type, ...options }, field };
}
