// What the estimator and `explain` know of the steps in bound-reshaping.ts.

import type { Schema } from '../../types/data-type.js';
import { formatExpression, formatName } from '../bound/format-expression.js';
import type { BoundStep, Projection } from '../bound/plan.js';

export type ReshapingStep = BoundStep<'expand' | 'if empty' | 'explode' | 'sample'>;

/** The step's columns that come from its input unchanged, and those after them, which it makes. */
export function columnsOfReshaping(step: ReshapingStep): { carried: Schema; added: Schema } {
  const count = step.op === 'expand' ? step.variants[0]!.length : step.op === 'explode' ? 1 + Number(step.position) : 0;
  const split = step.schema.length - count;
  return { carried: step.schema.slice(0, split), added: step.schema.slice(split) };
}

/** The step's title and details in `explain`. */
export function formatReshaping(step: ReshapingStep): [title: string, details: string[]] {
  const names = (fields: Schema): string => fields.map(({ name }) => formatName(name)).join(', ');
  const row = (variant: Projection): string => `(${variant.map((value) => formatExpression(value)).join(', ')})`;
  const { added } = columnsOfReshaping(step);
  switch (step.op) {
    case 'expand':
      return [`Expand to ${names(added)}`, step.variants.map(row)];
    case 'if empty':
      return ['Total if empty', []];
    case 'explode':
      return [
        `Explode ${step.outer ? 'outer ' : ''}${formatName(step.column)}`,
        step.position ? [`position: ${names(added.slice(1))}`] : [],
      ];
    case 'sample':
      return [`Sample ${step.fraction}`, [`seed: ${step.seed}`]];
  }
}
