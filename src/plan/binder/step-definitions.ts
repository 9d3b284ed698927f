import { filterBy } from '../bound/conditions.js';
import { passThrough } from '../bound/projections.js';
import type { CompoundStepDefinition, StepDefinition, UnaryStepDefinition } from '../logical/definition.js';
import { mapClauses, namesOfMerge } from '../logical/merge.js';
import {
  type LogicalCall,
  type LogicalExpression,
  type LogicalPlan,
  type LogicalStep,
  nodesIn,
  type SetOperation,
  type UnaryStep,
} from '../logical/plan.js';
import { rewriteNodes, type Subquery, scalarsIn, subqueriesIn } from '../logical/walks.js';
import { type Mapper, mapParts, visitedBy } from '../mapping.js';
import { postOrder } from '../post-order.js';
import { bindAggregate, bindDistinct, computeKeys } from './bind-aggregate.js';
import { bindDescribe } from './bind-describe.js';
import { bindExplode } from './bind-explode.js';
import { bindColumns, bindDrop, bindRename } from './bind-projections.js';
import { bindUnpivot } from './bind-unpivot.js';
import { namesIn } from './columns/demand.js';
import { bindCondition, bindSortKeys } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';
import { inFixedOrder } from './fixed-order.js';
import { withFewValues } from './reshaping/bind-pivot.js';

type Definitions = {
  readonly [Op in LogicalStep['op']]: Op extends UnaryStep['op']
    ? UnaryStepDefinition<LogicalStep & { op: Op }>
    : CompoundStepDefinition<LogicalStep & { op: Op }>;
};

const SET_OPERATION = {
  mapExpressions: <Step>(step: Step): Step => step,
  columns: () => ({ passes: true, reads: 'all' }),
  cost: () => 'hashes',
  sides: ({ right }) => [right],
} satisfies CompoundStepDefinition<SetOperation>;

