import { INT64 } from '../../types/data-type.js';
import { expressionKey } from './expressions.js';
import type { BoundExpression, BoundPlan, BoundSortKey } from './plan.js';

export const ORDINAL: BoundExpression = { op: 'ordinal', type: INT64, nullable: false };

export function ascending(expression: BoundExpression): BoundSortKey {
  return { expression, descending: false, nullsFirst: false };
}

/** The plan's rows in ascending order of these values, if there are any. */
export function sortBy(input: BoundPlan, values: readonly BoundExpression[]): BoundPlan {
  return values.length > 0 ? { op: 'sort', input, keys: values.map(ascending), schema: input.schema } : input;
}

/** As `expressionKey`, for a sort key. */
export function sortKeyText({ expression, descending, nullsFirst }: BoundSortKey): string {
  return `${expressionKey(expression)} ${descending} ${nullsFirst}`;
}
