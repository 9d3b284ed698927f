import { mapParts } from '../mapping.js';
import { postOrder } from '../post-order.js';
import { childrenOf, type LogicalCall, type LogicalExpression, nodesIn } from './plan.js';

export type Subquery = LogicalCall<'isInPipeline'>;

/** The distinct `isIn`s of a pipeline that the expressions hold. */
export function subqueriesIn(expressions: readonly LogicalExpression[]): Subquery[] {
  return nodesIn(expressions).filter((node) => node.op === 'isInPipeline');
}

/** The distinct `scalar`s that the expressions hold. */
export function scalarsIn(expressions: readonly LogicalExpression[]): LogicalCall<'scalar'>[] {
  return nodesIn(expressions).filter((node) => node.op === 'scalar');
}

/** Each distinct part of some expressions, except for those inside an aggregate. */
export function nodesOutsideAggregates(roots: readonly LogicalExpression[]): LogicalExpression[] {
  return postOrder(roots, (node) => (node.op === 'aggregate' ? [] : childrenOf(node)));
}

/** Rewrites each distinct node once, from the leaves up. `rewrite` gets it over its new children, and as it was. */
export function rewriteNodes(
  roots: readonly LogicalExpression[],
  rewrite: (node: LogicalExpression, original: LogicalExpression) => LogicalExpression,
): LogicalExpression[] {
  const rewritten = new Map<LogicalExpression, LogicalExpression>();
  const get = (node: LogicalExpression): LogicalExpression => rewritten.get(node)!;
  for (const node of nodesIn(roots)) {
    const where = 'where' in node && node.where && { where: get(node.where) };
    const over = node.op === 'window' && {
      over: { ...node.over, partitionBy: node.over.partitionBy.map(get), orderBy: mapParts(node.over.orderBy, get) },
    };
    // `map` keeps the number of arguments, which its type does not show.
    const rebuilt =
      'args' in node ? ({ ...node, args: node.args.map(get), ...where, ...over } as LogicalExpression) : node;
    rewritten.set(node, rewrite(rebuilt, node));
  }
  return roots.map(get);
}
