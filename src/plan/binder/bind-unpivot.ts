import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { STRING } from '../../types/data-type.js';
import { columnReference, constant } from '../bound/expressions.js';
import type { BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { bindCall } from '../functions/bind-call.js';
import type { LogicalStep } from '../logical/plan.js';
import { bindField } from '../typing/access.js';
import { unify } from '../typing/operands.js';
import { bindExplode } from './bind-explode.js';
import { isAssumed } from './columns/assumed-columns.js';
import { bindExpression } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';

/** Binds `unpivot` as a list of names and values in each row, which is then exploded. That keeps the order of rows. */
export function bindUnpivot(input: BoundPlan, step: Extract<LogicalStep, { op: 'unpivot' }>): BoundPlan {
  const { columns, name, value } = step;
  const scope = rowScope(input.schema);
  const { args } = unify(
    columns.map((column) => bindExpression({ op: 'column', name: column }, scope)),
    'unpivot()',
  );
  const names = [name, value];
  const stacked = new Set(columns);
  const kept = input.schema.filter(
    (field) => !stacked.has(field.name) && !(isAssumed(field) && names.includes(field.name)),
  );
  const clash = kept.find((field) => names.includes(field.name))?.name;
  if (clash !== undefined) {
    const option = clash === name ? 'name' : 'value';
    throw invalidPlan(
      `There is already a column ${quote(clash)}. Give unpivot() another name in its ${option} option.`,
    );
  }
  const pairs = args.map((one, index) => bindCall('struct', [constant(columns[index]!, STRING), one], { names }));
  const lists = project(input, [...passThrough(kept), [value, bindCall('list', pairs, {})]]);
  const rows = bindExplode(lists, { op: 'explode', name: value, outer: false });
  const pair = columnReference(rows.schema.at(-1)!);
  return project(rows, [...passThrough(kept), ...names.map((part): Definition => [part, bindField(pair, part)])]);
}
