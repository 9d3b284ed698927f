// Rules out files by what their paths say. The engine's own evaluator runs the conditions, with a row for each file, so
// any expression prunes, and exactly as it would filter.
import { selectBits } from '../../compute/column/bitmap.js';
import { columnOfScalars } from '../../compute/column/scalars.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import { namesIn } from '../../plan/binder/columns/demand.js';
import { bindCondition } from '../../plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../plan/binder/expressions/scope.js';
import { columnsOf } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { checkExpressionSize } from '../../plan/logical/expression-limits.js';
import type { LogicalExpression } from '../../plan/logical/plan.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { namesOf, type Schema } from '../../types/data-type.js';
import { numbersBelow } from '../store/file-list.js';
import type { FileConstant } from './path-columns.js';

type Constants = ReadonlyMap<string, FileConstant>;
type Expression = LogicalExpression | BoundExpression;

/** Even with long paths, so many rows fit the smallest budget. */
const FILES_AT_ONCE = 512;

/** What a condition itself can be at fault for. Binding or running the whole plan reports it, if it then matters. */
const FAULTS: readonly ErrorCode[] = ['INVALID_PLAN', 'LIMIT_EXCEEDED', 'INVALID_VALUE', 'OVERFLOW'];

function unlessFaulty<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof SpillwayError && FAULTS.includes(error.code)) return undefined;
    throw error;
  }
}

/** The operands of a chain of `and` or of `or`, which may be too long to recurse along. */
function operandsOf<Node extends Expression>(op: 'and' | 'or', chain: Node): Node[] {
  const operands: Node[] = [];
  for (const pending = [chain]; pending.length > 0; ) {
    const node = pending.pop()!;
    if (node.op !== op) operands.push(node);
    else for (const arg of node.args.toReversed()) pending.push(arg as Node);
  }
  return operands;
}

/** Conditions on the constants alone that hold wherever this one does: `(a and x) or (b and y)` implies `a or b`. */
function implied<Node extends Expression>(condition: Node, isKnown: (node: Node) => boolean): Node[] {
  return operandsOf('and', condition).flatMap((part): Node[] => {
    if (isKnown(part)) return [part];
    if (part.op !== 'or') return [];
    const branches = operandsOf('or', part).map((branch) => implied(branch, isKnown));
    if (branches.some((conditions) => conditions.length === 0)) return [];
    const args = branches.map((all) => (all.length === 1 ? all[0] : { ...part, op: 'and', args: all }));
    return [{ ...part, args }];
  });
}

function areAmong(names: ReadonlySet<string>, known: Pick<ReadonlySet<string>, 'has'>): boolean {
  return names.size > 0 && [...names].every((name) => known.has(name));
}

/** What some filters say of these columns. */
export function conditionsOver(filters: readonly LogicalExpression[], fields: Schema): BoundExpression[] {
  const [scope, known] = [rowScope(fields), namesOf(fields)];
  const bindParts = (filter: LogicalExpression): BoundExpression[] => {
    checkExpressionSize(filter);
    const parts = implied(filter, (node) => areAmong(namesIn([node]), known));
    return parts.flatMap((part) => unlessFaulty(() => bindCondition('filter()', part, scope)) ?? []);
  };
  return fields.length === 0 ? [] : filters.flatMap((filter) => unlessFaulty(() => bindParts(filter)) ?? []);
}

/** Those of the files that may have rows which pass all the filters. */
export async function pruneFiles(
  account: Account,
  files: readonly number[],
  constants: Constants,
  filters: readonly BoundExpression[],
): Promise<readonly number[]> {
  let kept = files;
  for (const condition of conditionsOn(constants, filters)) {
    const passed: number[] = [];
    for (const some of passing(account, kept, constants, condition)) {
      passed.push(...some);
      await yieldIfDue();
    }
    kept = passed;
  }
  return kept;
}

/** As `pruneFiles`, of the first `count` files, for when the table's other columns are not known yet. */
export function pruneBeforeBinding(
  account: Account,
  count: number,
  constants: Constants,
  filters: readonly LogicalExpression[],
): Promise<readonly number[]> {
  const fields = [...constants.values()].map(({ field }) => field);
  return pruneFiles(account, numbersBelow(count), constants, conditionsOver(filters, fields));
}

/** Whether `pruneFiles` would keep one file. */
export function keepsFile(
  account: Account,
  file: number,
  constants: Constants,
  filters: readonly BoundExpression[],
): boolean {
  return conditionsOn(constants, filters).every(
    (condition) => [...passing(account, [file], constants, condition)].flat().length > 0,
  );
}

function conditionsOn(constants: Constants, filters: readonly BoundExpression[]): BoundExpression[] {
  return filters.flatMap((filter) => implied(filter, (node) => areAmong(columnsOf(node), constants)));
}

/** The files that pass, a few at a time. A file stays if its path lacks a value that the condition needs. */
function* passing(
  account: Account,
  files: readonly number[],
  constants: Constants,
  condition: BoundExpression,
): Generator<number[]> {
  const used = [...columnsOf(condition)].map((name) => constants.get(name)!);
  const isKnown = (file: number): boolean => used.every(({ valueAt }) => valueAt(file) !== undefined);
  using arena = new Arena(account);
  using evaluator = new Evaluator(
    account,
    used.map(({ field }) => field),
  );

  function test(batch: readonly number[]): number[] {
    const { length } = batch;
    const columns = used.map(({ field, valueAt }) =>
      columnOfScalars(
        arena,
        field.type,
        batch.map((file) => valueAt(file) ?? null),
      ),
    );
    const { rows, count } = selectBits(arena, evaluator.over(arena, { length, columns }).test(condition), length);
    return Array.from(arena.heap.view(Uint32Array, rows, count), (row) => batch[row]!);
  }

  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const batch = files.slice(start, start + FILES_AT_ONCE);
    const known = batch.filter(isKnown);
    const excluded = new Set(known);
    if (known.length > 0) for (const file of unlessFaulty(() => test(known)) ?? known) excluded.delete(file);
    arena.reset();
    yield batch.filter((file) => !excluded.has(file));
  }
}
