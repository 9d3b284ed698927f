import { invalidPlan } from '../../errors/messages.js';
import { toLiteral } from '../../plan/literals/literals.js';
import { type LogicalExpression, type LogicalStep, nodesIn } from '../../plan/logical/plan.js';
import { rewriteNodes } from '../../plan/logical/walks.js';
import { checkNames, checkText, wrongArgument } from '../arguments.js';
import { resolveExpression } from '../expression/resolve.js';

const PIVOT_TYPES = ['string', 'number', 'bigint', 'boolean'];

/** The step for `pivot`: the aggregate once for each value, over the rows that have it. */
export function pivot(keys: readonly string[], name: unknown, values: unknown, aggregate: unknown): LogicalStep {
  const column: LogicalExpression = { op: 'column', name: checkText('pivot', "a column's name first", name) };
  if (!Array.isArray(values) || values.length === 0)
    throw wrongArgument('pivot', 'an array of one or more values', values);
  const cell = resolveExpression('pivot', aggregate);
  if (!nodesIn([cell]).some(({ op }) => op === 'aggregate'))
    throw invalidPlan('pivot() needs an aggregate last, such as (c) => c.price.sum().');
  const columns = values.map((value: unknown) => {
    if (value !== null && !PIVOT_TYPES.includes(typeof value))
      throw wrongArgument(
        'pivot',
        'values that can name columns: text (ISO for dates), numbers, booleans or null',
        value,
      );
    const hasValue: LogicalExpression =
      value === null
        ? { op: 'isNull', args: [column] }
        : { op: 'compare', how: 'eq', args: [column, { op: 'literal', literal: toLiteral(value) }] };
    const [expression] = rewriteNodes([cell], (node) =>
      node.op === 'aggregate'
        ? { ...node, where: node.where ? { op: 'and', args: [hasValue, node.where] } : hasValue }
        : node,
    );
    return { name: String(value), expression: expression! };
  });
  checkNames(
    'pivot',
    columns.map((made) => made.name),
  );
  return { op: 'aggregate', keys, columns };
}
