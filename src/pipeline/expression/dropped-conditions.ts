import { invalidPlan } from '../../errors/messages.js';
import { TEXT_TESTS } from '../../plan/functions/text.js';
import { type LogicalExpression, nodesIn } from '../../plan/logical/plan.js';
import { findTruthTest, type TruthTest } from './callback-source/truth-tests.js';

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

const REMEDIES: Readonly<Record<TruthTest, string>> = {
  '||': 'So a || b is just a. Write a.or(b), or coalesce(a, b) to replace nulls.',
  '&&': 'So a && b is just b. Write a.and(b).',
  '??': 'So a ?? b is just a. Write coalesce(a, b).',
  '?': 'So a ? x : y is just x. Write when(a, x).otherwise(y).',
  '!': 'So !a is just false. Write a.not(), or a.isNull() to find nulls.',
  if: 'So if (a) always holds. Write when(a, x).otherwise(y).',
};

/** What a step takes an expression in, such as a named column or a sort key. */
export type StepPart = { readonly expression: LogicalExpression };

/** What a callback has done so far. */
interface Call {
  /** The conditions that it has built, and that no step has taken. */
  readonly unused: Set<LogicalExpression>;
  /** The methods by which it has built conditions. */
  readonly conditions: Set<string>;
  /** The expressions without operands that it has built by a function, such as `col` or `count`. */
  readonly leaves: Set<LogicalExpression>;
  /** The user's function, and how many sets of columns it was given. */
  callback?: { readonly source: string; readonly count: number };
}

/** Of the callback that is running. Callbacks are synchronous, so there is only one. */
let running: Call | undefined;

/** Tells the guard that an expression was built. */
export function noteBuilt(node: LogicalExpression): void {
  if (!running) return;
  if (CONDITIONS.has(node.op) || (node.op === 'call' && node.fn in TEXT_TESTS)) {
    running.unused.add(node);
    running.conditions.add(methodOf(node));
  } else if (node.op !== 'literal' && (!('args' in node) || node.args.length === 0)) running.leaves.add(node);
}

/** Tells the guard that a callback got this column from its parameter, and not from `col`. */
export function noteGiven<Column extends { readonly node: LogicalExpression }>(column: Column): Column {
  running?.leaves.delete(column.node);
  return column;
}

/** Tells the guard that a step took these expressions, as happens in a pipeline that a callback builds for `isIn`. */
export function noteUsed(parts: readonly StepPart[]): void {
  if (running) for (const node of nodesIn(parts.map(({ expression }) => expression))) running.unused.delete(node);
}

/** Calls a callback with sets of columns, so that the guard sees its source. The last one called is the user's. */
export function callWithColumns(callback: CallableFunction, columns: readonly unknown[]): unknown {
  if (running) running.callback = { source: Function.prototype.toString.call(callback), count: columns.length };
  return callback(...columns);
}

/**
 * Runs `build`, and fails if it made a condition that is in none of its result's expressions. Objects are truthy, so
 * `a && b` is just `b`, and the missing `a` gives the mistake away. `a || b` shows only in the callback's source.
 */
export function forbidDroppedConditions<Part extends StepPart>(caller: string, build: () => Part[]): Part[] {
  const outer = running;
  const call: Call = { unused: new Set(), conditions: new Set(), leaves: new Set() };
  running = call;
  try {
    const result = build();
    if (call.unused.size > 0) noteUsed(result);
    check(caller, call);
    return result;
  } finally {
    running = outer;
  }
}

function check(caller: string, { unused, conditions, leaves, callback }: Call): void {
  if (unused.size > 0) {
    throw invalidPlan(
      `The callback of ${caller}() built a condition and left it out of its result. JavaScript's &&, ||, !, if and ?: ` +
        'do not work on expressions: use .and(), .or(), .not() and when().',
    );
  }
  const names = new Set([...leaves].map((leaf) => ('name' in leaf ? leaf.name : '')));
  const test = callback && findTruthTest(callback.source, callback.count, { conditions, names });
  if (!test) return;
  throw invalidPlan(
    `The callback of ${caller}() uses JavaScript's ${test === '?' ? '?:' : test} on an expression, which is an object ` +
      `and not the value in a row. ${REMEDIES[test]}`,
  );
}

function methodOf(condition: LogicalExpression): string {
  if (condition.op === 'compare') return condition.how;
  if (condition.op === 'call') return condition.fn;
  return condition.op === 'isInPipeline' ? 'isIn' : condition.op;
}
