import { describeValue, invalidPlan, isPlainObject } from '../../errors/messages.js';
import { locating } from '../../errors/spillway-error.js';
import { SIDES } from '../../plan/bound/joins.js';
import type { LogicalExpression, LogicalSortKey, NamedExpression } from '../../plan/logical/plan.js';
import { wrongArgument } from '../arguments.js';
import type { StepPart } from './dropped-conditions.js';
import { callWithColumns, forbidDroppedConditions, noteGiven, noteUsed } from './dropped-conditions.js';
import { Expression, nodeOf } from './expression.js';
import { col } from './functions.js';
import { isSortTarget, Ordering } from './ordering.js';

/** What callbacks get. No schema is known yet, so every name is a column, and binding checks it later. */
function columnsBy(column: (name: string) => Expression<unknown>): unknown {
  return new Proxy(Object.freeze(Object.create(null)), {
    get: (_, name) => (typeof name === 'string' ? noteGiven(column(name)) : undefined),
    ownKeys() {
      throw invalidPlan(
        'The columns cannot be listed or spread before the pipeline runs. To keep them all, use derive().',
      );
    },
  });
}

const COLUMNS = columnsBy((name) => col(name));
const JOINED_COLUMNS = SIDES.map((side) => columnsBy((name) => new Expression({ op: 'column', name, side })));

/** An expression, given directly or by a callback. */
export function resolveExpression(caller: string, argument: unknown): LogicalExpression {
  const [resolved] = resolve(caller, argument, (value) => {
    if (value instanceof Expression) return [{ expression: value.node }];
    throw notBuiltFromColumns(caller, 'an expression, such as c.qty.gt(0)', value);
  });
  return resolved!.expression;
}

/** The argument, which if it is a callback will get the columns of each side. */
export function overBothSides(argument: unknown): unknown {
  return typeof argument === 'function' ? () => callWithColumns(argument, JOINED_COLUMNS) : argument;
}

/** An object of new columns, given directly or by a callback. */
export function resolveDefinitions(caller: string, argument: unknown): NamedExpression[] {
  return resolve(caller, argument, (value) => {
    if (!isPlainObject(value)) throw notDefinitions(caller, value);
    return definitionsIn(caller, value);
  });
}

/** One expression, which has no name, or an object of them. Either is given directly or by a callback. */
export function resolveOneOrSeveral(caller: string, argument: unknown): (StepPart & { readonly name?: string })[] {
  return resolve(caller, argument, (value) => {
    if (value instanceof Expression) return [{ expression: value.node }];
    if (isPlainObject(value)) return definitionsIn(caller, value);
    throw notBuiltFromColumns(caller, 'an expression, such as c.qty.sum(), or an object of them', value);
  });
}

function definitionsIn(caller: string, definitions: object): NamedExpression[] {
  return Object.entries(definitions).map(([name, definition]) => ({
    name,
    expression:
      typeof definition === 'function'
        ? resolveExpression(caller, definition)
        : locating('In column', name, () => nodeOf(definition)),
  }));
}

/** A sort key, or a callback that builds one or an array of them. */
export function resolveSortKeys(caller: string, argument: unknown): LogicalSortKey[] {
  const readKey = (value: unknown): LogicalSortKey => {
    if (!(value instanceof Ordering) && !isSortTarget(value)) {
      throw wrongArgument(caller, "a column's name, an expression, asc() or desc() for each key", value);
    }
    const { target, descending, nullsFirst } =
      value instanceof Ordering ? value : { target: value, descending: false, nullsFirst: false };
    const expression = resolveExpression(caller, typeof target === 'string' ? col(target) : target);
    return { expression, descending, nullsFirst };
  };
  return resolve(caller, argument, (value) => (Array.isArray(value) ? value : [value]).map(readKey));
}

function resolve<Part extends StepPart>(caller: string, argument: unknown, read: (value: unknown) => Part[]): Part[] {
  const parts =
    typeof argument === 'function'
      ? forbidDroppedConditions(caller, () => read(callWithColumns(argument, [COLUMNS])))
      : read(argument);
  noteUsed(parts);
  return parts;
}

function notDefinitions(caller: string, value: unknown): Error {
  if (value instanceof Expression) {
    // An object literal with a bare `__proto__` key lands here too, since that sets its prototype.
    return invalidPlan(`${caller}() needs a name for each expression, as in { total: … } or { ['__proto__']: … }.`);
  }
  return notBuiltFromColumns(caller, 'an object of expressions, such as (c) => ({ total: c.price.mul(c.qty) })', value);
}

function notBuiltFromColumns(caller: string, wanted: string, value: unknown): Error {
  return invalidPlan(
    `${caller}() needs ${wanted}, but got ${describeValue(value)}. A callback runs once, on columns and not on rows. ` +
      `To run JavaScript on each row, use ${caller === 'filter' ? 'filterRows' : 'mapRows'}().`,
  );
}
