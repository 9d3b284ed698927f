import type { DataType, Field } from '../../types/data-type.js';
import type { Scalar } from '../literals/scalars.js';
import type { Mapper } from '../mapping.js';
import { columnReference, expressionKey, formatExpression } from './expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from './plan.js';
import { type Definition, project } from './projections.js';
import type { BoundWindow } from './window.js';

/** An aggregate, and the column that it makes. */
export interface Result {
  readonly aggregate: BoundAggregate;
  readonly field: Field;
}

/** The step that puts out these keys, and then these results. */
export function groupBy(
  input: BoundPlan,
  keys: readonly Definition[],
  results: readonly Result[],
): BoundStep<'aggregate'> {
  return {
    op: 'aggregate',
    input,
    keys: keys.map(([, key]) => key),
    aggregates: results.map(({ aggregate }) => aggregate),
    schema: [...project(input, keys).schema, ...results.map(({ field }) => field)],
  };
}

/** A grouping's keys, by name. */
export function keysOf({ keys, schema }: BoundStep<'aggregate'>): Definition[] {
  return keys.map((key, index) => [schema[index]!.name, key]);
}

/** A grouping's aggregates, each with its column. */
export function aggregatesOf({ keys, aggregates, schema }: BoundStep<'aggregate'>): Result[] {
  return aggregates.map((aggregate, index) => ({ aggregate, field: schema[keys.length + index]! }));
}

/** A column's value in the first row of each group, under its own name. */
export function firstOf(field: Field): Result {
  return { aggregate: { fn: 'first', input: columnReference(field), type: field.type }, field };
}

/** Whether the aggregate gives the value of one of its group's rows, null or not. */
export function choosesRow({ fn }: BoundAggregate): boolean {
  return fn === 'first' || fn === 'last' || fn === 'minBy' || fn === 'maxBy';
}

/** Whether the aggregate is of the rows in which both its `input` and its `by` have a value. */
export function isOfPairs({ fn }: BoundAggregate): boolean {
  return fn === 'corr' || fn === 'covariance';
}

/** Whether a quantile of this type may lie between two values. Otherwise it is the lower of them. */
export function interpolates({ kind }: DataType): boolean {
  return kind === 'float' || kind === 'decimal' || kind === 'timestamp' || kind === 'time';
}

/** Decimals of up to this many digits fit 64 bits. */
const SELECTED_DIGITS = 18;

/** Whether the aggregate is a quantile of values of 64 bits, which a hash aggregate finds by selection. */
export function isSelected({ fn, type }: BoundAggregate): boolean {
  return fn === 'quantile' && interpolates(type) && (type.kind !== 'decimal' || type.precision <= SELECTED_DIGITS);
}

/** A condition that holds for the rows of one group, if they are grouped by `subject`. */
export interface Equality {
  readonly subject: BoundExpression;
  readonly value: Scalar;
}

/** The condition as a comparison with a literal that is not null, if it is one. */
export function equalityOf(condition: BoundExpression): Equality | undefined {
  if (condition.op !== 'compare' || condition.how !== 'eq') return undefined;
  const [left, right] = condition.args;
  const [subject, literal] = left.op === 'literal' ? [right, left] : [left, right];
  return literal.op === 'literal' && literal.value !== null ? { subject, value: literal.value } : undefined;
}

/** All that an aggregate evaluates for each row. */
export function operandsOf({ input, by, where }: BoundAggregate): BoundExpression[] {
  return [input, by, where].filter((operand) => operand !== undefined);
}

/** The aggregate, or the window, with each of its operands replaced. */
export function mapOperands<Call extends Omit<BoundAggregate, 'fn'>>(call: Call, map: Mapper<BoundExpression>): Call {
  const { input, by, where } = call;
  return {
    ...call,
    ...(input && { input: map(input) }),
    ...(by && { by: map(by) }),
    ...(where && { where: map(where) }),
  };
}

/** As `expressionKey`, for a list of operands, of which some may be absent. */
export function keyOfAll(...operands: (BoundExpression | undefined)[]): string {
  return operands.map((operand) => operand && expressionKey(operand)).join();
}

/** Divides items into lists of those with the same key. */
export function gatherBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const lists = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (lists.has(key)) lists.get(key)!.push(item);
    else lists.set(key, [item]);
  }
  return [...lists.values()];
}

/** The aggregate, or the function of a window, in SQL-like notation, on one line. */
export function formatAggregate(call: BoundAggregate | BoundWindow): string {
  const { fn, input, by, fraction, where } = call;
  const n = 'n' in call ? call.n : undefined;
  const operands = [input, by].map((operand) => operand && formatExpression(operand));
  const args = fn === 'count' && !input ? ['*'] : [...operands, fraction, n].filter((part) => part !== undefined);
  return `${fn}(${args.join(', ')})${where ? ` WHERE ${formatExpression(where)}` : ''}`;
}
