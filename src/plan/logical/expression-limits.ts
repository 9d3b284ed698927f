import { SpillwayError } from '../../errors/spillway-error.js';
import { childrenOf, type LogicalExpression } from './plan.js';

/** Everything that walks a bound expression recurses, some of it on a worker's stack. */
const MAX_DEPTH = 500;

/** A subexpression counts each time it is used, so forty rounds of `x = x.add(x)` would otherwise never finish. */
const MAX_NODES = 2_000_000;

/** Rejects an expression that would overflow the stack or take for ever. A chain of `and` or of `or` is one level. */
export function checkExpressionSize(root: LogicalExpression): void {
  const pending = [{ node: root, depth: 1 }];
  let nodes = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, depth } = next;
    if (depth > MAX_DEPTH) throw tooLarge(`is nested more than ${MAX_DEPTH} deep`);
    if (++nodes > MAX_NODES) throw tooLarge(`has more than ${MAX_NODES} parts`);
    for (const child of childrenOf(node)) {
      const continuesChain = child.op === node.op && (node.op === 'and' || node.op === 'or');
      pending.push({ node: child, depth: continuesChain ? depth : depth + 1 });
    }
  }
}

function tooLarge(problem: string): SpillwayError {
  return new SpillwayError('LIMIT_EXCEEDED', `An expression ${problem}. Compute parts of it with derive() first.`);
}
