import { namesOf } from '../../types/data-type.js';
import { groupBy, keysOf, type Result } from '../bound/aggregates.js';
import { columnReference } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, passThrough } from '../bound/projections.js';
import { sortBy } from '../bound/sorts.js';
import { freshName } from '../fresh-name.js';

/** Groups by further keys, and the results that a second grouping makes of those. */
export interface Regrouping {
  readonly rows: Grouping;
  readonly results: readonly Result[];
}

/** Rows and the keys that group them, from which the steps of a lowered grouping are built. */
export class Grouping {
  readonly input: BoundPlan;
  readonly keys: readonly Definition[];
  readonly #step: BoundStep<'aggregate'>;
  readonly #takenNames: Set<string>;

  /** The groups of a step, over its input or another with the same columns. */
  static of(step: BoundStep<'aggregate'>, input = step.input): Grouping {
    return new Grouping(step, input, keysOf(step), new Set(namesOf([...step.schema, ...input.schema])));
  }

  private constructor(
    step: BoundStep<'aggregate'>,
    input: BoundPlan,
    keys: readonly Definition[],
    takenNames: Set<string>,
  ) {
    this.input = input;
    this.keys = keys;
    this.#step = step;
    this.#takenNames = takenNames;
  }

  /** The same groups, of the rows of a plan whose first columns are the keys. */
  over(input: BoundPlan): Grouping {
    return new Grouping(this.#step, input, passThrough(input.schema.slice(0, this.keys.length)), this.#takenNames);
  }

  /** The step that puts out the keys and then these results. */
  aggregate(results: readonly Result[]): BoundStep<'aggregate'> {
    return { ...this.#step, ...groupBy(this.input, this.keys, results) };
  }

  /** As `aggregate`, for lists and quantiles: the rows are sorted by their keys, and within each group by `order`. */
  aggregateInOrder(order: readonly BoundExpression[], results: readonly Result[]): BoundStep<'aggregate'> {
    const input = sortBy(this.input, [...this.keys.map(([, key]) => key), ...order]);
    return { ...this.aggregate(results), input, sorted: true };
  }

  /** The same groups, with a row for each combination of further keys: all keys, and then these results. */
  subdivided(further: readonly Definition[], results: readonly Result[] = []): Grouping {
    return this.over(groupBy(this.input, [...this.keys, ...further], results));
  }

  /** A name for a column that stands beside the keys. A column of the input keeps its own, where it can. */
  nameFor(expression: BoundExpression, stem: string): string {
    const keepsName = expression.op === 'column' && !this.keys.some(([name]) => name === expression.name);
    return keepsName ? expression.name : this.freshName(stem);
  }

  freshName(stem: string): string {
    return freshName(stem, this.#takenNames);
  }

  /** An aggregate with a column of its own, and the expression that reads that. */
  intermediate(aggregate: BoundAggregate): Result & { readonly column: BoundExpression } {
    const field = { name: this.freshName(aggregate.fn), type: aggregate.type, nullable: true };
    return { aggregate, field, column: columnReference(field) };
  }
}
