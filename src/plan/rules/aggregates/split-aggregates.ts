import {
  type DataType,
  decimal,
  type Field,
  FLOAT64,
  INTEGER,
  MAX_PRECISION,
  scaleOf,
} from '../../../types/data-type.js';
import type { Result } from '../../bound/aggregates.js';
import { columnReference, constant } from '../../bound/expressions.js';
import type { BoundAggregate, BoundExpression } from '../../bound/plan.js';
import type { Definition } from '../../bound/projections.js';
import { freshName } from '../../fresh-name.js';
import { bindDivision } from '../../typing/arithmetic.js';

/** Ten billion values of this many digits have a sum that fits a decimal. */
const SUMMABLE_DIGITS = MAX_PRECISION - 10;

/** Some aggregates, computed in two groupings and a projection. */
export interface SplitAggregates {
  /** Of the first grouping, over the rows. */
  readonly parts: readonly Result[];
  /** Of the second, over the parts. */
  readonly totals: readonly Result[];
  /** The original results, from the totals. */
  readonly columns: readonly Definition[];
}

/** Whether the aggregate can be made from results for smaller groups, none of which can overflow. */
export function canSplit({ fn, input, where }: BoundAggregate): boolean {
  if (where) return false;
  if (fn !== 'sum' && fn !== 'avg') return fn === 'count' || fn === 'min' || fn === 'max';
  return input!.type.kind !== 'decimal' || input!.type.precision <= SUMMABLE_DIGITS;
}

/** The type in which a sum of such values is least likely to overflow. */
export function widestSum(type: DataType): DataType {
  return type.kind === 'float' ? FLOAT64 : decimal(MAX_PRECISION, scaleOf(type));
}

/** The second grouping may meet nulls in place of parts, or no rows at all. The new names are added to `taken`. */
export function splitAggregates(results: readonly Result[], taken: Set<string>): SplitAggregates {
  const parts: Result[] = [];
  const totals: Result[] = [];
  function totalOf(aggregate: BoundAggregate, name: string): BoundExpression {
    const { fn, type } = aggregate;
    const part: Field = {
      name: freshName(`${name}_part`, taken),
      type: fn === 'sum' ? widestSum(type) : type,
      nullable: true,
    };
    const field: Field = { name: freshName(`${name}_total`, taken), type, nullable: true };
    parts.push({ aggregate: { ...aggregate, type: part.type }, field: part });
    totals.push({ aggregate: { fn: fn === 'count' ? 'sum' : fn, input: columnReference(part), type }, field });
    const total = columnReference(field);
    return fn === 'count' ? { op: 'coalesce', args: [total, constant('0', type)], type, nullable: false } : total;
  }
  function resultOf(aggregate: BoundAggregate, name: string): BoundExpression {
    if (aggregate.fn !== 'avg') return totalOf(aggregate, name);
    const sum = totalOf({ ...aggregate, fn: 'sum', type: widestSum(aggregate.input!.type) }, name);
    return bindDivision(sum, totalOf({ ...aggregate, fn: 'count', type: INTEGER }, name));
  }
  const columns = results.map(
    ({ aggregate, field: { name, nullable } }): Definition => [name, { ...resultOf(aggregate, name), nullable }],
  );
  return { parts, totals, columns };
}
