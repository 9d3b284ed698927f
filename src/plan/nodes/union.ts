import { columnReference } from '../bound/expressions.js';
import type { BoundStep } from '../bound/plan.js';
import { type ColumnEstimate, valuesOf } from '../estimates/estimate.js';
import type { NodeDefinition } from './definition.js';

export const UNION: NodeDefinition<BoundStep<'union'>> = {
  mapExpressions: (step) => step,
  followsInput: true,
  seesOrder: () => false,
  sortedBy: () => [],
  estimate(step, estimateOf) {
    // The inputs are taken to be parts of one table, with the same kinds of values.
    const inputs = step.inputs.map((input) => estimateOf(input));
    const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);
    const rows = sum(inputs.map((input) => input.rows));
    const columns = step.schema.map(({ name }, position): [string, ColumnEstimate] => {
      const parts = inputs.map((input, index) =>
        valuesOf(columnReference(step.inputs[index]!.schema[position]!), input),
      );
      const width = sum(parts.map((part, index) => part.width * inputs[index]!.rows)) / rows;
      const isCounted = parts.every(({ distinct }) => distinct !== undefined);
      const distinct = isCounted ? parts.reduce((most, part) => Math.max(most, part.distinct!), 0) : undefined;
      const range = parts.map((part) => part.range).reduce(spanOf);
      return [name, { width, distinct, range, most: sum(parts.map(({ most }) => most)), table: step }];
    });
    return { rows, known: inputs.every(({ known }) => known), columns: new Map(columns) };
  },
  describe: () => ['Union'],
};

function spanOf(first: ColumnEstimate['range'], second: ColumnEstimate['range']): ColumnEstimate['range'] {
  return first && second && [Math.min(first[0], second[0]), Math.max(first[1], second[1])];
}
