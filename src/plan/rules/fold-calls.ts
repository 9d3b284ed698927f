import { isInstant, resolutionOf } from '../../types/casts.js';
import { commonType } from '../../types/common-type.js';
import { isNestedOrVariant, sameType } from '../../types/data-type.js';
import { constant, mapArguments } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { rewriteSteps } from '../bound/shared.js';
import { NANOSECONDS_PER_SECOND } from '../literals/literals.js';
import type { Scalar } from '../literals/scalars.js';
import { definitionOf } from '../nodes/definitions.js';
import { bindComparison } from '../typing/comparison.js';

/** The value of an expression that reads no column, or undefined if it fails or is too large to stand in a plan. */
export type Calculator = (expression: BoundExpression) => Scalar | undefined;

/**
 * Replaces calls on literals with their values, in filters and projections, so that statistics can be compared with
 * them. The values come from the kernels, so each function is written once. A call that fails stays, for a live row to
 * find.
 */
export function foldCalls(plan: BoundPlan, calculate: Calculator): BoundPlan {
  return rewriteSteps(plan, (step) => {
    if (step.op !== 'filter' && step.op !== 'project') return step;
    return definitionOf(step).mapExpressions(step, (expression) => fold(expression, calculate));
  });
}

function fold(original: BoundExpression, calculate: Calculator): BoundExpression {
  const node = mapArguments(original, (argument) => fold(argument, calculate));
  if (node.op !== 'call' && node === original) return node;
  return foldNode(node, calculate);
}

/** One part of an expression, whose arguments are folded already. */
export function foldNode(node: BoundExpression, calculate: Calculator): BoundExpression {
  const value = isConstant(node) && !isNestedOrVariant(node.type) ? calculate(node) : undefined;
  if (value !== undefined) return constant(value, node.type);
  return node.op === 'compare' ? withoutWidening(node) : node;
}

function isConstant(node: BoundExpression): boolean {
  if (node.op === 'call' && node.fn === 'scalar') return false;
  return node.op === 'literal' || ('args' in node && node.args.every(isConstant));
}

/** A date that was widened to meet a timestamp hides from statistics. Beside a literal, it needs no widening. */
function withoutWidening(node: BoundExpression & { op: 'compare' }): BoundExpression {
  const [subject, other] = node.args;
  if (subject.op !== 'cast' || subject.lenient || other.op !== 'literal' || other.value === null) return node;
  const [input] = subject.args;
  if (!isInstant(input.type) || other.type.kind !== 'timestamp') return node;
  if (!sameType(commonType(input.type, other.type)!, other.type)) return node;
  const nanoseconds = (BigInt(other.value) * NANOSECONDS_PER_SECOND) / resolutionOf(other.type).numerator;
  return bindComparison(node.how, input, { kind: 'instant', value: String(nanoseconds) });
}
