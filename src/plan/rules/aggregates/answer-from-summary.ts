import { constant } from '../../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../../bound/plan.js';
import type { Sources } from '../../estimates/estimate.js';
import type { Scalar } from '../../literals/scalars.js';
import type { TableSummary } from '../../statistics/source-description.js';

/** Takes the counts and the bounds of a whole table from its summary, if that has them all. No row is then read. */
export function answerFromSummary(step: BoundStep<'aggregate'>, sources: Sources): BoundPlan {
  const { input } = step;
  const summary = input.op === 'scan' && input.filters.length === 0 && sources[input.source]?.summary;
  if (!summary || step.keys.length > 0) return step;
  const row: BoundExpression[] = [];
  for (const aggregate of step.aggregates) {
    const value = answerOf(aggregate, summary);
    if (value === undefined) return step;
    row.push(constant(value, aggregate.type));
  }
  const { schema } = step;
  const unread: BoundPlan = { op: 'limit', input: step, schema, count: 0, offset: 0 };
  return { op: 'if empty', input: unread, rows: [row], schema, fromFooters: true };
}

function answerOf({ fn, input }: BoundAggregate, summary: TableSummary): Scalar | undefined {
  if (!input) return fn === 'count' ? String(summary.rows) : undefined;
  const column = input.op === 'column' ? summary.columns.get(input.name) : undefined;
  if (fn === 'count') return column && String(column.count);
  return fn === 'min' || fn === 'max' ? column?.[fn] : undefined;
}
