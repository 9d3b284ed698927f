// Several groupings of one input become one: each row is repeated for each set, with the set's number and with null for
// the keys that it lacks. Where totals can be made of totals, each set is a grouping of its own instead, of the results
// of a finer one. If the sets are too many for that, it is the groups of all keys together that are repeated.

import { BOOL, type Field, INT32, INTEGER, namesOf, type Schema } from '../../types/data-type.js';
import { groupBy, type Result } from '../bound/aggregates.js';
import { columnReference, constant } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { share } from '../bound/shared.js';
import { freshName } from '../fresh-name.js';
import { addsUp, Subtotals } from '../lowering/subtotals.js';

/** A grouping of its own costs each set some steps and memory, which more sets than this do not repay. */
const MOST_LEVELS = 16;

/** The groups of some keys. */
interface Level {
  readonly keys: readonly string[];
  /** What makes its columns. */
  readonly results: readonly Result[];
  readonly source: Level | undefined;
  uses: number;
  plan?: BoundPlan;
}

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
      ? this.#fromSubtotals(new Subtotals(results, (stem) => freshName(stem, this.#taken)))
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

  get #hasFinest(): boolean {
    return this.#sets.some((set) => set.length === this.keys.length);
  }

  /** A sum of the finest groups must fit its type anyway, if those come out. */
  #addsUp(aggregate: BoundAggregate): boolean {
    return addsUp(aggregate) || (aggregate.fn === 'sum' && this.#hasFinest);
  }

  #fromSubtotals(subtotals: Subtotals): BoundPlan {
    const { parts, columns } = subtotals;
    const totals =
      this.#sets.length > MOST_LEVELS
        ? this.#groupEachSet(groupBy(this.#input, passThrough(this.#inputKeys), parts), subtotals.totalsOf(parts))
        : this.#groupByLevels(subtotals);
    return project(totals, [...passThrough([...this.keys, this.#number]), ...columns]);
  }

  /** Makes each set from the set with the fewest keys that has all of its own. */
  #groupByLevels(subtotals: Subtotals): BoundPlan {
    const results = this.#hasFinest ? subtotals.terms : subtotals.parts;
    const levels: Level[] = [{ keys: [...namesOf(this.keys)], results, source: undefined, uses: 0 }];
    const finer = (keys: readonly string[]): Level =>
      levels.findLast((level) => keys.every((key) => level.keys.includes(key)))!;
    for (const keys of this.#sets.toSorted((left, right) => right.length - left.length)) {
      const source = finer(keys);
      source.uses++;
      if (source.keys.length > keys.length)
        levels.push({ keys, results: subtotals.totalsOf(source.results), source, uses: 1 });
    }
    for (const level of levels) {
      const keys = passThrough(this.#inputKeys.filter(({ name }) => level.keys.includes(name)));
      // A total of no rows is left to `aggregate`, so this one has a key, and gives no row for them.
      if (keys.length === 0) keys.push([this.#number.name, constant('0', INT32)]);
      const groups = groupBy(level.source?.plan ?? this.#input, keys, level.results);
      level.plan = level.uses > 1 ? share(groups) : groups;
    }
    const fields = subtotals.terms.map(({ field }) => field);
    const inputs = this.#sets.map((set, number) => {
      const values = this.#variantOf(set, number);
      const keys = [...this.keys, this.#number].map(({ name }, index): Definition => [name, values[index]!]);
      return project(finer(set).plan!, [...keys, ...passThrough(fields)]);
    });
    return { op: 'union', inputs, schema: [...this.keys, this.#number, ...fields] };
  }

  /** The keys as a set has them, and then its number. */
  #variantOf(set: readonly string[], number: number): BoundExpression[] {
    const keys = this.#inputKeys.map((key) =>
      set.includes(key.name) ? columnReference(key) : constant(null, key.type),
    );
    return [...keys, constant(String(number), INT32)];
  }

  #groupEachSet(input: BoundPlan, results: readonly Result[]): BoundPlan {
    // The input's own key columns stay as they are, for the aggregates that read them.
    const masked = this.keys.map((key) => ({ ...key, name: freshName(`${key.name}_key`, this.#taken) }));
    const variants = this.#sets.map((set, number) => this.#variantOf(set, number));
    const expanded: BoundPlan = { op: 'expand', input, variants, schema: [...input.schema, ...masked, this.#number] };
    const keys = this.keys.map(({ name }, position): Definition => [name, columnReference(masked[position]!)]);
    return groupBy(expanded, [...keys, ...passThrough([this.#number])], results);
  }
}
