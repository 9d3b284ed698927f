import { expect } from 'vitest';
import { explain as explainPhysical } from '../../src/exec/physical/explain.js';
import { PhysicalPlanner } from '../../src/exec/physical/planner.js';
import * as steps from '../../src/pipeline/steps/steps.js';
import { bind } from '../../src/plan/binder/bind.js';
import { bindExpression } from '../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../src/plan/binder/expressions/scope.js';
import { formatExpression } from '../../src/plan/bound/expressions.js';
import type { BoundExpression, BoundPlan } from '../../src/plan/bound/plan.js';
import type { LogicalExpression, LogicalPlan, LogicalStep } from '../../src/plan/logical/plan.js';
import { type Schema, typeName } from '../../src/types/data-type.js';
import { parseSchema } from '../../src/types/type-names.js';

export { steps };

export const SALES = parseSchema({ day: 'date', region: 'string', price: 'decimal(12,2)', qty: 'int32!' });

/** A nullable column of each type, mostly named after it. */
export const EVERY_TYPE = parseSchema({
  ...Object.fromEntries(
    'bool int8 int32 int64 uint8 uint32 uint64 integer float16 float32 float64 string binary uuid date time timestamp'
      .split(' ')
      .map((name) => [name, name]),
  ),
  nothing: 'null',
  money: 'decimal(12,2)',
  rate: 'decimal(5,4)',
  huge: 'decimal(38,20)',
  millis: 'timestamp(ms)',
  required: 'int32!',
});

type Built = { readonly node: LogicalExpression };

/** Binds an expression against `EVERY_TYPE`. */
export function bound({ node }: Built): BoundExpression {
  return bindExpression(node, rowScope(EVERY_TYPE));
}

export const textOf = (expression: Built) => formatExpression(bound(expression));
export const typeOf = (expression: Built) => typeName(bound(expression).type);

/** Binds steps over a source with this schema. */
export function bindSteps(chain: readonly LogicalStep[], schema: Schema = SALES): Promise<BoundPlan> {
  const source: LogicalPlan<string> = { op: 'source', source: 'sales' };
  const plan = chain.reduce<LogicalPlan<string>>((input, step) => ({ ...step, input }), source);
  return bind(plan, async (label) => ({ id: 0, label, schema }));
}

export function explain(plan: BoundPlan, format: 'text' | 'mermaid'): string {
  const planner = new PhysicalPlanner(false);
  return explainPhysical({ root: planner.plan(plan), nodes: planner.nodes }, format);
}

/** The lines of `explain`, without the tree's drawing. */
export function outline(plan: BoundPlan): string[] {
  return explain(plan, 'text')
    .split('\n')
    .map((line) => line.replace(/^[ │├└─]+/, ''));
}

/** Each column as `name type`, with `!` if it is not null. */
export function columnsIn({ schema }: BoundPlan): string[] {
  return schema.map(({ name, type, nullable }) => `${name} ${typeName(type)}${nullable ? '' : '!'}`);
}

/** Matches an error with this code and these words in its message. */
export function failure(words: string, code = 'INVALID_PLAN') {
  return expect.objectContaining({ code, message: expect.stringContaining(words) });
}
