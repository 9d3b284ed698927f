// Eager aggregation: rows are first grouped beneath some joins, by the columns that the steps above them read. Rows that
// agree in those columns meet the same partners and end in the same groups, so one row with their totals can stand for
// them. That holds however many partners a row has. The original grouping stays, and adds up the totals.

import { type Field, isNestedOrVariant, namesOf, type Schema } from '../../../types/data-type.js';
import { equalsAreAlike } from '../../../types/nested-types.js';
import { aggregatesOf, groupBy, keysOf, type Result } from '../../bound/aggregates.js';
import { isWithin } from '../../bound/conditions.js';
import { canFail, columnsOf } from '../../bound/expressions.js';
import { inputsOf } from '../../bound/inputs.js';
import { isPadded, type Join, putsOutPairs, SIDES } from '../../bound/joins.js';
import type { BoundPlan, BoundStep } from '../../bound/plan.js';
import { definitionsOf, inline, passThrough, project } from '../../bound/projections.js';
import { rewriteSteps } from '../../bound/shared.js';
import { rowWidth } from '../../estimates/estimate.js';
import { freshName } from '../../fresh-name.js';
import { addsUp, asNullable, projectWithZeros, Subtotals } from '../../lowering/subtotals.js';
import { type Estimator, expressionsOf } from '../../nodes/definitions.js';
import { postOrder } from '../../post-order.js';

/** Rough times, in nanoseconds: for a row that a join puts out or a grouping takes in, and for each byte and group. */
const COST = { joined: 8, joinedByte: 0.2, grouped: 8, keyByte: 0.6, group: 150, cacheMiss: 12 };
/** A hash table with more rows than this is taken to miss the cache. */
const CACHED_ROWS = 50_000;
/** The count of groups is a guess, so a grouping is added only if it should leave no more than this share of its rows. */
const MOST_GROUPS = 1 / 3;
/** An operand is computed beneath the projections that it came from only if it then has no more nodes than this. */
const MAX_OPERAND_NODES = 64;

/** A step beneath a grouping, whose rows could be grouped first. */
interface Place {
  readonly plan: BoundPlan;
  /** The columns that the steps above read, other than for the aggregates. */
  readonly needed: ReadonlySet<string>;
  /** The aggregates, over this step's columns. */
  readonly parts: readonly Result[];
  /** The cost of the joins above, and of the original grouping's work for each row. */
  readonly costAbove: number;
  /** Puts the steps above back, over a plan that has the needed columns and the parts. */
  restore(plan: BoundPlan): BoundPlan;
}

/** Another grouping takes time to start, which fewer than `leastRows` rows do not repay. */
export function groupBeforeJoins(root: BoundPlan, estimateOf: Estimator, leastRows: number): BoundPlan {
  function costOfRows(step: BoundStep<'aggregate'>): number {
    const { input, keys, schema } = step;
    if (keys.length === 0) return 0;
    const keyBytes = rowWidth(estimateOf(step), schema.slice(0, keys.length));
    return estimateOf(input).rows * (COST.grouped + COST.keyByte * keyBytes + costOfMisses(estimateOf(step).rows));
  }

  function savingOf(first: BoundStep<'aggregate'>, { plan, costAbove }: Place): number {
    const { rows, known } = estimateOf(plan);
    const groups = estimateOf(first).rows;
    if (!known || rows < leastRows || groups > MOST_GROUPS * rows) return 0;
    return costAbove * (1 - groups / rows) - costOfRows(first) - COST.group * groups;
  }

  return rewriteSteps(root, (step) => {
    if (step.op !== 'aggregate' || !leadsToJoin(step.input) || !step.aggregates.every(addsUp)) return step;
    const taken = new Set(
      postOrder<BoundPlan>([step], inputsOf).flatMap(({ schema }) => schema.map(({ name }) => name)),
    );
    const subtotals = new Subtotals(aggregatesOf(step), (stem) => freshName(stem, taken));
    // The second grouping may meet nulls in place of parts, or no rows at all.
    const parts = subtotals.parts.map(asNullable);
    const costAbove = costOfRows(step);
    const top: Place = { plan: step.input, needed: columnsOf(step.keys), parts, costAbove, restore: (plan) => plan };
    let best: { saving: number; place: Place; first: BoundPlan } | undefined;
    for (let place: Place | undefined = top; place; ) {
      const isBeneathJoin = place.plan.op === 'join';
      place = placeBeneath(place, estimateOf);
      const first = isBeneathJoin && place && groupingAt(place);
      const saving = first ? savingOf(first, place!) : 0;
      if (first && saving > (best?.saving ?? 0)) best = { saving, place: place!, first };
    }
    if (!best) return step;
    const second = groupBy(best.place.restore(best.first), keysOf(step), subtotals.totalsOf(parts).map(asNullable));
    const counts = subtotals.terms.filter(({ aggregate }) => aggregate.fn === 'count');
    const keys = passThrough(step.schema.slice(0, step.keys.length));
    return projectWithZeros(second, [...keys, ...subtotals.columns], counts);
  });
}

