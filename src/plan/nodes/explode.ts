import type { Schema } from '../../types/data-type.js';
import { canFail } from '../bound/expressions.js';
import { formatName } from '../bound/format-expression.js';
import type { BoundStep } from '../bound/plan.js';
import { inline, passThrough } from '../bound/projections.js';
import { scaled, TYPICAL, withColumns } from '../estimates/estimate.js';
import { BARRIER, type UnaryNodeDefinition } from './definition.js';

export const EXPLODE: UnaryNodeDefinition<BoundStep<'explode'>> = {
  ...BARRIER,
  mapExpressions: (step) => step,
  carried,
  followsInput: true,
  crossing(step, maxNodes) {
    // Below, a condition also meets the rows that have no items.
    const cross = inline(passThrough(carried(step)), maxNodes);
    return (condition) => (canFail(condition) ? undefined : cross(condition));
  },
  estimate: (step, estimateOf) =>
    withColumns(scaled(estimateOf(step.input), TYPICAL.items), step.schema.slice(carried(step).length), step),
  describe: ({ column, outer, position, schema }) => [
    `Explode ${outer ? 'outer ' : ''}${formatName(column)}`,
    ...(position ? [`position: ${formatName(schema.at(-1)!.name)}`] : []),
  ],
};

function carried({ schema, position }: BoundStep<'explode'>): Schema {
  return schema.slice(0, position ? -2 : -1);
}
