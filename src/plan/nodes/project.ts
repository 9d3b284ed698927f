import { parsesJson } from '../bound/json-calls.js';
import type { BoundStep } from '../bound/plan.js';
import { definitionsOf, factsAcross, formatDefinition, inline, orderAcross } from '../bound/projections.js';
import { valuesOf } from '../estimates/estimate.js';
import { list, type UnaryNodeDefinition } from './definition.js';

export const PROJECT: UnaryNodeDefinition<BoundStep<'project'>> = {
  mapExpressions: (step, map) => ({ ...step, expressions: step.expressions.map(map) }),
  carried: () => [],
  followsInput: true,
  seesOrder: () => false,
  sortedBy: (step, orderOf) => orderAcross(definitionsOf(step), orderOf(step.input)),
  // Parsing JSON again would cost more than a condition could save by going beneath the projection.
  crossing: (step, maxNodes) =>
    inline(
      definitionsOf(step).filter(([, value]) => !parsesJson(value)),
      maxNodes,
    ),
  inputLimit: (_, wanted) => wanted,
  facts: ({ expressions, schema }, ofInput) => factsAcross(expressions, schema, ofInput),
  estimate(step, estimateOf) {
    const input = estimateOf(step.input);
    return { ...input, columns: new Map(definitionsOf(step).map(([name, value]) => [name, valuesOf(value, input)])) };
  },
  describe: (step) => [`Project ${list(definitionsOf(step).map(formatDefinition))}`],
};
