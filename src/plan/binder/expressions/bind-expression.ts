import { invalidPlan } from '../../../errors/messages.js';
import { locating, quote } from '../../../errors/spillway-error.js';
import { castAdvice } from '../../../types/cast-advice.js';
import { canCast } from '../../../types/casts.js';
import { BOOL, typeName } from '../../../types/data-type.js';
import { connect, isNull } from '../../bound/conditions.js';
import { constant } from '../../bound/expressions.js';
import type { BoundExpression, BoundSortKey } from '../../bound/plan.js';
import type { Definition } from '../../bound/projections.js';
import { requireReadable } from '../../bound/readable.js';
import { bindCall } from '../../functions/bind-call.js';
import { place } from '../../literals/placement.js';
import { checkExpressionSize } from '../../logical/expression-limits.js';
import type { LogicalCall, LogicalExpression, LogicalSortKey, NamedExpression } from '../../logical/plan.js';
import { leavesOf } from '../../post-order.js';
import { bindField, bindGet, bindSize } from '../../typing/access.js';
import { bindArithmetic, bindDivision, bindExactDivision, bindSign } from '../../typing/arithmetic.js';
import { requireOrder } from '../../typing/comparability.js';
import { bindComparison, bindIsIn } from '../../typing/comparison.js';
import {
  convert,
  describeOperand,
  isAlwaysNull,
  isLiteral,
  tryConvert,
  typed,
  type UntypedOperand,
  unify,
} from '../../typing/operands.js';
import { withLists } from './equality-lists.js';
import type { Scope } from './scope.js';

/** Checks an expression's names and types, and spells out its conversions. */
export function bindExpression(expression: LogicalExpression, scope: Scope): BoundExpression {
  checkExpressionSize(expression);
  return typed(bindOperand(expression, scope, new Map()));
}

/** Binds an expression that must be true, false or null. `caller` is what needs it, for the message. */
export function bindCondition(caller: string, expression: LogicalExpression, scope: Scope): BoundExpression {
  return requireCondition(caller, bindExpression(expression, scope));
}

/** Binds the keys of a sort or of a window's order. */
export function bindSortKeys(caller: string, keys: readonly LogicalSortKey[], scope: Scope): BoundSortKey[] {
  return keys.map((key) => ({ ...key, expression: requireOrder(caller, bindExpression(key.expression, scope)) }));
}

/** Binds the columns of a `select` or a `derive`. */
export function defineColumns(columns: readonly NamedExpression[], scope: Scope): Definition[] {
  return columns.map(({ name, expression }) => {
    const bind = () => bindExpression(expression, scope);
    return [name, expression.op === 'column' ? bind() : locating('In column', name, bind)];
  });
}

