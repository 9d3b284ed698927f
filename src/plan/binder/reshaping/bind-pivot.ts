// The columns of a pivot that finds its values depend on the data. So its groups, one for each key and value, are
// materialized while the plan is bound. They are read once for the values, and again to be spread over columns.

import { invalidPlan } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { type Field, isNestedOrVariant, namesOf, STRING } from '../../../types/data-type.js';
import { groupBy, type Result } from '../../bound/aggregates.js';
import { compare, isNull } from '../../bound/conditions.js';
import { columnReference, constant, replaceColumns } from '../../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../../bound/plan.js';
import { type Definition, passThrough, project } from '../../bound/projections.js';
import { sortBy } from '../../bound/sorts.js';
import { freshName } from '../../fresh-name.js';
import type { Scalar } from '../../literals/scalars.js';
import type { PivotStep } from '../../logical/plan.js';
import { bindArithmetic } from '../../typing/arithmetic.js';
import { convert, wrongOperand } from '../../typing/operands.js';
import { assumeColumns } from '../columns/assumed-columns.js';
import type { SubqueryRunner } from '../columns/callbacks.js';
import type { Demand } from '../columns/demand.js';
import { bindExpression } from '../expressions/bind-expression.js';
import { rowScope } from '../expressions/scope.js';

/** Each value adds columns to the plan, which lies outside the budget and goes to every thread. */
const MAX_PIVOT_VALUES = 2000;

function tooManyValues(name: string): string {
  return (
    `pivot() found more than ${MAX_PIVOT_VALUES} different values in column ${quote(name)}. List those that you ` +
    'want as its second argument, filter the rows first, or keep the values as rows with groupBy().agg().'
  );
}

/**
 * The rows of a pivot, whose values are in column `key`. Too many values fail the run as they pass, and not only once
 * all rows are grouped. Messages call the column `name`.
 */
export function withFewValues(input: BoundPlan, key: string, name: string): BoundPlan {
  const value = rowScope(input.schema).column(key);
  const { type } = value;
  if (isNestedOrVariant(type) || type.kind === 'interval' || type.kind === 'binary')
    throw wrongOperand('pivot', 'values that can name columns', value, 'Derive a column of text from it first.');
  return {
    op: 'limit values',
    input,
    schema: input.schema,
    value,
    most: MAX_PIVOT_VALUES,
    message: tooManyValues(name),
  };
}

/** Binds a pivot that finds its values, over `groups` that can be read twice. */
export async function bindPivot(
  step: PivotStep,
  groups: BoundPlan,
  demand: Demand,
  runner: SubqueryRunner,
): Promise<BoundPlan> {
  const keys = groups.schema.slice(0, step.keys.length);
  const subject = columnReference(groups.schema[keys.length]!);
  const aggregates = groups.schema.slice(keys.length + 1).map((field): Field => ({ ...field, nullable: true }));
  const scope = rowScope([...keys, ...aggregates]);
  const cells = step.cells.map(({ name, expression }): Definition => [name, bindExpression(expression, scope)]);

  const values = await runner.rows(valuesOf(groups, subject));
  if (values.length > MAX_PIVOT_VALUES) throw new SpillwayError('LIMIT_EXCEEDED', tooManyValues(step.name));
  if (values.length === 0) return withoutValues(groups, keys, demand);

  const labels = values.map(([, text]) => String(text));
  const taken = checkNames(
    keys,
    labels.flatMap((label) => cells.map(([suffix]) => label + suffix)),
  );
  const results: Result[] = [];
  const columns = values.flatMap(([value], index) => {
    const own = new Map(passThrough(keys));
    for (const aggregate of aggregates) {
      // An aggregate that is a whole cell takes that cell's name, which often leaves nothing to project.
      const whole = cells.find(([, cell]) => cell.op === 'column' && cell.name === aggregate.name);
      const name = whole ? labels[index] + whole[0] : freshName(`${labels[index]}_${aggregate.name}`, taken);
      results.push({ aggregate: cellAt(subject, value!, aggregate), field: { ...aggregate, name } });
      own.set(aggregate.name, columnReference({ ...aggregate, name }));
    }
    return cells.map(([suffix, cell]): Definition => [labels[index] + suffix, replaceColumns(cell, own)]);
  });
  return project(groupBy(groups, passThrough(keys), results), [...passThrough(keys), ...columns]);
}

/** The different values in order, each with its text. There is one more than the limit if that is exceeded. */
function valuesOf(groups: BoundPlan, subject: BoundExpression): BoundPlan {
  const distinct = groupBy(groups, [['value', subject]], []);
  const few: BoundPlan = {
    op: 'limit',
    input: distinct,
    schema: distinct.schema,
    count: MAX_PIVOT_VALUES + 1,
    offset: 0,
  };
  const value = columnReference(few.schema[0]!);
  // -0 and 0 are one value, whose name must not depend on which came first.
  const shown = value.type.kind === 'float' ? bindArithmetic('add', value, constant('0', value.type)) : value;
  return project(sortBy(few, [value]), [
    ['value', value],
    ['text', convert(shown, STRING)],
  ]);
}

/** The aggregate that picks a column from the one group that has this value. */
function cellAt(subject: BoundExpression, value: Scalar, column: Field): Result['aggregate'] {
  const first = { fn: 'first', input: columnReference(column), type: column.type } as const;
  if (value === null) return { ...first, where: isNull(subject) };
  return { ...first, where: compare('eq', subject, constant(value, subject.type)), sole: true };
}

/** No rows show no values. As for an empty stream, the result is assumed to have the columns that later steps name. */
function withoutValues(groups: BoundPlan, keys: readonly Field[], demand: Demand): BoundPlan {
  const assumed = assumeColumns(keys, demand).slice(keys.length);
  return project(groups, [
    ...passThrough(keys),
    ...assumed.map(({ name, type }): Definition => [name, constant(null, type)]),
  ]);
}

/** All the names of the result, of which no two may be the same. */
function checkNames(keys: readonly Field[], made: readonly string[]): Set<string> {
  const names = new Set(namesOf(keys));
  for (const name of made) {
    if (names.has(name)) {
      throw invalidPlan(
        `pivot() would make two columns named ${quote(name)}. Rename the key of that name, or replace that value first, as with when().`,
      );
    }
    names.add(name);
  }
  return names;
}
