// Two joins in a row may each look the same few keys up in the same large table, as when rows are compared with an
// average of their own table. The table is then scanned once, for the rows with those keys, and both joins read those.

import { isNestedOrVariant, sameType } from '../../../types/data-type.js';
import { byName } from '../../../types/declared-columns.js';
import { anyOf, conjunctsOf, connect, filterBy, unlessKnown } from '../../bound/conditions.js';
import { canFail } from '../../bound/expressions.js';
import { type Join, keepsUnmatched, OTHER_SIDE } from '../../bound/joins.js';
import type { BoundPlan, BoundStep } from '../../bound/plan.js';
import { passThrough, project } from '../../bound/projections.js';
import { fieldsIn } from '../../bound/scan-fields.js';
import { mapChangedInputs, rewriteTrees, share } from '../../bound/shared.js';
import type { Sources } from '../../estimates/estimate.js';
import { shareMatched } from '../../estimates/join-size.js';
import type { Estimator } from '../../nodes/definitions.js';
import { isColumn, type KeyOrigin, originsOf, semiJoin } from './key-origins.js';

type Scan = BoundStep<'scan'>;
type ScanOrigin = KeyOrigin & { readonly plan: Scan };

/** The rows are materialized, which costs less than a second scan only if they are at most this share of the table. */
const MOST_KEPT = 0.25;
/** A smaller table is scanned again sooner than the further steps are started. */
const LEAST_BATCHES = 8;
/** A join that matches less than this share of its probe side gives it a dynamic filter that is worth keeping. */
const SELECTIVE = 0.5;

const dropsUnmatchedProbes = ({ type, build }: Join): boolean =>
  type !== 'mark' && !keepsUnmatched(type, OTHER_SIDE[build]);

const isScan = (origin: KeyOrigin): origin is ScanOrigin => origin.plan.op === 'scan';

export function shareScans(root: BoundPlan, estimateOf: Estimator, sources: Sources, batchRows: number): BoundPlan {
  const rowsOf = ({ source }: Scan): number => sources[source]?.statistics?.rows ?? 0;
  const canShare = ({ plan }: ScanOrigin): boolean =>
    sources[plan.source]?.table !== undefined &&
    rowsOf(plan) >= LEAST_BATCHES * batchRows &&
    !plan.filters.some(canFail);

  /** One scan with all the rows and columns of two, if they are of one table. */
  function united(first: Scan, second: Scan): Scan | undefined {
    const source = sources[first.source]!;
    if (source.table !== sources[second.source]!.table) return undefined;
    const filters = [first.filters, second.filters];
    const fields = [...first.schema, ...second.schema, ...filters.flat().flatMap(fieldsIn)];
    const known = byName(source.schema);
    const isWhole = fields.every(({ name, type, nullable }) => {
      const field = known.get(name);
      return field && sameType(field.type, type) && field.nullable === nullable && !isNestedOrVariant(type);
    });
    if (!isWhole) return undefined;
    const schema = [...byName(fields).keys()].map((name) => known.get(name)!);
    return { ...first, schema, filters: filters.some(({ length }) => length === 0) ? [] : conjunctsOf(anyOf(filters)) };
  }

  /** `later` is the scan on the probe side of `upper`, and `origin` a join on its build side with the same key. */
  function withOneScan(upper: Join, later: ScanOrigin, origin: KeyOrigin): Join | undefined {
    const lower = origin.plan;
    if (lower.op !== 'join' || !dropsUnmatchedProbes(lower)) return undefined;
    const [build, probe] = [lower.build, OTHER_SIDE[lower.build]];
    const pair = lower.keys.find(
      ({ left, right }) => isColumn(left, origin.key.name) || isColumn(right, origin.key.name),
    );
    const key = pair?.[build];
    if (key?.op !== 'column' || !estimateOf(lower[build]).known) return undefined;
    for (const earlier of originsOf(lower[probe], pair![probe]).filter(isScan).filter(canShare)) {
      const scan = earlier.key.name === later.key.name && united(earlier.plan, later.plan);
      if (!scan) continue;
      const keys = share(lower[build]);
      const wanted = semiJoin({ plan: scan, key: earlier.key }, { plan: keys, key });
      if (estimateOf(wanted).rows > MOST_KEPT * rowsOf(scan)) continue;
      const rows = share(wanted);
      const inPlaceOf = ({ plan, replace }: ScanOrigin): BoundPlan => {
        const own = unlessKnown(plan.filters, scan.filters);
        return replace(project(own.length > 0 ? filterBy(rows, connect('and', own)) : rows, passThrough(plan.schema)));
      };
      const held = origin.replace({ ...lower, [build]: keys, [probe]: inPlaceOf(earlier) });
      return { ...upper, [upper.build]: held, [OTHER_SIDE[upper.build]]: inPlaceOf(later) };
    }
    return undefined;
  }

  function rewritten(join: Join): Join {
    if (!dropsUnmatchedProbes(join)) return join;
    const [build, probe] = [join.build, OTHER_SIDE[join.build]];
    for (const pair of join.keys) {
      for (const later of originsOf(join[probe], pair[probe]).filter(isScan).filter(canShare)) {
        for (const origin of originsOf(join[build], pair[build])) {
          const found = withOneScan(join, later, origin);
          if (found) return found;
        }
      }
    }
    return join;
  }

  /** A shared step gets no dynamic filters, so the probe side of a selective join is left as it is. */
  function visit(plan: BoundPlan): BoundPlan {
    if (plan.op !== 'join') return mapChangedInputs(plan, visit);
    const probe = OTHER_SIDE[plan.build];
    const sides = { left: estimateOf(plan.left), right: estimateOf(plan.right) };
    const isSelective = dropsUnmatchedProbes(plan) && shareMatched(plan, probe, sides) < SELECTIVE;
    const join = mapChangedInputs(plan, (input) => (isSelective && input === plan[probe] ? input : visit(input)));
    return rewritten(join as Join);
  }

  const tables = sources.flatMap(({ table }) => table ?? []);
  return new Set(tables).size < tables.length ? rewriteTrees(root, visit) : root;
}
