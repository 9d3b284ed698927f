import { floatMayRound, isNumeric } from '../../types/casts.js';
import { type DataType, sameType, scaleOf } from '../../types/data-type.js';
import { isNumberKey, MIRRORED, mapArguments, remembered } from '../bound/expressions.js';
import type { BoundCall, BoundExpression, BoundPlan, Comparison } from '../bound/plan.js';
import { rewriteSteps } from '../bound/shared.js';
import type { Literal } from '../literals/literals.js';
import { definitionOf } from '../nodes/definitions.js';
import { bindComparison, comparisonType } from '../typing/comparison.js';
import { type Calculator, foldNode } from './fold-calls.js';

/**
 * Puts its value in the place of each call of `scalar` that has one, and folds what is then constant. A filter against
 * it then prunes and runs as one against a literal does. Each part stays as nullable as it was bound, so that the
 * result's schema does not depend on the data.
 */
export function fillScalars(
  plan: BoundPlan,
  valueFor: (call: BoundCall) => BoundExpression | undefined,
  calculate: Calculator,
): BoundPlan {
  function filled(original: BoundExpression): BoundExpression {
    if (original.op === 'call' && original.fn === 'scalar') return valueFor(original) ?? original;
    const node = mapArguments(original, fill);
    if (node === original || isNumberKey(node)) return node;
    if (node.op !== 'compare') return foldNode(node, calculate);
    const [left, right] = node.args;
    const narrowed = inOwnType(node.how, left, right) ?? inOwnType(MIRRORED[node.how], right, left);
    const isBackwards = left.op === 'literal' && right.op !== 'literal';
    return (
      narrowed ?? foldNode(isBackwards ? { ...node, how: MIRRORED[node.how], args: [right, left] } : node, calculate)
    );
  }
  const fill: (original: BoundExpression) => BoundExpression = remembered((original) => {
    const node = filled(original);
    return node === original ? node : { ...node, nullable: original.nullable };
  });
  return rewriteSteps(plan, (step) => definitionOf(step).mapExpressions(step, fill));
}

/** The comparison of a number that was widened to meet a constant, in that number's own type, if it means the same. */
function inOwnType(how: Comparison, widened: BoundExpression, other: BoundExpression): BoundExpression | undefined {
  if (widened.op !== 'cast' || widened.lenient) return undefined;
  const [subject] = widened.args;
  if (!isNumeric(subject.type) || subject.op === 'literal') return undefined;
  if (!isNumberKey(widened) && !holdsExactly(widened.type, subject.type)) return undefined;
  const value = other.op === 'cast' && isNumberKey(other) ? other.args[0] : other;
  if (value.op !== 'literal' || typeof value.value !== 'string' || !isNumeric(value.type)) return undefined;
  const literal = literalBeside(subject.type, value.value, value.type);
  return literal && bindComparison(how, subject, literal);
}

function holdsExactly(wide: DataType, narrow: DataType): boolean {
  return isNumeric(wide) && sameType(comparisonType(narrow, wide)!, wide);
}

/** A number as a literal that falls among the values of `subject` just where the number does, if there is one. */
function literalBeside(subject: DataType, value: string, type: DataType): Literal | undefined {
  if (type.kind !== 'float') {
    if (subject.kind === 'decimal') return { kind: 'text', value: `${value}e-${scaleOf(type)}` };
    return scaleOf(type) === 0 ? { kind: 'bigint', value } : undefined;
  }
  if (subject.kind !== 'decimal' || !Number.isFinite(Number(value))) return { kind: 'number', value };
  // Each decimal of few digits is the shortest text of its nearest float, so both have the same order.
  return floatMayRound(subject, type) ? undefined : { kind: 'text', value };
}
