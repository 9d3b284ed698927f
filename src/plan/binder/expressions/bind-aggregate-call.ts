import { canCast, isNumeric } from '../../../types/casts.js';
import { isBigInteger } from '../../../types/common-type.js';
import { BOOL, type DataType, decimal, FLOAT64, INTEGER, MAX_PRECISION, STRING } from '../../../types/data-type.js';
import { interpolates, isOfPairs, isSelected } from '../../bound/aggregates.js';
import { connect, isNull, onlyWhere } from '../../bound/conditions.js';
import { constant } from '../../bound/expressions.js';
import type { BoundAggregate, BoundExpression } from '../../bound/plan.js';
import { bindCall } from '../../functions/bind-call.js';
import type { LogicalCall } from '../../logical/plan.js';
import { requireNumber } from '../../typing/arithmetic.js';
import { requireEquality, requireOrder } from '../../typing/comparability.js';
import { convert, isAlwaysNull, wrongOperand } from '../../typing/operands.js';
import { bindCondition, bindExpression, when } from './bind-expression.js';
import type { Scope } from './scope.js';

/** Halfway between two dates may be noon. */
const BETWEEN_DATES: DataType = { kind: 'timestamp', unit: 'us', zone: null };

/** Checks an aggregate's operands, whose names mean what they do in `rows`, and finds its type. */
export function bindAggregateCall(call: LogicalCall<'aggregate'>, rows: Scope): BoundAggregate {
  const { fn, args, fraction = 0.5 } = call;
  const caller = `${fn}()`;
  const [value = constant(true, BOOL), by] = args.map((argument) => bindExpression(argument, rows));
  const where = call.where && bindCondition('where()', call.where, rows);
  const skippingNulls = (input: BoundExpression, type = input.type) => ({ input: onlyWhere(input, where), type });
  const keepingNulls = (input: BoundExpression, type = input.type) => ({ input, ...(where && { where }), type });
  const listType: DataType = { kind: 'list', item: { type: value.type, nullable: value.nullable } };

  switch (fn) {
    case 'count':
      return args.length > 0 || where ? { fn, ...skippingNulls(countable(value), INTEGER) } : { fn, type: INTEGER };
    case 'countDistinct':
    case 'approxCountDistinct':
      return { fn, ...skippingNulls(requireEquality(caller, value), INTEGER) };
    case 'sum': {
      const input = requireNumber(fn, value);
      return { fn, ...skippingNulls(input, sumType(input.type)) };
    }
    case 'avg':
      return { fn, ...skippingNulls(requireNumber(fn, value), FLOAT64) };
    case 'variance':
    case 'stddev':
      return { fn, ...skippingNulls(asFloat(fn, value)) };
    case 'corr':
    case 'covariance':
      return { fn, by: asFloat(fn, by!), ...keepingNulls(asFloat(fn, value)) };
    case 'any':
    case 'every':
      return { fn: fn === 'any' ? 'max' : 'min', ...skippingNulls(requireTruth(fn, value)) };
    case 'mode':
      return { fn, ...skippingNulls(requireEquality(caller, value)) };
    case 'min':
    case 'max':
      return { fn, ...skippingNulls(requireOrder(caller, value)) };
    case 'median':
      return { fn: 'quantile', fraction, ...skippingNulls(continuous(requireOrder(caller, value))) };
    case 'quantile':
      return { fn, fraction, ...skippingNulls(requireContinuous(fn, value)) };
    case 'approxQuantile': {
      const exact: BoundAggregate = { fn: 'quantile', fraction, ...skippingNulls(requireContinuous(fn, value)) };
      // The sketch holds values of 64 bits.
      return isSelected(exact) ? { ...exact, fn } : exact;
    }
    case 'stringAgg':
      return { fn: 'list', ...itemsToJoin(value, where) };
    case 'first':
    case 'last':
      return { fn, ...keepingNulls(value) };
    case 'minBy':
    case 'maxBy':
      return { fn, by: requireOrder(caller, by!), ...keepingNulls(value) };
    case 'list':
      return { fn, ...keepingNulls(value, listType) };
    case 'set':
      return { fn, ...keepingNulls(requireEquality(caller, value), listType) };
  }
}

/** What a call gives, from the column that its bound aggregate makes. */
export function resultOfCall(
  { fn, args: [, separator] }: LogicalCall<'aggregate' | 'window'>,
  column: BoundExpression,
): BoundExpression {
  return fn === 'stringAgg' && separator?.op === 'literal' ? bindCall('join', [column, separator.literal], {}) : column;
}

/** Whether an aggregate's result can be null. A group has at least one row, but a whole table may have none. */
export function canBeNull(aggregate: BoundAggregate, grouped: boolean): boolean {
  const { fn, input, by, where } = aggregate;
  if (fn === 'count' || fn === 'countDistinct' || fn === 'approxCountDistinct') return false;
  if (!grouped || where || fn === 'variance' || fn === 'stddev' || isOfPairs(aggregate)) return true;
  if (fn === 'list' || fn === 'set') return false;
  return input!.nullable || (by?.nullable ?? false);
}

/** A count goes by validity alone, which misses the variants that hold null. */
function countable(value: BoundExpression): BoundExpression {
  return value.type.kind === 'variant' ? when([isNull(value), { kind: 'null' }, constant(true, BOOL)]) : value;
}

function asFloat(name: string, value: BoundExpression): BoundExpression {
  return convert(requireNumber(name, value), FLOAT64);
}

function requireTruth(name: string, value: BoundExpression): BoundExpression {
  if (value.type.kind === 'bool' || isAlwaysNull(value)) return convert(value, BOOL);
  throw wrongOperand(name, 'a condition', value, 'Compare it, as with .eq() or .isNotNull().');
}

/** What goes into the list that `stringAgg` joins. Nulls do not, so a group that has only those gives null. */
function itemsToJoin(
  value: BoundExpression,
  where: BoundExpression | undefined,
): Pick<BoundAggregate, 'input' | 'where' | 'type'> {
  const { type, nullable } = value;
  if (!canCast(type, STRING)) throw wrongOperand('stringAgg', 'values that can be cast to text', value);
  const isPresent: BoundExpression = { op: 'not', args: [isNull(value)], type: BOOL, nullable: false };
  const conditions = [...(where ? [where] : []), ...(nullable || type.kind === 'variant' ? [isPresent] : [])];
  // Cast a batch at a time, since a whole list of numbers would be given room for the longest text that each could have.
  const input = isNumeric(type) ? convert(value, STRING) : value;
  const list: DataType = { kind: 'list', item: { type: input.type, nullable } };
  return { input, type: list, ...(conditions.length > 0 && { where: connect('and', conditions) }) };
}

function sumType(input: DataType): DataType {
  if (input.kind === 'float') return FLOAT64;
  if (input.kind === 'decimal') return decimal(MAX_PRECISION, input.scale);
  return isBigInteger(input) ? input : INTEGER;
}

/** The values in a type that also has those between them, if there is one. */
function continuous(value: BoundExpression): BoundExpression {
  const { kind } = value.type;
  if (kind === 'int' || kind === 'integer' || kind === 'float' || kind === 'null') return convert(value, FLOAT64);
  return kind === 'date' ? convert(value, BETWEEN_DATES) : value;
}

function requireContinuous(name: string, value: BoundExpression): BoundExpression {
  const converted = continuous(value);
  if (interpolates(converted.type)) return converted;
  throw wrongOperand(name, 'numbers, dates or times', value, 'Convert it with .cast(), or use median().');
}