const STEPS: Definitions = {
  filter: {
    mapExpressions: (step, map) => ({ ...step, condition: map(step.condition) }),
    columns: () => ({ passes: true }),
    cost: () => 'repeatable',
    bind: ({ condition }, input) => filterBy(input, bindCondition('filter()', condition, rowScope(input.schema))),
  },
  select: {
    mapExpressions: (step, map) => ({ ...step, columns: mapParts(step.columns, map) }),
    columns: ({ columns }) => ({ passes: false, adds: columns.map(({ name }) => name) }),
    cost: () => 'repeatable',
    bind: ({ columns }, input) => bindColumns(input, [], columns),
  },
  derive: {
    mapExpressions: (step, map) => ({ ...step, columns: mapParts(step.columns, map) }),
    columns: ({ columns }) => ({ passes: true, replaces: columns.map(({ name }) => name) }),
    cost: () => 'repeatable',
    bind: ({ columns }, input) => bindColumns(input, passThrough(input.schema), columns),
  },
  drop: {
    mapExpressions: (step) => step,
    columns: ({ names }) => ({ passes: true, reads: names }),
    cost: () => 'repeatable',
    bind: ({ names }, input) => bindDrop(input, names),
  },
  rename: {
    mapExpressions: (step) => step,
    columns({ renames }) {
      const oldNames = renames.map(([from]) => from);
      return { passes: true, reads: oldNames, replaces: oldNames, adds: renames.map(([, to]) => to) };
    },
    cost: () => 'repeatable',
    bind: ({ renames }, input) => bindRename(input, new Map(renames)),
  },
  explode: {
    mapExpressions: (step) => step,
    columns: ({ name, position }) => ({
      passes: true,
      reads: [name],
      replaces: [name],
      adds: position === undefined ? [] : [position],
    }),
    cost: () => 'streams',
    bind: (step, input) => bindExplode(input, step),
  },
  unpivot: {
    mapExpressions: (step) => step,
    columns: ({ columns, name, value }) => ({ passes: true, reads: columns, replaces: columns, adds: [name, value] }),
    cost: () => 'streams',
    bind: (step, input) => bindUnpivot(input, step),
  },
  limit: {
    mapExpressions: (step) => step,
    columns: () => ({ passes: true }),
    cost: () => 'streams',
    bind: (step, input) => ({ ...step, input, schema: input.schema }),
  },
  sample: {
    mapExpressions: (step) => step,
    columns: () => ({ passes: true }),
    cost: () => 'streams',
    bind: (step, input) => ({ ...step, input: inFixedOrder(input), schema: input.schema }),
  },
  sort: {
    mapExpressions: (step, map) => ({ ...step, keys: mapParts(step.keys, map) }),
    columns: () => ({ passes: true }),
    cost: () => 'buffers',
    bind(step, input) {
      const keys = bindSortKeys('sort()', step.keys, rowScope(input.schema));
      return { op: 'sort', input, schema: input.schema, keys };
    },
  },
  distinct: {
    mapExpressions: (step) => step,
    columns: ({ keys }) => ({ passes: true, reads: keys.length > 0 ? keys : 'all' }),
    cost: () => 'hashes',
    bind: ({ keys }, input) => bindDistinct(input, keys),
  },
  aggregate: {
    mapExpressions: (step, map) => ({
      ...step,
      computed: mapParts(step.computed ?? [], map),
      columns: mapParts(step.columns, map),
    }),
    columns: ({ keys, computed = [], columns }) => ({
      passes: false,
      reads: keys.filter((key) => !computed.some(({ name }) => name === key)),
      adds: [...computed, ...columns].map(({ name }) => name),
    }),
    cost: ({ keys }) => (keys.length > 0 ? 'hashes' : 'streams'),
    bind(step, input) {
      const { rows, columns } = computeKeys(input, step.computed ?? [], step.columns);
      const checked = step.pivoted === undefined ? rows : withFewValues(rows, step.keys.at(-1)!, step.pivoted);
      return bindAggregate(checked, step.keys, columns, step.sets);
    },
  },
  describe: {
    mapExpressions: (step) => step,
    columns: () => ({ passes: false, reads: 'all' }),
    cost: () => 'buffers',
    bind: ({ exact }, input) => bindDescribe(input, exact),
  },
  insert: {
    mapExpressions: (step) => step,
    columns: () => ({ passes: false, reads: 'all' }),
    cost: () => 'buffers',
    sides: () => [],
  },
  pivot: {
    mapExpressions: (step, map) => ({ ...step, cells: mapParts(step.cells, map) }),
    columns: () => ({ passes: false, reads: 'all' }),
    cost: () => 'buffers',
    sides: () => [],
  },
  intersect: SET_OPERATION,
  except: SET_OPERATION,
  join: {
    mapExpressions: (step, map) => (step.where ? { ...step, where: map(step.where) } : step),
    columns({ on, where, suffix }, wanted) {
      // Which side has a name is not known yet, so each is asked for all of them, with and without the suffix.
      const used = [...wanted, ...namesIn(where ? [where] : [])];
      const stems = used.flatMap((name) => (name.endsWith(suffix) ? [name.slice(0, name.length - suffix.length)] : []));
      return { passes: true, reads: [...used, ...stems, ...on.flat()] };
    },
    cost: () => 'hashes',
    sides: ({ right }) => [right],
  },
  merge: {
    // The expressions in its clauses read two inputs, so `namesOfMerge` and `bindMerge` deal with them.
    mapExpressions: (step) => step,
    columns: (step) => ({ passes: true, reads: namesOfMerge(step, 'left') }),
    cost: () => 'hashes',
    sides: ({ right }) => [right],
  },
  union: {
    mapExpressions: (step) => step,
    columns: () => ({ passes: true }),
    cost: () => 'streams',
    sides: ({ others }) => others,
  },
  outputs: {
    mapExpressions: (step) => step,
    columns: () => ({ passes: true }),
    cost: () => 'buffers',
    sides: ({ others }) => others,
  },
  callback: {
    mapExpressions: (step) => step,
    columns: ({ passes, reads }) => ({ passes, reads: reads ?? 'all' }),
    cost: () => 'streams',
    sides: () => [],
  },
};

