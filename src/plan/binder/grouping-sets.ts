// Several groupings of one input become one: each row is repeated for each set, with the set's number and with null for
// the keys that it lacks. Where totals can be made of totals, it is the groups of all keys together that are repeated.

import {
  BOOL,
  type DataType,
  decimal,
  type Field,
  FLOAT64,
  INT32,
  INTEGER,
  MAX_PRECISION,
  namesOf,
  type Schema,
  scaleOf,
} from '../../types/data-type.js';
import { groupBy, type Result } from '../bound/aggregates.js';
import { columnReference, constant } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { freshName } from '../fresh-name.js';
import { bindDivision } from '../typing/arithmetic.js';

/** Ten billion values of this many digits have a sum that fits a decimal. */
const SUMMABLE_DIGITS = MAX_PRECISION - 10;

/** The sets of keys that a step groups by. A plain grouping has one. */
export class GroupingSets {
  /** The keys as they come out. */
  readonly keys: Schema;
  readonly #input: BoundPlan;
  readonly #inputKeys: Schema;
  readonly #sets: readonly (readonly string[])[];
  /** The column that says which set a row belongs to. */
  readonly #number: Field;
  readonly #taken: Set<string>;

  /** `outputs` has the names of the columns that the step computes. */
  constructor(input: BoundPlan, keys: Schema, sets: readonly (readonly string[])[], outputs: readonly string[]) {
    this.#input = input;
    this.#inputKeys = keys;
    this.#sets = sets;
    this.#taken = new Set([...namesOf(input.schema), ...outputs]);
    this.#number = { name: freshName('set', this.#taken), type: INT32, nullable: false };
    this.keys = keys.map((key) => (sets.every((set) => set.includes(key.name)) ? key : { ...key, nullable: true }));
  }

  /** The names that no result may have. With several sets, results stand beside the input's columns on their way. */
  get reservedNames(): Iterable<string> {
    return this.#sets.length === 1 ? namesOf(this.keys) : this.#taken;
  }

  /** Whether a set has no keys, and so has a row even for empty input. */
  get hasTotal(): boolean {
    return this.#sets.some((set) => set.length === 0);
  }

  /** 1 in the rows of the sets that lack this key, and 0 in the others. */
  lacks(name: string): BoundExpression {
    const values = this.#sets.flatMap((set, number) => (set.includes(name) ? [] : [String(number)]));
    const [one, zero] = [constant('1', INTEGER), constant('0', INTEGER)];
    if (values.length === 0) return zero;
    const args = [columnReference(this.#number)] as const;
    const test: BoundExpression = { op: 'isIn', args, values, type: BOOL, nullable: false };
    return { op: 'when', args: [test, one, zero], type: INTEGER, nullable: false };
  }

  /** The plan that puts out the keys and these results, and has what `lacks` reads. */
  aggregate(results: readonly Result[]): BoundPlan {
    if (this.#sets.length === 1) return groupBy(this.#input, passThrough(this.keys), results);
    for (const { field } of results) this.#taken.add(field.name);
    const groups = results.every(({ aggregate }) => this.#addsUp(aggregate))
      ? this.#fromFinestGroups(results)
      : this.#groupEachSet(this.#input, results);
    if (!this.hasTotal) return groups;
    const nulls = this.keys.map(({ type }) => constant(null, type));
    // Only counts cannot be null in a total.
    const ofNothing = results.map(({ field }) => constant(field.nullable ? null : '0', field.type));
    const rows = this.#sets.flatMap((set, number) =>
      set.length === 0 ? [[...nulls, constant(String(number), INT32), ...ofNothing]] : [],
    );
    return { op: 'if empty', input: groups, rows, schema: groups.schema };
  }

  /** Whether the aggregate can be made from results for smaller groups, without a new risk of overflow. */
  #addsUp({ fn, input }: BoundAggregate): boolean {
    if (fn !== 'sum' && fn !== 'avg') return fn === 'count' || fn === 'min' || fn === 'max';
    if (input!.type.kind !== 'decimal' || input!.type.precision <= SUMMABLE_DIGITS) return true;
    return fn === 'sum' && this.#sets.some((set) => set.length === this.keys.length);
  }

  #fromFinestGroups(results: readonly Result[]): BoundPlan {
    const parts: Result[] = [];
    const totals: Result[] = [];
    const totalOf = (aggregate: BoundAggregate, { name, nullable }: Field): BoundExpression => {
      const type = aggregate.fn === 'sum' ? widestSum(aggregate.type) : aggregate.type;
      const part = { name: freshName(`${name}_part`, this.#taken), type, nullable };
      const field = { name, type: aggregate.type, nullable };
      const fn = aggregate.fn === 'count' ? 'sum' : aggregate.fn;
      parts.push({ aggregate: { ...aggregate, type }, field: part });
      totals.push({ aggregate: { fn, input: columnReference(part), type: field.type }, field });
      return columnReference(field);
    };
    const columns = results.map(({ aggregate, field }): Definition => {
      if (aggregate.fn !== 'avg') return [field.name, totalOf(aggregate, field)];
      const term = (fn: 'sum' | 'count', type: DataType): BoundExpression =>
        totalOf({ ...aggregate, fn, type }, { name: freshName(fn, this.#taken), type, nullable: true });
      const mean = bindDivision(term('sum', widestSum(aggregate.input!.type)), term('count', INTEGER));
      return [field.name, { ...mean, nullable: field.nullable }];
    });
    const finest = groupBy(this.#input, passThrough(this.#inputKeys), parts);
    return project(this.#groupEachSet(finest, totals), [...passThrough([...this.keys, this.#number]), ...columns]);
  }

  #groupEachSet(input: BoundPlan, results: readonly Result[]): BoundPlan {
    // The input's own key columns stay as they are, for the aggregates that read them.
    const masked = this.keys.map((key) => ({ ...key, name: freshName(`${key.name}_key`, this.#taken) }));
    const variants = this.#sets.map((set, number) => [
      ...this.#inputKeys.map((key) => (set.includes(key.name) ? columnReference(key) : constant(null, key.type))),
      constant(String(number), INT32),
    ]);
    const expanded: BoundPlan = { op: 'expand', input, variants, schema: [...input.schema, ...masked, this.#number] };
    const keys = this.keys.map(({ name }, position): Definition => [name, columnReference(masked[position]!)]);
    return groupBy(expanded, [...keys, ...passThrough([this.#number])], results);
  }
}

function widestSum(type: DataType): DataType {
  return type.kind === 'float' ? FLOAT64 : decimal(MAX_PRECISION, scaleOf(type));
}
