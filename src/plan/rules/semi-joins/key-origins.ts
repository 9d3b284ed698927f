import { equalsAreAlike } from '../../../types/nested-types.js';
import { columnReference } from '../../bound/expressions.js';
import { isPadded, type Join, joinOn, OTHER_SIDE, SIDES } from '../../bound/joins.js';
import type { BoundExpression, BoundPlan } from '../../bound/plan.js';
import { project } from '../../bound/projections.js';
import { freshName } from '../../fresh-name.js';
import { definitionOf } from '../../nodes/definitions.js';

/** No more steps than this are searched for one key, which keeps a long chain of joins quick to plan. */
const MOST_ORIGINS = 24;

export type Key = BoundExpression & { readonly op: 'column' };

/**
 * A step that every value of some plan's column comes from, or has been matched in. Taking the rows with some values of
 * `key` from that step takes just the rows with those values from the plan.
 */
export interface KeyOrigin {
  readonly plan: BoundPlan;
  readonly key: Key;
  /** The whole plan, with another of the same schema in this step's place. */
  replace(plan: BoundPlan): BoundPlan;
}

/** The plan itself, and then the steps beneath it, the nearest first. */
export function originsOf(plan: BoundPlan, key: BoundExpression): KeyOrigin[] {
  if (key.op !== 'column' || !equalsAreAlike(key.type)) return [];
  const origins: KeyOrigin[] = [{ plan, key, replace: (other) => other }];
  for (let at = 0; at < origins.length && origins.length < MOST_ORIGINS; at++) origins.push(...beneath(origins[at]!));
  return origins;
}

function beneath({ plan, key, replace }: KeyOrigin): KeyOrigin[] {
  if (plan.op === 'project' || plan.op === 'filter' || plan.op === 'aggregate') {
    const below = definitionOf(plan).crossing(plan, 0)(key);
    if (below?.op !== 'column') return [];
    return [{ plan: plan.input, key: below, replace: (input) => replace({ ...plan, input }) }];
  }
  if (plan.op !== 'join') return [];
  const side = SIDES.find((side) => plan[side].schema.some(({ name }) => name === key.name));
  if (!side || isPadded(plan.type, side)) return [];
  const origins = [{ plan: plan[side], key, replace: (input: BoundPlan) => replace({ ...plan, [side]: input }) }];
  const other = OTHER_SIDE[side];
  const partner = plan.keys.find((pair) => isColumn(pair[side], key.name))?.[other];
  if ((plan.type === 'inner' || plan.type === 'semi') && partner?.op === 'column')
    origins.push({ plan: plan[other], key: partner, replace: (input) => replace({ ...plan, [other]: input }) });
  return origins;
}

export function isColumn(expression: BoundExpression, name: string): boolean {
  return expression.op === 'column' && expression.name === name;
}

/** The rows whose key is among those of `filter`, in their order. */
export function semiJoin(rows: Omit<KeyOrigin, 'replace'>, filter: Omit<KeyOrigin, 'replace'>): Join {
  const name = freshName(filter.key.name, new Set(rows.plan.schema.map(({ name }) => name)));
  const keys = project(filter.plan, [[name, filter.key]]);
  const join = joinOn('semi', rows.plan, keys, [{ left: rows.key, right: columnReference(keys.schema[0]!) }]);
  return { ...join, schema: rows.plan.schema, keepsOrder: true };
}
