import { operandsOf } from '../bound/aggregates.js';
import { expressionsOfJoin } from '../bound/joins.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { expressionsOfWindow } from '../bound/windows.js';

/** All that one step evaluates. */
export function expressionsOf(step: BoundPlan): readonly BoundExpression[] {
  switch (step.op) {
    case 'scan':
      return step.filters;
    case 'filter':
      return [step.condition];
    case 'project':
      return step.expressions;
    case 'expand':
      return step.variants.flat();
    case 'if empty':
      return step.rows.flat();
    case 'aggregate':
      return [...step.keys, ...step.aggregates.flatMap(operandsOf)];
    case 'sort':
      return step.keys.map(({ expression }) => expression);
    case 'window':
      return step.windows.flatMap(expressionsOfWindow);
    case 'join':
    case 'ordered join':
      return expressionsOfJoin(step);
    case 'explode':
    case 'sample':
    case 'limit':
    case 'union':
    case 'shared':
      return [];
  }
}
