import type { Field } from '../../types/data-type.js';
import { columnReference } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundSortKey, BoundStep } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';

/** An aggregate, and the column that it makes. */
export interface Result {
  readonly aggregate: BoundAggregate;
  readonly field: Field;
}

/** Rows and the keys that group them, from which the steps of a lowered grouping are built. */
export class Grouping {
  readonly input: BoundPlan;
  readonly keys: readonly Definition[];
  readonly #step: BoundStep<'aggregate'>;
  readonly #takenNames: Set<string>;

  /** The groups of a step, over its input or another with the same columns. */
  static of(step: BoundStep<'aggregate'>, input = step.input): Grouping {
    const keys = step.keys.map((key, index): Definition => [step.schema[index]!.name, key]);
    return new Grouping(step, input, keys, new Set([...step.schema, ...input.schema].map(({ name }) => name)));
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
    return { ...this.#step, ...this.#groupBy(this.keys, results) };
  }

  /** As `aggregate`, for lists and quantiles: the rows are sorted by their keys, and within each group by `order`. */
  aggregateInOrder(order: readonly BoundExpression[], results: readonly Result[]): BoundStep<'aggregate'> {
    const { input } = this;
    const keys = [...this.keys.map(([, key]) => key), ...order].map(
      (expression): BoundSortKey => ({ expression, descending: false, nullsFirst: false }),
    );
    const sorted: BoundPlan = keys.length > 0 ? { op: 'sort', input, keys, schema: input.schema } : input;
    return { ...this.aggregate(results), input: sorted, sorted: true };
  }

  /** The same groups, with a row for each combination of further keys: all keys, and then these results. */
  subdivided(further: readonly Definition[], results: readonly Result[] = []): Grouping {
    return this.over(this.#groupBy([...this.keys, ...further], results));
  }

  /** A name for a column that stands beside the keys. A column of the input keeps its own, where it can. */
  nameFor(expression: BoundExpression, stem: string): string {
    const keepsName = expression.op === 'column' && !this.keys.some(([name]) => name === expression.name);
    return keepsName ? expression.name : this.freshName(stem);
  }

  freshName(stem: string): string {
    let name = stem;
    for (let number = 2; this.#takenNames.has(name); number++) name = `${stem}_${number}`;
    this.#takenNames.add(name);
    return name;
  }

  /** An aggregate with a column of its own, and the expression that reads that. */
  intermediate(aggregate: BoundAggregate): Result & { readonly column: BoundExpression } {
    const field = { name: this.freshName(aggregate.fn), type: aggregate.type, nullable: true };
    return { aggregate, field, column: columnReference(field) };
  }

  #groupBy(keys: readonly Definition[], results: readonly Result[]): BoundStep<'aggregate'> {
    return {
      op: 'aggregate',
      input: this.input,
      keys: keys.map(([, key]) => key),
      aggregates: results.map(({ aggregate }) => aggregate),
      schema: [...project(this.input, keys).schema, ...results.map(({ field }) => field)],
    };
  }
}
