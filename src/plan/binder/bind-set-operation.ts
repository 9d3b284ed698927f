import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { namesOf } from '../../types/data-type.js';
import { type JoinInputs, OTHER_SIDE, SIDES } from '../bound/joins.js';
import type { BoundPlan } from '../bound/plan.js';
import type { JoinStep, SetOperation } from '../logical/plan.js';
import { bindDistinct } from './bind-aggregate.js';
import { bindJoin } from './bind-join.js';
import { asIncomplete, isAssumed, isIncomplete, mayLackColumns } from './columns/assumed-columns.js';
import { undeclaredIn, withUndeclared } from './columns/undeclared-columns.js';

/** Binds `intersect` or `except` as the distinct rows of a semi or an anti join on all columns, with nulls equal. */
export function bindSetOperation({ op, right }: SetOperation, sides: JoinInputs): BoundPlan {
  const { schema } = sides.left;
  checkSameColumns(op, sides);
  const onRight = namesOf(sides.right.schema);
  const on = schema.flatMap(({ name }) => (onRight.has(name) ? [[name, name] as const] : []));
  const type = op === 'intersect' ? 'semi' : 'anti';
  const join: JoinStep = { op: 'join', right, type, on, suffix: '_right', nullsEqual: true };
  const rows = withUndeclared(bindDistinct(bindJoin(join, sides, new Map(), `${op}()`), []), undeclaredIn(schema));
  return isIncomplete(schema) ? asIncomplete(rows) : rows;
}

/** An input that ended before its first row may have any columns. */
function checkSameColumns(op: SetOperation['op'], sides: JoinInputs): void {
  for (const side of SIDES) {
    const other = sides[OTHER_SIDE[side]].schema;
    if (mayLackColumns(other)) continue;
    const names = namesOf(other);
    const extra = sides[side].schema.find((field) => !names.has(field.name) && !isAssumed(field));
    if (!extra) continue;
    throw invalidPlan(
      `${op}() compares whole rows, but only the ${side === 'left' ? 'first' : 'second'} pipeline has a column ` +
        `${quote(extra.name)}. Give both the same columns with select() or rename().`,
    );
  }
}
