import { isNested } from '../../types/data-type.js';
import { compare, connect, isNull } from '../bound/conditions.js';
import { constant } from '../bound/expressions.js';
import type { BoundExpression, BoundSortKey, BoundStep } from '../bound/plan.js';
import type { Scalar } from '../literals/scalars.js';
import { compareOrdered, toOrdered } from './pruning.js';

/** What a sort with a limit has learnt so far: a value that the first key of a wanted row cannot be beyond. */
export class SortBound {
  readonly column: string;
  readonly #key: BoundSortKey;
  #value: NonNullable<Scalar> | undefined;
  /** For each scan's column. There are several below a union. */
  readonly #conditions = new Map<BoundExpression, readonly BoundExpression[]>();

  /** There is one only for a sort with a limit whose first key is a plain column. */
  static of({ keys: [key], limit }: Pick<BoundStep<'sort'>, 'keys' | 'limit'>): SortBound | undefined {
    return limit !== undefined && key?.expression.op === 'column' && !isNested(key.expression.type)
      ? new SortBound(key.expression.name, key)
      : undefined;
  }

  private constructor(column: string, key: BoundSortKey) {
    this.column = column;
    this.#key = key;
  }

  tighten(value: Scalar): void {
    const { type } = this.#key.expression;
    if (value === null || (value === 'NaN' && type.kind === 'float')) return;
    if (this.#value !== undefined) {
      const change = compareOrdered(toOrdered(value, type), toOrdered(this.#value, type));
      if (this.#key.descending ? change <= 0 : change >= 0) return;
    }
    this.#value = value;
    this.#conditions.clear();
  }

  /** What every wanted row meets, in terms of its source's column. It is the same array until the bound changes. */
  conditions(column: BoundExpression): readonly BoundExpression[] {
    if (!this.#conditions.has(column)) this.#conditions.set(column, this.#describe(column));
    return this.#conditions.get(column)!;
  }

  #describe(column: BoundExpression): BoundExpression[] {
    if (this.#value === undefined) return [];
    const { descending, nullsFirst } = this.#key;
    const within = compare(descending ? 'gte' : 'lte', column, constant(this.#value, column.type));
    return [nullsFirst ? connect('or', [within, isNull(column)]) : within];
  }
}
