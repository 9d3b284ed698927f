import { postOrder } from '../post-order.js';
import { childrenOf, type LogicalCall, type LogicalExpression, type LogicalPlan, type LogicalStep } from './plan.js';

export type Subquery = LogicalCall<'isInPipeline'>;

/** The expressions that a step holds. */
export function expressionsOfStep(step: LogicalStep): LogicalExpression[] {
  if (step.op === 'filter') return [step.condition];
  if (step.op === 'join') return step.where ? [step.where] : [];
  const parts = step.op === 'sort' ? step.keys : 'columns' in step ? step.columns : [];
  return parts.map(({ expression }) => expression);
}

/** The distinct `isIn`s of a pipeline that the expressions hold. */
export function subqueriesIn(expressions: readonly LogicalExpression[]): Subquery[] {
  return postOrder(expressions, childrenOf).filter((node) => node.op === 'isInPipeline');
}

/** Every walk over a plan asks for these, and a step's expressions may have very many parts. */
const subqueriesOfSteps = new WeakMap<LogicalStep, Subquery[]>();

/** The plans whose rows a step takes beside those of its input. One that it takes twice is listed twice. */
export function sidePlansOf(step: LogicalStep): LogicalPlan<unknown>[] {
  const joined = step.op === 'join' || step.op === 'merge' ? [step.right] : step.op === 'union' ? step.others : [];
  if (!subqueriesOfSteps.has(step)) subqueriesOfSteps.set(step, subqueriesIn(expressionsOfStep(step)));
  return [...joined, ...subqueriesOfSteps.get(step)!.map(({ plan }) => plan)];
}

/** All the plans whose rows a plan's last step takes. */
export function inputPlansOf(plan: LogicalPlan<unknown>): LogicalPlan<unknown>[] {
  return plan.op === 'source' ? [] : [plan.input, ...sidePlansOf(plan)];
}

/** A plan and all those beneath it, each once, and inputs before the steps that take them. */
export function plansIn(root: LogicalPlan<unknown>): LogicalPlan<unknown>[] {
  return postOrder([root], inputPlansOf);
}

/** Rewrites each distinct node once, from the leaves up. `rewrite` gets it over its new children, and as it was. */
export function rewriteNodes(
  roots: readonly LogicalExpression[],
  rewrite: (node: LogicalExpression, original: LogicalExpression) => LogicalExpression,
): LogicalExpression[] {
  const rewritten = new Map<LogicalExpression, LogicalExpression>();
  const get = (node: LogicalExpression): LogicalExpression => rewritten.get(node)!;
  for (const node of postOrder(roots, childrenOf)) {
    const where = 'where' in node && node.where && { where: get(node.where) };
    const over = node.op === 'window' && {
      over: {
        ...node.over,
        partitionBy: node.over.partitionBy.map(get),
        orderBy: node.over.orderBy.map((key) => ({ ...key, expression: get(key.expression) })),
      },
    };
    // `map` keeps the number of arguments, which its type does not show.
    const rebuilt =
      'args' in node ? ({ ...node, args: node.args.map(get), ...where, ...over } as LogicalExpression) : node;
    rewritten.set(node, rewrite(rebuilt, node));
  }
  return roots.map(get);
}
