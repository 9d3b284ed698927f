// A stream that ends before its first row never shows its columns. So that the steps after it give an empty result and
// not "no such column", it is assumed to have whichever columns they name.

import { invalidPlan } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import { type Field, namesOf, type Schema } from '../../../types/data-type.js';
import type { JoinInputs } from '../../bound/joins.js';
import { type JoinSide, keepsUnmatched } from '../../bound/joins.js';
import type { BoundPlan } from '../../bound/plan.js';
import { withOnly } from '../../bound/projections.js';
import { type JoinStep, nodesIn } from '../../logical/plan.js';
import type { Demand } from './demand.js';
import { undeclaredIn, withUndeclared } from './undeclared-columns.js';

export function isAssumed({ type }: Field): boolean {
  return type.kind === 'null' && type.assumed !== undefined;
}

/**
 * The known columns of an input without rows, and a column of nulls for each other name that is asked for. A callback
 * that was never called is likely to have passed on the columns that it would have been `given`.
 */
export function assumeColumns(known: Schema, { named }: Demand, given: Schema = []): Schema {
  const [names, likely] = [namesOf(known), namesOf(given.filter((field) => !isAssumed(field)))];
  const assume = (name: string): Field => ({
    name,
    type: { kind: 'null', assumed: likely.has(name) ? 'likely' : 'named' },
    nullable: true,
  });
  const schema = [...known, ...[...named].filter((name) => !names.has(name)).map(assume)];
  const passed = new Set(given);
  return known.every((field) => passed.has(field)) ? markIncomplete(schema) : schema;
}

interface MarkedField extends Field {
  readonly incomplete?: boolean;
}

function markIncomplete(schema: Schema): readonly MarkedField[] {
  return schema.map((field) => ({ ...field, incomplete: true }));
}

/** Whether there may be further columns, which neither a row nor a declaration has shown. */
export function isIncomplete(schema: readonly MarkedField[]): boolean {
  return schema.some(({ incomplete }) => incomplete);
}

/** As `isIncomplete`, for a whole result, which has no column to mark if no step has named one. */
export function mayLackColumns(schema: Schema): boolean {
  return schema.length === 0 || isIncomplete(schema);
}

/** The result of a step that would pass on the columns that are missing from its input. */
export function asIncomplete(plan: BoundPlan): BoundPlan {
  return { ...plan, schema: markIncomplete(plan.schema) };
}

/** The columns that a join's keys and condition take from one side in particular. */
export function namesOnSide({ on, where }: JoinStep, side: JoinSide): Set<string> {
  const inCondition = nodesIn(where ? [where] : []).flatMap((node) =>
    node.op === 'column' && node.side === side ? [node.name] : [],
  );
  return new Set([...on.map((pair) => pair[side === 'left' ? 0 : 1]), ...inCondition]);
}

/** Both sides of a join are asked for every name. A column that is only assumed must not hide the other side's. */
export function assumeOnce(step: JoinStep, { left, right }: JoinInputs, { named }: Demand): JoinInputs {
  const { type, suffix } = step;
  const [onLeft, onRight] = [namesOf(left.schema), namesOf(right.schema)];
  const suffixed = new Set([...onLeft].filter((name) => onRight.has(name)).map((name) => name + suffix));

  function settle(side: JoinSide, plan: BoundPlan, rivals: ReadonlySet<string>): BoundPlan {
    const own = namesOnSide(step, side);
    const isCertain = (name: string): boolean => named.has(name + suffix) || own.has(name);
    const isStray = (field: Field): boolean =>
      isAssumed(field) && !isCertain(field.name) && (rivals.has(field.name) || suffixed.has(field.name));
    const doubtful = plan.schema.find(
      (field) => isStray(field) && field.type.kind === 'null' && field.type.assumed === 'likely',
    );
    if (doubtful && side === 'left' && keepsUnmatched(type, 'right')) {
      throw invalidPlan(
        `A callback on the left of join() gave no rows, so ${quote(doubtful.name)} may be its column or the right ` +
          "side's. Declare the callback's columns in its schema option, or rename the right side's.",
      );
    }
    const kept = plan.schema.filter((field) => !isStray(field));
    return withUndeclared(withOnly(plan, kept), undeclaredIn(plan.schema));
  }
  const settledRight = settle('right', right, onLeft);
  return { left: settle('left', left, namesOf(settledRight.schema)), right: settledRight };
}
