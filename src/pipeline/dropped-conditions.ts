import { TEXT_TESTS } from '../plan/functions/text.js';
import { childrenOf, type LogicalExpression } from '../plan/logical.js';
import { invalidPlan } from '../plan/mistakes.js';
import { postOrder } from '../plan/post-order.js';

const CONDITIONS: ReadonlySet<LogicalExpression['op']> = new Set([
  'compare',
  'between',
  'isIn',
  'isInPipeline',
  'isNull',
  'isNotNull',
  'and',
  'or',
  'not',
]);

/** The conditions built so far by the callback that is running. Callbacks are synchronous, so there is only one. */
let built: Set<LogicalExpression> | undefined;

/** Tells the guard that an expression was built. */
export function noteBuilt(node: LogicalExpression): void {
  if (CONDITIONS.has(node.op) || (node.op === 'call' && node.fn in TEXT_TESTS)) built?.add(node);
}

/** Tells the guard that a step took these expressions, as a step of a pipeline that a callback builds for `isIn` does. */
export function noteUsed(roots: readonly LogicalExpression[]): void {
  if (built) for (const node of postOrder(roots, childrenOf)) built.delete(node);
}

/**
 * Runs `build`, and fails if it made a condition that is in none of its result's expressions. Objects are truthy, so
 * `a && b` is just `b`, and nothing but the missing `a` gives the mistake away.
 */
export function forbidDroppedConditions<Result>(
  caller: string,
  build: () => Result,
  expressionsOf: (result: Result) => readonly LogicalExpression[],
): Result {
  const outer = built;
  const conditions = new Set<LogicalExpression>();
  built = conditions;
  try {
    const result = build();
    if (conditions.size > 0) noteUsed(expressionsOf(result));
    if (conditions.size === 0) return result;
  } finally {
    built = outer;
  }
  throw invalidPlan(
    `The callback of ${caller}() built a condition and left it out of its result. JavaScript's &&, ||, !, if and ?: ` +
      'do not work on expressions: use .and(), .or(), .not() and when().',
  );
}
