// Fits rows to the columns of a table. A value that its column would change, or that breaks a constraint, fails the run.

import { isInvalidPlan, schemaMismatch, suggest } from '../../errors/messages.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { commonType } from '../../types/common-type.js';
import {
  BOOL,
  childFields,
  type DataType,
  type Field,
  findField,
  isNested,
  type Schema,
  typeName,
  withChildren,
} from '../../types/data-type.js';
import { isNull } from '../bound/conditions.js';
import { columnsOf, constant } from '../bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { sortBy } from '../bound/sorts.js';
import { freshName } from '../fresh-name.js';
import type { Insertion, TargetField } from '../logical/insertion.js';
import type { LogicalExpression } from '../logical/plan.js';
import { convert } from '../typing/operands.js';
import { isIncomplete } from './columns/assumed-columns.js';
import { storedAs } from './expressions/bind-assignment.js';
import { bindCondition, bindExpression, when } from './expressions/bind-expression.js';
import { rowScope, type Scope } from './expressions/scope.js';

type Constraint = Insertion<LogicalExpression>['constraints'][number];

/** Gives some errors another code. */
function recoding<Result>(recode: (message: string) => SpillwayError, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw isInvalidPlan(error) ? recode((error as Error).message) : error;
  }
}

function noSuchField(path: string, name: string, fields: Schema): SpillwayError {
  const names = fields.map((field) => field.name);
  return schemaMismatch(`The rows have ${quote(path)}, which the table does not. ${suggest(name, names)}`);
}

const missing = (path: string): SpillwayError =>
  schemaMismatch(`The rows lack ${quote(path)}, which the table needs a value for.`);

/**
 * The type in which values must stay exactly as they are. It is the field's own, without the parts that they lack. A
 * float is then rounded to the field's, and a UUID may become its text.
 */
function exactType(from: DataType, { type, children }: TargetField, path: string): DataType {
  const isRounded = from.kind === 'float' && type.kind === 'float';
  if (isRounded || (from.kind === 'uuid' && type.kind === 'string')) return from;
  if (!isNested(type) || from.kind !== type.kind) return type;
  const given = new Map(childFields(from).map((field) => [field.name, field.type]));
  const stray = [...given.keys()].find((name) => !children.some((child) => child.name === name));
  if (stray !== undefined) throw noSuchField(`${path}.${stray}`, stray, children);
  const parts = children.flatMap((child): Field[] => {
    const [part, inner] = [given.get(child.name), `${path}.${child.name}`];
    if (part) return [{ name: child.name, type: exactType(part, child, inner), nullable: true }];
    if (!child.nullable || child.writeDefault) throw missing(inner);
    return [];
  });
  return withChildren(type.kind, parts);
}

/** A column of a text file that is blank throughout is typed as text, and suits any column. */
function onlyNulls(text: BoundExpression, { name, type }: Field): BoundExpression {
  const message = [
    'The table cannot store the text ',
    ` in column ${quote(name)} (${typeName(type)}). Cast the column, or declare its type in the source's schema.`,
  ];
  const failure: BoundExpression = {
    op: 'fail',
    code: 'SCHEMA_MISMATCH',
    args: [text],
    message,
    type,
    nullable: false,
  };
  return when([isNull(text), constant(null, type), failure]);
}

function valuesFor(columns: readonly TargetField[], { schema }: BoundPlan): Definition[] {
  const given = new Map<TargetField, Field>();
  for (const field of schema) {
    const column = findField(columns, field.name);
    if (!column) throw noSuchField(field.name, field.name, columns);
    if (given.has(column))
      throw schemaMismatch(
        `The rows have both ${quote(given.get(column)!.name)} and ${quote(field.name)} for one column.`,
      );
    given.set(column, field);
  }
  const scope = rowScope(schema);
  return columns.map((column): Definition => {
    const { name, type, nullable, writeDefault } = column;
    const field = given.get(column);
    if (!field && !nullable && !writeDefault && !isIncomplete(schema)) throw missing(name);
    if (!field) return [name, constant(writeDefault?.() ?? null, type)];
    if (type.kind === 'null' && field.type.kind !== 'null')
      throw schemaMismatch(`The table's column ${quote(name)} has no type, and holds only nulls.`);
    if (field.type.kind === 'string' && field.nullable && !commonType(field.type, type))
      return [name, onlyNulls(scope.column(field.name), column)];
    const exact = { ...column, type: exactType(field.type, column, name) };
    const value = recoding(schemaMismatch, () =>
      storedAs(exact, scope.column(field.name), 'The table', 'Round or cast the value.'),
    );
    return [name, convert(value, type)];
  });
}

/** True, or a failure that shows the row's values. */
function enforce({ text, condition }: Constraint, scope: Scope): BoundExpression {
  const unsupported = (reason: string): SpillwayError =>
    new SpillwayError('UNSUPPORTED', `The table has ${text}, which Spillway cannot check. ${reason}`);
  const holds = recoding(unsupported, () => bindCondition('A constraint', condition, scope));
  const names = [...columnsOf(holds)];
  const labels = names.map((name, place) => `${place === 0 ? ' with' : ' and'} ${quote(name)} = `);
  const message = [`A row${labels[0] ?? ''}`, ...labels.slice(1), ''];
  message[names.length] += ` breaks ${text} of the table.`;
  const args = names.map((name) => scope.column(name));
  return when([holds, constant(true, BOOL), { op: 'fail', args, message, type: BOOL, nullable: false }]);
}

export function bindInsert(
  { columns, stored, constraints, partition }: Insertion<LogicalExpression>,
  input: BoundPlan,
): BoundPlan {
  const rows = project(input, valuesFor(columns, input));
  const scope = rowScope(rows.schema);
  const taken = new Set(stored);
  const checks = constraints.map((each): Definition => [freshName('(constraint)', taken), enforce(each, scope)]);
  const keys = partition.map((key): Definition => [freshName('(partition)', taken), bindExpression(key, scope)]);
  const result = project(rows, [...stored.map((name): Definition => [name, scope.column(name)]), ...checks, ...keys]);
  const sortKeys = passThrough(result.schema).slice(stored.length + checks.length);
  return sortBy(
    result,
    sortKeys.map(([, key]) => key),
  );
}