/** `known` has the parts that are bound already, since one may have many uses. */
function bindOperand(
  expression: LogicalExpression,
  scope: Scope,
  known: Map<LogicalExpression, UntypedOperand>,
): UntypedOperand {
  if (expression.op === 'literal') return expression.literal;
  if (expression.op === 'column' && expression.side) {
    throw invalidPlan(`Column ${quote(expression.name)} came from a join's \`where\`, and has no meaning outside it.`);
  }
  if (expression.op === 'isInPipeline') throw invalidPlan('isIn() cannot take a pipeline here. Use derive() first.');
  if (expression.op === 'scalar') throw invalidPlan('scalar() cannot be used here. Use derive() first.');
  if (expression.op === 'column') return requireReadable(scope.column(expression.name));
  if (expression.op === 'aggregate') return scope.aggregate(expression);
  if (expression.op === 'window') return scope.window(expression);
  if (expression.op === 'grouping') {
    if (scope.grouping) return scope.grouping(expression.name);
    throw invalidPlan('grouping() describes a group. Compute it in agg(), outside any aggregate.');
  }

  const links = expression.op === 'and' || expression.op === 'or' ? linksOf(expression) : expression.args;
  const args = expression.op === 'or' ? withLists(links, scope) : links;
  const operands = args.map((argument) => {
    if (!known.has(argument)) known.set(argument, bindOperand(argument, scope, known));
    return known.get(argument)!;
  });
  const [first, second, third] = operands as [UntypedOperand, UntypedOperand, UntypedOperand];
  switch (expression.op) {
    case 'compare':
      return bindComparison(expression.how, first, second);
    case 'between':
      return connect('and', [bindComparison('gte', first, second), bindComparison('lte', first, third)]);
    case 'isIn':
      return bindIsIn(first, expression.values);
    case 'isNull':
      return isNull(typed(first));
    case 'isNotNull':
      return not(isNull(typed(first)));
    case 'not':
      return not(first);
    case 'and':
    case 'or':
      return connect(
        expression.op,
        operands.map((operand) => requireCondition(`${expression.op}()`, operand)),
      );
    case 'arithmetic':
      if (expression.how !== 'div') return bindArithmetic(expression.how, first, second);
      if (expression.scale === undefined) return bindDivision(first, second);
      return bindExactDivision(first, second, expression.scale);
    case 'neg':
    case 'abs':
      return bindSign(expression.op, first);
    case 'coalesce':
      return coalesce(operands);
    case 'when':
      return when(operands);
    case 'cast':
      return cast(first, expression);
    case 'field':
      return requireReadable(bindField(first, expression.name));
    case 'get':
      return requireReadable(bindGet(first, second));
    case 'size':
      return bindSize(first);
    case 'call':
      return bindCall(expression.fn, operands, expression.options);
  }
}

/** The operands of a chain such as `a.or(b).or(c)`, in order. It may be far longer than the stack is deep. */
export function linksOf(chain: LogicalExpression): LogicalExpression[] {
  return leavesOf(chain, (node) => (node.op === chain.op && 'args' in node ? node.args : undefined));
}

/** Binds `when`, whose operands are a condition and a result for each branch, then the result for all other rows. */
export function when(operands: readonly UntypedOperand[]): BoundExpression {
  const isResult = (index: number) => index % 2 === 1 || index === operands.length - 1;
  const { args: results, type } = unify(
    operands.filter((_, index) => isResult(index)),
    'when()',
  );
  const args = operands.map((operand, index) =>
    isResult(index) ? results[Math.floor(index / 2)]! : requireCondition('when()', operand),
  );
  return { op: 'when', args, type, nullable: results.some((result) => result.nullable) };
}

function coalesce(operands: readonly UntypedOperand[]): BoundExpression {
  const { args, type } = unify(operands, 'coalesce()');
  const nullable = type.kind === 'variant' || args.every((argument) => argument.nullable);
  return { op: 'coalesce', args, type, nullable };
}

function not(operand: UntypedOperand): BoundExpression {
  const condition = requireCondition('not()', operand);
  return { op: 'not', args: [condition], type: BOOL, nullable: condition.nullable };
}

function cast(operand: UntypedOperand, { type, lenient }: LogicalCall<'cast'>): BoundExpression {
  const placement = isLiteral(operand) ? place(operand, type) : undefined;
  if (placement?.fit === 'exact') return constant(placement.value, type);

  const input = typed(operand);
  if (!canCast(input.type, type)) {
    throw invalidPlan(
      `Cannot cast ${describeOperand(operand)} to ${typeName(type)}. ${castAdvice(input.type, type)}`.trimEnd(),
    );
  }
  return lenient ? tryConvert(input, type) : convert(input, type);
}

function requireCondition(caller: string, operand: UntypedOperand): BoundExpression {
  const condition = typed(operand);
  if (condition.type.kind === 'bool' || isAlwaysNull(condition)) return convert(condition, BOOL);
  throw invalidPlan(
    `${caller} needs a condition, but got ${describeOperand(operand)}. Compare it, as with .eq() or .isNotNull().`,
  );
}
