// Aggregates that each take the rows in which one subject equals some literal, as those of a pivot do, would each test
// every row. So the rows are grouped once, by the keys and the subject, and those results are then spread over columns.

import { BOOL } from '../../types/data-type.js';
import { equalsAreAlike } from '../../types/nested-types.js';
import { type Equality, equalityOf, gatherBy, groupBy, keyOfAll, type Result } from '../bound/aggregates.js';
import { compare, onlyWhere } from '../bound/conditions.js';
import { canFail, columnReference, constant } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import type { Scalar } from '../literals/scalars.js';
import type { Grouping, Regrouping } from './grouping.js';

/** With fewer values than this for each aggregate, testing every row costs less than grouping twice. */
const LEAST_VALUES = 8;

/** An aggregate of the rows in which an equality holds. */
export interface PivotCell extends Equality {
  readonly result: Result;
  /** Text that is the same for cells that differ only in their literal. */
  readonly kind: string;
  /** The same aggregate, with another condition in place of the equality. */
  under(condition: BoundExpression): BoundAggregate;
}

function cellOf(result: Result): PivotCell | undefined {
  const { aggregate } = result;
  const { fn, input, by, where, fraction } = aggregate;
  // It is a cell of a pivot whose rows are grouped already.
  if (aggregate.sole) return undefined;
  // A hash table would copy long lists several times.
  if (fn === 'list' || fn === 'set') return undefined;
  const [test, kept, other] = input?.op === 'when' && input.args.length === 3 ? input.args : [];
  const isMasked = !by && fn !== 'first' && fn !== 'last' && other?.op === 'literal' && other.value === null;
  const condition = where ?? (isMasked ? test : undefined);
  if (!condition) return undefined;
  const parts = condition.op === 'and' ? condition.args : [condition];
  const position = parts.findIndex(equalityOf);
  const equality = position < 0 ? undefined : equalityOf(parts[position]!)!;
  if (!equality || canFail(equality.subject) || !equalsAreAlike(equality.subject.type)) return undefined;
  function under(replacement: BoundExpression): BoundAggregate {
    const args = parts.with(position, replacement);
    const whole: BoundExpression = args.length === 1 ? replacement : { op: 'and', args, type: BOOL, nullable: true };
    return where ? { ...aggregate, where: whole } : { ...aggregate, input: onlyWhere(kept!, whole) };
  }
  const others = parts.map((part, index) => (index === position ? equality.subject : part));
  const kind = `${fn}:${fraction}:${position}:${keyOfAll(where ? input : kept, by, ...others)}`;
  return { ...equality, result, kind, under };
}

/** The results that are worth computing as cells of pivots. Those with one subject belong to one pivot. */
export function findCells(results: readonly Result[]): Map<Result, PivotCell> {
  const cells = results.flatMap((result) => cellOf(result) ?? []);
  const worthwhile = gatherBy(cells, ({ kind }) => kind).filter((alike) => alike.length >= LEAST_VALUES);
  return new Map(worthwhile.flat().map((cell) => [cell.result, cell]));
}

function isAmong(subject: BoundExpression, cells: readonly PivotCell[]): BoundExpression {
  const values: Scalar[] = [...new Set(cells.map(({ value }) => value))];
  return { op: 'isIn', args: [subject], values, type: BOOL, nullable: subject.nullable };
}

/** The two groupings for the cells of one pivot. The first also computes `carried`, and goes through `lower`. */
export function pivot(
  grouping: Grouping,
  cells: readonly PivotCell[],
  carried: readonly Result[],
  lower: (step: BoundStep<'aggregate'>) => BoundPlan,
): Regrouping {
  const { subject } = cells[0]!;
  const parts = gatherBy(cells, ({ kind }) => kind).map((alike) => ({
    alike,
    ...grouping.intermediate(alike[0]!.under(isAmong(subject, alike))),
  }));
  // All other values share one group, since a group that has only those must still come out.
  const key = onlyWhere(subject, isAmong(subject, cells));
  const field = { name: grouping.freshName('cell'), type: key.type, nullable: true };
  const groups = groupBy(grouping.input, [...grouping.keys, [field.name, key]], [...parts, ...carried]);
  const spread = new Map<Result, Result>();
  for (const { alike, column } of parts) {
    for (const { result, value } of alike) {
      const where = compare('eq', columnReference(field), constant(value, field.type));
      spread.set(result, {
        ...result,
        aggregate: { fn: 'first', input: column, where, sole: true, type: column.type },
      });
    }
  }
  return { rows: grouping.over(lower(groups)), results: cells.map(({ result }) => spread.get(result)!) };
}
