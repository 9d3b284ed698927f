import { argumentsOf, remembered } from './expressions.js';
import type { BoundCall, BoundExpression } from './plan.js';

export function isJsonParse(node: BoundExpression): node is BoundCall & { readonly fn: 'parseJson' | 'tryParseJson' } {
  return node.op === 'call' && (node.fn === 'parseJson' || node.fn === 'tryParseJson');
}

/** Whether any part of the expression parses JSON. */
export const parsesJson: (expression: BoundExpression) => boolean = remembered(
  (node) => isJsonParse(node) || argumentsOf(node).some(parsesJson),
);
