import type { Schema } from '../../types/data-type.js';
import { formatExpression, formatName } from '../bound/format-expression.js';
import type { BoundStep } from '../bound/plan.js';
import { scaled, withColumns } from '../estimates/estimate.js';
import { BARRIER, list, type UnaryNodeDefinition } from './definition.js';

export const EXPAND: UnaryNodeDefinition<BoundStep<'expand'>> = {
  ...BARRIER,
  mapExpressions: (step, map) => ({ ...step, variants: step.variants.map((row) => row.map(map)) }),
  carried: (step) => step.schema.slice(0, -addedBy(step).length),
  // How the copies of rows interleave depends on the size of the batches.
  followsInput: false,
  estimate: (step, estimateOf) =>
    withColumns(scaled(estimateOf(step.input), step.variants.length), addedBy(step), step),
  describe: (step) => [
    `Expand to ${list(addedBy(step).map(({ name }) => formatName(name)))}`,
    ...step.variants.map((row) => `(${list(row.map((value) => formatExpression(value)))})`),
  ],
};

function addedBy({ schema, variants }: BoundStep<'expand'>): Schema {
  return schema.slice(-variants[0]!.length);
}
