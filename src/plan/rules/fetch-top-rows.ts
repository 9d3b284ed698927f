// Late materialization: a sort with a limit first runs on its keys alone, and notes where the winning rows are. A second
// scan reads all the columns of those rows only, in their stored order, so the original sort settles ties as it would have.

import { namesOf, type Schema } from '../../types/data-type.js';
import { columnReference, columnsOf } from '../bound/expressions.js';
import { joinOn } from '../bound/joins.js';
import type { BoundPlan, BoundSortKey, BoundStep } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { fieldsIn } from '../bound/scan-fields.js';
import { rewriteSteps } from '../bound/shared.js';
import { rowWidth, type Sources } from '../estimates/estimate.js';
import { freshName } from '../fresh-name.js';
import type { Estimator } from '../nodes/definitions.js';
import { crossingOf } from './crossings.js';

/** With more winners than this, few pages are without one, and the second scan reads nearly all that one scan would. */
const MOST_ROWS = 1024;
/** The other columns must be this many times as wide as those that the first scan reads. */
const LEAST_WIDTH_RATIO = 2;
/** A table must have this many batches for the second scan to repay its start. */
const LEAST_BATCHES = 4;
/** Its filters must leave this many rows for each winner, or they alone spare the other columns as much. */
const LEAST_ROWS_PER_WINNER = 2;

export function fetchTopRows(root: BoundPlan, estimateOf: Estimator, sources: Sources, batchRows: number): BoundPlan {
  /** The plan with a semi join in place of its scan, which leaves the first `limit` rows by `keys`. */
  function narrowed(plan: BoundPlan, keys: readonly BoundSortKey[], limit: number): BoundPlan | undefined {
    if (plan.op === 'project') {
      const cross = crossingOf(plan);
      const below = keys.flatMap((key) => {
        const expression = cross(key.expression);
        return expression ? [{ ...key, expression }] : [];
      });
      const input = below.length === keys.length && narrowed(plan.input, below, limit);
      return input ? { ...plan, input } : undefined;
    }
    const position = plan.op === 'scan' && sources[plan.source]?.rowPosition;
    if (!position) return undefined;
    const estimate = estimateOf(plan);
    const inKeys = columnsOf(keys.map(({ expression }) => expression));
    const first = plan.schema.filter(({ name }) => inKeys.has(name));
    const read = including(first, plan.filters.flatMap(fieldsIn));
    const readNames = namesOf(read);
    const others = plan.schema.filter(({ name }) => !readNames.has(name));
    const isWide = rowWidth(estimate, others) >= LEAST_WIDTH_RATIO * rowWidth(estimate, read);
    const isLarge = estimateOf({ ...plan, filters: [] }).rows >= LEAST_BATCHES * batchRows;
    if (!isWide || !estimate.known || !isLarge || estimate.rows < LEAST_ROWS_PER_WINNER * limit) return undefined;
    const input = { ...plan, schema: including(first, position) };
    return rowsAt(plan, position, { op: 'sort', input, schema: input.schema, keys, limit });
  }

  return rewriteSteps(root, (step) => {
    if (step.op !== 'sort' || step.limit === undefined || step.limit > MOST_ROWS) return step;
    const input = narrowed(step.input, step.keys, step.limit);
    return input ? { ...step, input } : step;
  });
}

/**
 * The scan's rows at the positions that `winners` has. It keeps its filters, since two files may have one name, and a row
 * that they drop may hold a value that cannot be read.
 */
function rowsAt(scan: BoundStep<'scan'>, position: Schema, winners: BoundPlan): BoundPlan {
  const whole = { ...scan, schema: including(scan.schema, position) };
  const taken = new Set(namesOf(whole.schema));
  const wanted = project(
    winners,
    passThrough(position, (name) => freshName(name, taken)),
  );
  const keys = position.map((field, at) => ({
    left: columnReference(field),
    right: columnReference(wanted.schema[at]!),
  }));
  return { ...joinOn('semi', whole, wanted, keys), schema: scan.schema, keepsOrder: true };
}

function including(schema: Schema, more: Schema): Schema {
  return [...new Map([...schema, ...more].map((field) => [field.name, field])).values()];
}
