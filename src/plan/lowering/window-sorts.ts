import { expressionKey } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan, BoundSortKey, BoundStep } from '../bound/plan.js';
import { ascending, sortKeyText } from '../bound/sorts.js';
import type { BoundWindow } from '../bound/window.js';
import { seesTies, type WindowResult } from '../bound/windows.js';
import { definitionOf, rowOrderOf } from '../nodes/definitions.js';

/** Windows that are computed in one pass, and the keys to sort by first, unless the rows come in order. */
export interface Pass {
  readonly keys: readonly BoundSortKey[] | undefined;
  readonly results: WindowResult[];
}

const keyCount = ({ partitionBy, orderBy }: BoundWindow): number => partitionBy.length + orderBy.length;

/** Whether rows that are sorted by these keys are in order for a window. Its partitions may come in any order. */
export function suits(keys: readonly BoundSortKey[], window: BoundWindow): boolean {
  const { partitionBy, orderBy } = window;
  const leading = new Set(keys.slice(0, partitionBy.length).map(({ expression }) => expressionKey(expression)));
  return (
    keys.length >= keyCount(window) &&
    partitionBy.every((key) => leading.has(expressionKey(key))) &&
    orderBy.every((key, index) => sortKeyText(key) === sortKeyText(keys[partitionBy.length + index]!))
  );
}

/** The order of a plan's rows, as a sort gives it. Unlike `rowOrderOf`, it knows that of an earlier window's sort. */
export function orderOf(plan: BoundPlan): Pick<BoundStep<'sort'>, 'keys' | 'hashedKeys'> {
  if (plan.op === 'sort') return plan;
  if (plan.op !== 'filter' && plan.op !== 'project' && plan.op !== 'window') return { keys: rowOrderOf(plan) };
  const below = orderOf(plan.input);
  return { hashedKeys: below.hashedKeys ?? 0, keys: definitionOf(plan).sortedBy(plan, () => below.keys) };
}

/**
 * Divides windows among few sorts. One shares a sort by further keys only if it cannot see how ties are broken, so that
 * no result depends on which other windows there are.
 */
export function planPasses(results: readonly WindowResult[], input: BoundPlan): Pass[] {
  const { keys: known, hashedKeys = 0 } = orderOf(input);
  const isInOrder = (window: BoundWindow): boolean =>
    keyCount(window) === 0 || (window.partitionBy.length >= hashedKeys && suits(known, window));
  const partitionKeys = results.flatMap(({ window }) => window.partitionBy.map(expressionKey));
  const uses = (key: BoundExpression): number => partitionKeys.filter((other) => other === expressionKey(key)).length;
  const passes: Pass[] = [{ keys: undefined, results: [] }];
  for (const result of results.toSorted((left, right) => keyCount(right.window) - keyCount(left.window))) {
    const { window } = result;
    const shared = passes.find(({ keys }) =>
      keys ? suits(keys, window) && (keys.length === keyCount(window) || !seesTies(window)) : isInOrder(window),
    );
    // The partition keys that most windows have go first, where they make a prefix for the others.
    const leading = window.partitionBy.toSorted((left, right) => uses(right) - uses(left));
    if (shared) shared.results.push(result);
    else passes.push({ keys: [...leading.map(ascending), ...window.orderBy], results: [result] });
  }
  return passes.filter((pass) => pass.results.length > 0);
}
