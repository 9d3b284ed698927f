import type { Schema } from '../../types/data-type.js';
import { conjunctsOf } from '../bound/conditions.js';
import { formatExpression } from '../bound/format-expression.js';
import { formatSortKey } from '../bound/format-window.js';
import { stepsBeneath } from '../bound/inputs.js';
import type { BoundExpression, BoundPlan, BoundSortKey, BoundStep, UnaryNode } from '../bound/plan.js';
import { ALL_CROSS, NONE_CROSS } from '../bound/projections.js';
import { atMost, type Estimate, type Sources, scaled } from '../estimates/estimate.js';
import { afterConditions } from '../estimates/selectivity.js';
import { mapParts, visitedBy } from '../mapping.js';
import { bottomUp } from '../post-order.js';
import { AGGREGATE } from './aggregate.js';
import { BARRIER, list, type NodeDefinition, type UnaryNodeDefinition } from './definition.js';
import { EXPAND } from './expand.js';
import { EXPLODE } from './explode.js';
import { JOIN, ORDERED_JOIN } from './join.js';
import { PROJECT } from './project.js';
import { SCAN } from './scan.js';
import { UNION } from './union.js';
import { WINDOW } from './window.js';

type Definitions = {
  readonly [Op in BoundPlan['op']]: Op extends UnaryNode['op']
    ? UnaryNodeDefinition<BoundStep<Op>>
    : NodeDefinition<BoundStep<Op>>;
};

/** A small definition stands here, and a larger one in a file of its own. */
const NODES: Definitions = {
  scan: SCAN,
  project: PROJECT,
  expand: EXPAND,
  explode: EXPLODE,
  aggregate: AGGREGATE,
  window: WINDOW,
  join: JOIN,
  'ordered join': ORDERED_JOIN,
  union: UNION,
  outputs: {
    mapExpressions: (step) => step,
    followsInput: true,
    seesOrder: () => true,
    sortedBy: () => [],
    estimate: () => ({ rows: 0, known: true, columns: new Map() }),
    describe: () => ['Outputs'],
  },
  filter: {
    mapExpressions: (step, map) => ({ ...step, condition: map(step.condition) }),
    carried: 'all',
    followsInput: true,
    seesOrder: () => false,
    sortedBy: ({ input }, orderOf) => orderOf(input),
    crossing: () => ALL_CROSS,
    inputLimit: () => Infinity,
    facts: ({ condition }, ofInput) => [...ofInput, ...conjunctsOf(condition)],
    estimate: ({ input, condition }, estimateOf) => afterConditions(estimateOf(input), conjunctsOf(condition)),
    describe: ({ condition }) => [`Filter ${formatExpression(condition)}`],
  },
  limit: {
    ...BARRIER,
    mapExpressions: (step) => step,
    carried: 'all',
    followsInput: true,
    sortedBy: ({ input }, orderOf) => orderOf(input),
    inputLimit: ({ count, offset }, wanted) => offset + Math.min(count, wanted),
    facts: (_, ofInput) => ofInput,
    estimate: ({ input, count }, estimateOf) => atMost(estimateOf(input), count),
    describe: ({ count, offset }) => [`Limit ${count}${offset > 0 ? ` offset ${offset}` : ''}`],
  },
  'limit values': {
    ...BARRIER,
    mapExpressions: (step, map) => ({ ...step, value: map(step.value) }),
    carried: 'all',
    followsInput: true,
    seesOrder: () => false,
    estimate: ({ input }, estimateOf) => estimateOf(input),
    describe: ({ value, most }) => [`Check at most ${most} values of ${formatExpression(value)}`],
  },
  sample: {
    ...BARRIER,
    mapExpressions: (step) => step,
    carried: 'all',
    followsInput: true,
    estimate: ({ input, fraction }, estimateOf) => scaled(estimateOf(input), fraction),
    describe: ({ fraction, seed }) => [`Sample ${fraction}`, `seed: ${seed}`],
  },
  sort: {
    mapExpressions: (step, map) => ({ ...step, keys: mapParts(step.keys, map) }),
    carried: 'all',
    followsInput: true,
    seesOrder: () => false,
    sortedBy: ({ keys, hashedKeys }) => (hashedKeys ? [] : keys),
    crossing: ({ limit }) => (limit === undefined ? ALL_CROSS : NONE_CROSS),
    inputLimit: () => Infinity,
    facts: (_, ofInput) => ofInput,
    estimate: ({ input, limit = Infinity }, estimateOf) => atMost(estimateOf(input), limit),
    describe: ({ keys, limit, perGroup }) => [
      `Sort ${list(keys.map(formatSortKey))}`,
      ...(limit === undefined ? [] : [`top: ${limit}`]),
      ...(perGroup ? [`top: ${perGroup.count} of each partition`] : []),
    ],
  },
  'if empty': {
    ...BARRIER,
    mapExpressions: (step, map) => ({ ...step, rows: step.rows.map((row) => row.map(map)) }),
    carried: 'all',
    followsInput: true,
    estimate: ({ input }, estimateOf) => estimateOf(input),
    describe: ({ fromFooters }) => [fromFooters ? 'Answer from footers' : 'Total if empty'],
  },
  shared: {
    mapExpressions: (step) => step,
    followsInput: true,
    seesOrder: () => false,
    sortedBy: ({ input }, orderOf) => orderOf(input),
    estimate: ({ input }, estimateOf) => estimateOf(input),
    describe: () => ['Shared'],
  },
};

/** The definition of a step's kind, to be called with that step. */
export function definitionOf(step: UnaryNode): UnaryNodeDefinition<UnaryNode>;
export function definitionOf(step: BoundPlan): NodeDefinition<BoundPlan>;
export function definitionOf({ op }: BoundPlan): NodeDefinition<BoundPlan> {
  return NODES[op];
}

/** All that one step evaluates. */
export function expressionsOf(step: BoundPlan): BoundExpression[] {
  return visitedBy((visit) => definitionOf(step).mapExpressions(step, visit));
}

/** The columns that a step passes on from its input unchanged. They come first in its schema. */
export function carriedBy(step: UnaryNode): Schema {
  const { carried } = definitionOf(step);
  return carried === 'all' ? step.schema : carried(step);
}

/** A step as `explain` shows it, without its inputs. No line holds a control character. */
export function describe(step: BoundPlan): { readonly title: string; readonly details: readonly string[] } {
  const [title, ...details] = definitionOf(step).describe(step);
  return { title, details };
}

/** The keys that a plan's rows are known to be sorted by, over its own columns. */
export const rowOrderOf: (plan: BoundPlan) => readonly BoundSortKey[] = bottomUp(stepsBeneath, (step) =>
  definitionOf(step).sortedBy(step, rowOrderOf),
);

/** Guesses at the rows of a plan, and remembers each guess. */
export type Estimator = (plan: BoundPlan) => Estimate;

export function estimatorFor(sources: Sources): Estimator {
  const estimateOf: Estimator = bottomUp(stepsBeneath, (step) =>
    definitionOf(step).estimate(step, estimateOf, sources),
  );
  return estimateOf;
}
