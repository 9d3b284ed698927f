import { aggregatesOf, gatherBy, keyOfAll, operandsOf, type Result } from '../bound/aggregates.js';
import { columnsOf, expressionKey } from '../bound/expressions.js';
import type { BoundPlan, BoundStep } from '../bound/plan.js';
import { passThrough, withOnly } from '../bound/projections.js';
import { rewriteSteps, share } from '../bound/shared.js';
import { type Branch, branchKey, branchOf, byValue, groupsByValue } from './branches.js';
import { combine } from './combine.js';
import { Grouping, type Regrouping } from './grouping.js';
import { findCells, pivot } from './pivots.js';
import { addsUp, asNullable, projectWithZeros, Subtotals } from './subtotals.js';

/**
 * The states of one group make one row, which cannot spill in parts and is copied several times. A sketch takes up to
 * three times this, so that row is kept within three batches, and further sketches get groupings of their own.
 */
const BATCH_BYTES_PER_SKETCH = 2 ** 15;

/**
 * Turns the aggregates whose state grows into steps that spill, and pivots into two groupings. A plan cannot run without
 * this. It follows the rules of the optimiser, so that they meet each grouping whole, and an aggregate that nothing uses
 * costs no branch. `batchBytes` is the most bytes in a batch.
 */
export function lowerAggregates(root: BoundPlan, batchBytes: number): BoundPlan {
  const mostSketches = Math.max(1, Math.floor(batchBytes / BATCH_BYTES_PER_SKETCH));
  return rewriteSteps(root, (step) => (step.op === 'aggregate' ? lowerStep(step, mostSketches) : step));
}

function lowerStep(step: BoundStep<'aggregate'>, mostSketches: number): BoundPlan {
  const results = aggregatesOf(step);
  const cells = findCells(results);
  const sketches = [...new Set(results.flatMap((result) => (cells.has(result) ? [] : (sketchOf(result) ?? []))))];
  function keyOf(result: Result): string {
    if (cells.has(result)) return `pivot${expressionKey(cells.get(result)!.subject)}`;
    const turn = Math.floor(sketches.indexOf(sketchOf(result) ?? '') / mostSketches);
    return turn > 0 ? `sketches${turn}` : branchKey(result.aggregate);
  }
  const plain = results.filter((result) => keyOf(result) === '');
  if (plain.length === results.length) return step;

  // A branch that groups twice can compute plain aggregates on its way, which may spare the input a second reading.
  const groupsTwice = (result: Result): boolean => cells.has(result) || groupsByValue(result.aggregate);
  // Where other branches need that reading anyway, totals of the whole input are far cheaper by themselves.
  const hasOwnBranch = step.keys.length === 0 && new Set(results.map(keyOf).filter(Boolean)).size > 1;
  const host =
    !hasOwnBranch && plain.every(({ aggregate }) => addsUp(aggregate)) ? results.find(groupsTwice) : undefined;
  const branches = gatherBy(host ? results.filter(keyOf) : results, keyOf);
  const grouping = Grouping.of(step, branches.length > 1 ? share(usedColumns(step)) : step.input);
  const lowered = branches.map((own): Branch => {
    const [first] = own as [Result];
    if (!groupsTwice(first)) return branchOf(grouping, own);
    const subtotals = new Subtotals(first === host ? plain : [], (stem) => grouping.freshName(stem));
    const regrouping = cells.has(first)
      ? pivot(
          grouping,
          own.map((result) => cells.get(result)!),
          subtotals.parts,
          (groups) => lowerStep(groups, mostSketches),
        )
      : byValue(grouping, first, subtotals.parts);
    return regroup(regrouping, subtotals);
  });
  if (lowered.length > 1) return combine(grouping, lowered, step.schema);
  const [branch] = lowered as [Branch];
  return 'op' in branch ? withOnly(branch, step.schema) : branch.rows.aggregateInOrder(branch.order, branch.results);
}

/** Text that is the same for results that share a sketch, as all the quantiles of one value do, if they have one. */
function sketchOf({ aggregate: { fn, input } }: Result): string | undefined {
  return fn === 'approxCountDistinct' || fn === 'approxQuantile' ? fn + keyOfAll(input) : undefined;
}

/** The second grouping of a branch. It puts out the keys, its own results and those of `subtotals`. */
function regroup({ rows, results }: Regrouping, subtotals: Subtotals): BoundPlan {
  const all = [...results, ...subtotals.totalsOf(subtotals.parts)];
  // A count is 0, and not null, where a pivot has no cell or a whole table has no rows. No other result of those is
  // sure to have a value.
  const needsZero = ({ aggregate, field }: Result): boolean =>
    !field.nullable && (aggregate.sole === true || (rows.keys.length === 0 && aggregate.fn === 'sum'));
  const grouped = rows.aggregate(all.map((result) => (needsZero(result) ? asNullable(result) : result)));
  const counts = all.filter(needsZero);
  if (counts.length === 0 && subtotals.terms.length === subtotals.columns.length) return grouped;
  const own = passThrough(grouped.schema.slice(0, rows.keys.length + results.length));
  return projectWithZeros(grouped, [...own, ...subtotals.columns], counts);
}

/** The step's input without the columns that only earlier steps needed, since its rows will be materialized. */
function usedColumns({ input, keys, aggregates }: BoundStep<'aggregate'>): BoundPlan {
  const names = columnsOf([...keys, ...aggregates.flatMap(operandsOf)]);
  const used = input.schema.filter(({ name }) => names.has(name));
  return input.op === 'shared' ? input : withOnly(input, used);
}
