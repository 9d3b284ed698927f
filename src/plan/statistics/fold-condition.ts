import { BOOL } from '../../types/data-type.js';
import { connect, unlessKnown } from '../bound/conditions.js';
import { argumentsOf, constant } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { mayDiffer, mayMatch } from './pruning.js';

const NO_BOUNDS = (): undefined => undefined;

/**
 * A condition that passes the same rows, without its tests of literals against each other. Those arise where a filter
 * meets a constant column, such as the tag of one input of a union. A test that gives null counts as false.
 */
export function foldCondition(condition: BoundExpression): BoundExpression {
  if (condition.op === 'and' || condition.op === 'or') {
    const parts = condition.args.map(foldCondition);
    if (parts.every((part, at) => part === condition.args[at] && part.op !== 'literal')) return condition;
    const deciding = parts.find((part) => part.op === 'literal' && part.value === (condition.op === 'or'));
    return deciding ?? connect(condition.op, unlessKnown(parts.filter(({ op }) => op !== 'literal')));
  }
  const test = condition.op === 'not' ? condition.args[0] : condition;
  if (test.op === 'column' || !argumentsOf(test).every(({ op }) => op === 'literal')) return condition;
  if (!mayMatch(condition, NO_BOUNDS)) return constant(false, BOOL);
  return mayDiffer(condition, NO_BOUNDS) ? condition : constant(true, BOOL);
}
