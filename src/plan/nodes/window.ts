import type { Schema } from '../../types/data-type.js';
import { equalsAreAlike } from '../../types/nested-types.js';
import { argumentsOf, expressionKey } from '../bound/expressions.js';
import { formatName } from '../bound/format-expression.js';
import { formatWindow } from '../bound/format-window.js';
import type { BoundExpression, BoundStep } from '../bound/plan.js';
import { orderAcross, passThrough } from '../bound/projections.js';
import { mapWindow, resultsOf } from '../bound/windows.js';
import { withColumns } from '../estimates/estimate.js';
import { BARRIER, type UnaryNodeDefinition } from './definition.js';

export const WINDOW: UnaryNodeDefinition<BoundStep<'window'>> = {
  ...BARRIER,
  mapExpressions: (step, map) => ({ ...step, windows: step.windows.map((window) => mapWindow(window, map)) }),
  carried,
  followsInput: false,
  sortedBy: (step, orderOf) => (step.sorted ? orderAcross(passThrough(carried(step)), orderOf(step.input)) : []),
  crossing({ windows }) {
    // A condition on keys that all windows are partitioned by keeps or drops whole partitions.
    const keys = windows.map(({ partitionBy }) => new Set(partitionBy.map(expressionKey)));
    const isKey = (node: BoundExpression): boolean =>
      equalsAreAlike(node.type) && keys.every((own) => own.has(expressionKey(node)));
    const isOfKeys = (node: BoundExpression): boolean =>
      isKey(node) || (node.op !== 'column' && argumentsOf(node).every(isOfKeys));
    return (condition) => (isOfKeys(condition) ? condition : undefined);
  },
  facts: (_, ofInput) => ofInput,
  estimate: (step, estimateOf) => withColumns(estimateOf(step.input), step.schema.slice(carried(step).length), step),
  describe: (step) => [
    'Window',
    ...resultsOf(step).map(({ window, field }) => `${formatWindow(window)} AS ${formatName(field.name)}`),
  ],
};

function carried({ schema, windows }: BoundStep<'window'>): Schema {
  return schema.slice(0, schema.length - windows.length);
}
