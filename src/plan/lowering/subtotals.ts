// Some aggregates can be made from their results for smaller groups: a total of totals, or the least of the least.

import { type DataType, decimal, type Field, FLOAT64, INTEGER, MAX_PRECISION, scaleOf } from '../../types/data-type.js';
import type { Result } from '../bound/aggregates.js';
import { columnReference, constant, replaceColumns } from '../bound/expressions.js';
import type { BoundAggregate, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { bindDivision } from '../typing/arithmetic.js';

/** Ten billion values of this many digits have a sum that fits a decimal. */
const SUMMABLE_DIGITS = MAX_PRECISION - 10;

/** Whether the aggregate can be made from results for smaller groups, without a new risk of overflow. */
export function addsUp({ fn, input }: BoundAggregate): boolean {
  if (fn !== 'sum' && fn !== 'avg') return fn === 'count' || fn === 'min' || fn === 'max';
  return input!.type.kind !== 'decimal' || input!.type.precision <= SUMMABLE_DIGITS;
}

/** Some results that add up, and the ways to compute them in steps. */
export class Subtotals {
  /** The results, with a sum and a count in place of each mean. */
  readonly terms: readonly Result[];
  /** The terms under other names, in types that no sum overflows, for groups whose results are not wanted. */
  readonly parts: readonly Result[];
  /** The results, from the columns of the terms. */
  readonly columns: readonly Definition[];

  constructor(results: readonly Result[], freshName: (stem: string) => string) {
    const terms: Result[] = [];
    this.columns = results.map(({ aggregate, field }): Definition => {
      const term = (fn: BoundAggregate['fn'], own: Field) => {
        terms.push({ aggregate: { ...aggregate, fn, type: own.type }, field: own });
        return columnReference(own);
      };
      if (aggregate.fn !== 'avg') return [field.name, term(aggregate.fn, field)];
      const sum = term('sum', { name: freshName('sum'), type: widestSum(aggregate.input!.type), nullable: true });
      const mean = bindDivision(sum, term('count', { name: freshName('count'), type: INTEGER, nullable: true }));
      return [field.name, { ...mean, nullable: field.nullable }];
    });
    this.terms = terms;
    this.parts = terms.map(({ aggregate, field }) => {
      const type = aggregate.fn === 'sum' ? widestSum(aggregate.type) : aggregate.type;
      return { aggregate: { ...aggregate, type }, field: { ...field, name: freshName(`${field.name}_part`), type } };
    });
  }

  /** The terms, from the columns that `parts` or `terms` have made for smaller groups. A count of no groups is null. */
  totalsOf(smaller: readonly Result[]): Result[] {
    return this.terms.map(({ aggregate: { fn }, field }, index) => ({
      aggregate: { fn: fn === 'count' ? 'sum' : fn, input: columnReference(smaller[index]!.field), type: field.type },
      field,
    }));
  }
}

export function asNullable(result: Result): Result {
  return { ...result, field: { ...result.field, nullable: true } };
}

/** A projection of groups, computed with 0 wherever one of their `counts` is null. */
export function projectWithZeros(
  groups: BoundPlan,
  columns: readonly Definition[],
  counts: readonly Result[],
): BoundPlan {
  const values = new Map(passThrough(groups.schema));
  for (const { name, type } of counts.map(({ field }) => field))
    values.set(name, { op: 'coalesce', args: [values.get(name)!, constant('0', type)], type, nullable: false });
  return project(
    groups,
    columns.map(([name, expression]): Definition => [name, replaceColumns(expression, values)]),
  );
}

/** The type in which a sum of such values is least likely to overflow. */
export function widestSum(type: DataType): DataType {
  return type.kind === 'float' ? FLOAT64 : decimal(MAX_PRECISION, scaleOf(type));
}
