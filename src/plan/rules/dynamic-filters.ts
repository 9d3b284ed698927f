import { BOOL, isNested } from '../../types/data-type.js';
import { unlessKnown } from '../bound/conditions.js';
import { canFail, expressionKey } from '../bound/expressions.js';
import { mapInputs } from '../bound/inputs.js';
import { type Join, type JoinSide, keepsUnmatched, OTHER_SIDE } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, JoinKey } from '../bound/plan.js';
import { crossingOf, intoUnion } from './crossings.js';
import { acrossKeys } from './inference.js';
import { sideFor, strengthen } from './join-filters.js';
import { applyFilters } from './ordered-filters.js';

/** In a chain of joins on one key, each would otherwise filter the scans of all the others. */
const MAX_FILTERS_PER_KEY = 4;

type Conditions = readonly BoundExpression[];

/** The keys by which a join's probe side can be filtered. There are none if its rows come out without a match too. */
export function filterableKeys({ type, build, keys }: Join): readonly JoinKey[] {
  const probe = OTHER_SIDE[build];
  if (type === 'mark' || keepsUnmatched(type, probe)) return [];
  const isOrdered = ({ type }: BoundExpression): boolean =>
    !isNested(type) && !['variant', 'interval', 'null'].includes(type.kind);
  return keys.filter((key) => isOrdered(key[probe]) && !canFail(key[probe]));
}

/** What one dynamic filter tests on each side: a key, or several together. */
type FilterKeys = Record<JoinSide, readonly [BoundExpression, ...BoundExpression[]]>;

/**
 * A join's dynamic filters. One for each key can prune, and can reach a scan that has no other key. A last one over
 * all keys of a fixed width rules out the combinations that the build side lacks.
 */
export function keyFilters(join: Join): FilterKeys[] {
  const keys = filterableKeys(join);
  const filters = keys.map(({ left, right }): FilterKeys => ({ left: [left], right: [right] }));
  const [first, ...others] = keys.filter(({ left }) => !['string', 'binary', 'uuid', 'bool'].includes(left.type.kind));
  if (!first || others.length === 0) return filters;
  const together = (side: JoinSide) => [first[side], ...others.map((key) => key[side])] as const;
  return [...filters, { left: together('left'), right: together('right') }];
}

/** The dynamic filter on some keys of a probe side. */
export function mayJoin(keys: FilterKeys[JoinSide], slot: number): BoundExpression {
  return { op: 'mayJoin', args: keys, slot, type: BOOL, nullable: keys.some(({ nullable }) => nullable) };
}

/** Whether a condition is a dynamic filter, or several that have stopped at one step. */
export function isDynamic(condition: BoundExpression): boolean {
  return (condition.op === 'and' ? condition.args[0]! : condition).op === 'mayJoin';
}

/**
 * Pushes conditions that only save work, and cannot fail, into a plan that is optimised already. One that stops short
 * of a scan is kept only if it got below a step other than a projection or a filter, whose work it then saves.
 */
export function pushDynamicFilters(plan: BoundPlan, conditions: Conditions): BoundPlan {
  return pushDown(plan, conditions, false);
}

function pushDown(plan: BoundPlan, conditions: Conditions, savesWork: boolean): BoundPlan {
  if (conditions.length === 0) return plan;
  const settle = (step: BoundPlan, stopped: Conditions): BoundPlan =>
    savesWork ? applyFilters(step, [stopped]) : step;
  switch (plan.op) {
    case 'scan': {
      const tested = ({ args }: BoundExpression & { op: 'mayJoin' }): string => args.map(expressionKey).join();
      const filtered = plan.filters.flatMap((filter) => (filter.op === 'mayJoin' ? tested(filter) : []));
      const isWorthAdding = (condition: BoundExpression): boolean =>
        condition.op !== 'mayJoin' || filtered.filter((key) => key === tested(condition)).length < MAX_FILTERS_PER_KEY;
      return { ...plan, filters: [...plan.filters, ...unlessKnown(conditions, plan.filters).filter(isWorthAdding)] };
    }
    case 'join': {
      const join = strengthen(plan, conditions);
      const on = (side: JoinSide | undefined): Conditions => conditions.filter((part) => sideFor(join, part) === side);
      const intoSide = (side: JoinSide): BoundPlan =>
        pushDown(join[side], [...on(side), ...acrossKeys(join, OTHER_SIDE[side], on(OTHER_SIDE[side]))], true);
      return settle({ ...join, left: intoSide('left'), right: intoSide('right') }, on(undefined));
    }
    case 'union':
      return mapInputs(plan, (input) => pushDown(input, intoUnion(plan, input, conditions), savesWork));
    case 'ordered join':
    case 'outputs':
    case 'shared':
      return settle(plan, conditions);
    default: {
      // These conditions pass the filters that they meet, so none may take along a computation that those guard.
      const crossed = conditions.map(crossingOf(plan)).map((below) => (below && !canFail(below) ? below : undefined));
      const below = crossed.filter((condition) => condition !== undefined);
      const stopped = conditions.filter((_, index) => !crossed[index]);
      const isCheap = plan.op === 'project' || plan.op === 'filter';
      return settle({ ...plan, input: pushDown(plan.input, below, savesWork || !isCheap) }, stopped);
    }
  }
}