/** The definition of a step's kind, to be called with that step. */
export function definitionOfStep(step: UnaryStep): UnaryStepDefinition<UnaryStep>;
export function definitionOfStep(
  step: LogicalStep,
): UnaryStepDefinition<LogicalStep> | CompoundStepDefinition<LogicalStep>;
export function definitionOfStep({ op }: LogicalStep): StepDefinition<LogicalStep> {
  return STEPS[op];
}

/** The expressions that a step holds. */
export function expressionsOfStep(step: LogicalStep): LogicalExpression[] {
  return visitedBy((visit) => definitionOfStep(step).mapExpressions(step, visit));
}

/** Every walk over a plan asks for these, and a step's expressions may have very many parts. */
const subqueries = new WeakMap<LogicalStep, Subquery[]>();

/** The distinct `isIn`s of a pipeline in a step. */
export function subqueriesOf(step: LogicalStep): Subquery[] {
  if (!subqueries.has(step)) subqueries.set(step, subqueriesIn(expressionsOfStep(step)));
  return subqueries.get(step)!;
}

/** As `mapExpressions`, but with the clauses of a merge too. */
function mapEveryExpression<Step extends LogicalStep>(step: Step, map: Mapper<LogicalExpression>): Step {
  // Neither map changes the kind of a step, which their types do not show.
  return (step.op === 'merge' ? mapClauses(step, map) : definitionOfStep(step).mapExpressions(step, map)) as Step;
}

/** The step with its expressions rewritten as by `rewriteNodes`. */
export function rewriteStep<Step extends LogicalStep>(step: Step, rewrite: Parameters<typeof rewriteNodes>[1]): Step {
  const rewritten = rewriteNodes(
    visitedBy((visit) => mapEveryExpression(step, visit)),
    rewrite,
  );
  let next = 0;
  return mapEveryExpression(step, () => rewritten[next++]!);
}

const scalarPlans = new WeakMap<LogicalStep, LogicalPlan[]>();

/** The plans of the distinct `scalar`s in a step. */
export function scalarPlansOf(step: LogicalStep): LogicalPlan[] {
  if (!scalarPlans.has(step)) {
    const scalars = scalarsIn(visitedBy((visit) => mapEveryExpression(step, visit)));
    scalarPlans.set(
      step,
      scalars.map(({ plan }) => plan),
    );
  }
  return scalarPlans.get(step)!;
}

/** The plans whose rows a step takes beside those of its input. One that it takes twice is listed twice. */
export function sidePlansOf(step: LogicalStep): LogicalPlan[] {
  const definition = definitionOfStep(step);
  const sides = 'sides' in definition ? definition.sides(step) : [];
  return [...sides, ...subqueriesOf(step).map(({ plan }) => plan), ...scalarPlansOf(step)];
}

/** All the plans whose rows a plan's last step takes. */
export function inputPlansOf(plan: LogicalPlan): LogicalPlan[] {
  return plan.op === 'source' ? [] : [plan.input, ...sidePlansOf(plan)];
}

/** A plan and all those beneath it, each once, and inputs before the steps that take them. */
export function plansIn(root: LogicalPlan): LogicalPlan[] {
  return postOrder([root], inputPlansOf);
}

/** The aggregates that are sure to need no more than a number or a value for each group. */
const SMALL_AGGREGATES = new Set<LogicalCall<'aggregate'>['fn']>(['count', 'sum', 'avg', 'min', 'max']);

/** Whether a step, or one that its expressions turn into, may have to spill. */
export function maySpill(step: LogicalStep): boolean {
  const cost = definitionOfStep(step).cost(step);
  if (cost === 'buffers' || cost === 'hashes' || subqueriesOf(step).length > 0) return true;
  return nodesIn(expressionsOfStep(step)).some(
    (node) => node.op === 'window' || (node.op === 'aggregate' && !SMALL_AGGREGATES.has(node.fn)),
  );
}