function costOfMisses(tableRows: number): number {
  return tableRows > CACHED_ROWS ? COST.cacheMiss : 0;
}

function leadsToJoin(plan: BoundPlan): boolean {
  return plan.op === 'project' || plan.op === 'filter' ? leadsToJoin(plan.input) : plan.op === 'join';
}

/** Beneath a join, operands are also computed for the rows that it would have dropped, so none may fail. */
function groupingAt({ plan, needed, parts }: Place): BoundStep<'aggregate'> | undefined {
  const keys = only(needed, plan.schema);
  const isKey = ({ type }: Field): boolean => equalsAreAlike(type) && !isNestedOrVariant(type);
  const isSafe = parts.every(({ aggregate: { input } }) => !input || !canFail(input));
  return keys.length > 0 && keys.every(isKey) && isSafe ? groupBy(plan, passThrough(keys), parts) : undefined;
}

function placeBeneath(place: Place, estimateOf: Estimator): Place | undefined {
  const { plan, needed, parts, restore } = place;
  if (plan.op === 'join') return placeInJoin(place, plan, estimateOf);
  if (plan.op === 'filter') {
    return {
      ...place,
      plan: plan.input,
      needed: new Set([...needed, ...columnsOf(plan.condition)]),
      restore: (input) => restore({ ...plan, input, schema: input.schema }),
    };
  }
  if (plan.op !== 'project') return undefined;
  const cross = inline(definitionsOf(plan), MAX_OPERAND_NODES);
  const crossed: Result[] = [];
  for (const { aggregate, field } of parts) {
    const input = aggregate.input && cross(aggregate.input);
    if (aggregate.input && !input) return undefined;
    crossed.push({ aggregate: input ? { ...aggregate, input } : aggregate, field });
  }
  const kept = definitionsOf(plan).filter(([name]) => needed.has(name));
  return {
    ...place,
    plan: plan.input,
    needed: columnsOf(kept.map(([, expression]) => expression)),
    parts: crossed,
    restore: (input) => restore(project(input, [...kept, ...passThrough(fieldsOf(parts))])),
  };
}

/** The side that has all the operands, or the larger if they read no column. */
function placeInJoin(
  { needed, parts, costAbove, restore }: Place,
  join: Join,
  estimateOf: Estimator,
): Place | undefined {
  const [side] = SIDES.filter((side) => {
    if (side === 'right' && !putsOutPairs(join.type)) return false;
    const names = namesOf(join[side].schema);
    // A row without a partner gets nulls for the parts, which is right only if its operands would have been null too.
    return parts.every(({ aggregate: { input } }) =>
      isPadded(join.type, side) ? input?.op === 'column' && names.has(input.name) : !input || isWithin(input, names),
    );
  }).sort((first, second) => estimateOf(join[second]).rows - estimateOf(join[first]).rows);
  if (!side) return undefined;
  const joined = estimateOf(join);
  const held = Math.min(estimateOf(join.left).rows, estimateOf(join.right).rows);
  const schema = [...only(needed, join.schema), ...fieldsOf(parts)];
  return {
    plan: join[side],
    needed: new Set([...needed, ...columnsOf(expressionsOf(join))]),
    parts,
    costAbove:
      costAbove + joined.rows * (COST.joined + COST.joinedByte * rowWidth(joined, join.schema) + costOfMisses(held)),
    restore: (input) => restore({ ...join, [side]: input, schema }),
  };
}

function fieldsOf(results: readonly Result[]): Schema {
  return results.map(({ field }) => field);
}

function only(names: ReadonlySet<string>, schema: Schema): Schema {
  return schema.filter(({ name }) => names.has(name));
}
