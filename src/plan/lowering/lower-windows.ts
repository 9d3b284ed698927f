import { type Field, INT64, namesOf } from '../../types/data-type.js';
import { columnReference, columnsOf } from '../bound/expressions.js';
import { mapInputs } from '../bound/inputs.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { passThrough, project, withOnly } from '../bound/projections.js';
import { rewriteTrees } from '../bound/shared.js';
import { ascending, ORDINAL } from '../bound/sorts.js';
import type { TopRows } from '../bound/window.js';
import {
  commonKeyCount,
  expressionsOfWindow,
  resultsOf,
  seesTies,
  type WindowResult,
  windowStep,
} from '../bound/windows.js';
import type { Sources } from '../estimates/estimate.js';
import { freshName } from '../fresh-name.js';
import { estimatorFor } from '../nodes/definitions.js';
import { type Pass, planPasses } from './window-sorts.js';
import { findTop } from './window-top.js';
import { isTotal, joinTotals } from './window-totals.js';

/**
 * Turns each window step into passes over sorted rows, or into groupings and joins. A plan cannot run without this. It
 * follows the rules of the optimiser, so that a window that nothing uses costs no sort, and filters on ranks stand
 * directly above theirs. `batchRows` is the most rows in a batch.
 */
export function lowerWindows(root: BoundPlan, sources: Sources, batchRows: number): BoundPlan {
  const estimateOf = estimatorFor(sources);
  function lower(plan: BoundPlan, conditions: readonly BoundExpression[]): BoundPlan {
    const step = mapInputs(plan, (input) => lower(input, plan.op === 'filter' ? [...conditions, plan.condition] : []));
    if (step.op !== 'window') return step;
    // Sorting one batch takes less time than starting a grouping and a join.
    const isSmall = (): boolean => estimateOf(plan).known && estimateOf(plan).rows <= batchRows;
    const totals = totalsOf(step);
    return totals.length === 0 || isSmall() ? bySorting(step, conditions) : withTotals(step, totals);
  }
  return rewriteTrees(root, (tree) => lower(tree, []));
}

/** The aggregates over whole partitions that would otherwise take a sort or a pass for themselves. */
function totalsOf(step: BoundStep<'window'>): WindowResult[] {
  const passes = planPasses(resultsOf(step), step.input);
  const isAvoidable = ({ keys, results }: Pass): boolean =>
    results.every(isTotal) && (keys !== undefined || results.every(({ window }) => window.partitionBy.length === 0));
  return passes.filter(isAvoidable).flatMap(({ results }) => results);
}

/** The other windows go first, since they may see the order of the input. */
function withTotals(step: BoundStep<'window'>, totals: readonly WindowResult[]): BoundPlan {
  const others = resultsOf(step).filter(({ window }) => !totals.some((total) => total.window === window));
  const used = columnsOf(totals.flatMap(({ window }) => expressionsOfWindow(window)));
  const needed = new Set([...namesOf(step.schema), ...used]);
  const carried = step.input.schema.filter(({ name }) => needed.has(name));
  const input = others.length > 0 ? bySorting(windowStep(step.input, carried, others)) : step.input;
  return withOnly(joinTotals(input, totals, step.schema, bySorting), step.schema);
}

function bySorting(step: BoundStep<'window'>, conditions: readonly BoundExpression[] = []): BoundPlan {
  const results = resultsOf(step);
  const passes = planPasses(results, step.input);
  const top = findTop(results, conditions);
  // Ties keep the order of the input. A stable sort does that, unless the rows have been reordered on their way to it.
  const firstSort = passes.findIndex(({ keys }) => keys);
  const needsPlaces = (pass: Pass, index: number): boolean =>
    pass.keys !== undefined &&
    (index > firstSort || top !== undefined) &&
    pass.results.some(({ window }) => seesTies(window));
  const taken = new Set(namesOf([...step.schema, ...step.input.schema]));
  const place: Field = { name: freshName('place', taken), type: INT64, nullable: false };
  const byPlace = ascending(columnReference(place));

  let plan = step.input;
  if (passes.some(needsPlaces)) plan = project(plan, [...passThrough(plan.schema), [place.name, ORDINAL]]);
  for (const [index, pass] of passes.entries()) {
    const tieBreak = needsPlaces(pass, index) ? [byPlace] : [];
    const perGroup: TopRows | undefined = top && {
      partitionBy: top.window.partitionBy,
      orderBy: [...top.window.orderBy, ...(top.window.fn === 'rowNumber' ? tieBreak : [])],
      count: top.count,
      distinct: top.window.fn === 'denseRank',
    };
    const keys = pass.keys && [...pass.keys, ...tieBreak];
    const hashedKeys = commonKeyCount(pass.results.map(({ window }) => window));
    const options = { ...(perGroup && { perGroup }), ...(hashedKeys > 0 && { hashedKeys }) };
    if (keys) plan = { op: 'sort', input: plan, schema: plan.schema, keys, ...options };
    const later = passes
      .slice(index + 1)
      .flatMap((next) => next.results.flatMap(({ window }) => expressionsOfWindow(window)));
    const needed = new Set([...namesOf(step.schema), ...columnsOf(later)]);
    if (passes.findLastIndex(needsPlaces) > index) needed.add(place.name);
    const carried = plan.schema.filter(({ name }) => needed.has(name));
    plan = { ...windowStep(plan, carried, pass.results), sorted: true };
  }
  return withOnly(plan, step.schema);
}
