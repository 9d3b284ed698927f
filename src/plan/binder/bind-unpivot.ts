import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import type { BoundPlan } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { bindCall } from '../functions/bind-call.js';
import type { LogicalStep } from '../logical/plan.js';
import { unify } from '../typing/operands.js';
import { bindExplode } from './bind-explode.js';
import { isAssumed } from './columns/assumed-columns.js';
import { bindExpression } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';

/** Binds `unpivot` as a list of the values in each row, which is then exploded. That keeps the order of rows. */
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
  const lists = project(input, [...passThrough(kept), [value, bindCall('list', args, {})]]);
  const rows = bindExplode(lists, { op: 'explode', name: value, outer: false, position: name });
  const exploded = rowScope(rows.schema);
  return project(rows, [
    ...passThrough(kept),
    [name, bindCall('label', [exploded.column(name)], { labels: columns })],
    [value, exploded.column(value)],
  ]);
}
