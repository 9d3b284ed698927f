import { isDeepStrictEqual } from 'node:util';
import { pickColumns } from '../../compute/cast/pick-columns.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import { selectRows } from '../../compute/column/select-rows.js';
import type { Context } from '../../compute/context.js';
import { buildBatch, type RowLayout } from '../../io/rows/build.js';
import { type PlaceOf, placing } from '../../io/rows/conversion-error.js';
import { inferLayout } from '../../io/rows/infer.js';
import { type Row, rowReader } from '../../io/rows/reader.js';
import { RowTable } from '../../io/rows/row-table.js';
import { Arena } from '../../memory/arena.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import { markUndeclared, undeclaredIn } from '../../plan/binder/columns/undeclared-columns.js';
import { type Field, namesOf, type Schema } from '../../types/data-type.js';
import { byName } from '../../types/declared-columns.js';
import type { CallbackBody, CallbackOpening } from '../planning.js';
import type { OpenSource } from '../sources/source.js';
import { type Callback, callRows, fixedLayout, type RowOutcome } from './row-calls.js';

/** Makes rows of a function's results. With `merges`, each is merged into the row that it came from. */
export function mapRows(callback: Callback<Row>, declared: Schema, merges: boolean): CallbackBody {
  return async (opening) => {
    const { run, demand, sampled } = opening;
    const metrics = run.metrics.add(opening.id, callback.name);
    const context = run.context(metrics);
    const results = new Results(opening, context, callback.name, merges);
    run.defer(() => results.arena.free());
    const calls = sampled ? callRows(opening, context, callback, true) : undefined;
    let next = await calls?.next();
    const sample = next && !next.done ? next.value : [];
    const layout = fixedLayout(opening, declared) ?? results.infer(sample, declared);
    const made = markUndeclared(layout.schema, results.passedOn(sample, layout));
    const known = merges ? [...byName([...opening.schema, ...made]).values()] : made;
    const schema = sample.length > 0 ? known : assumeColumns(known, demand, opening.schema);

    async function* read(fields: Schema): Batches {
      try {
        for (; next && !next.done; next = await calls?.next()) {
          for (const outcome of next.value) {
            yield results.build(outcome, layout, fields);
            results.arena.reset();
          }
        }
      } finally {
        results.arena.free();
        await calls?.return?.();
      }
    }
    const scan: OpenSource['scan'] = ({ fields }) => ({ batches: () => read(fields) });
    return { label: `Call ${callback.name}`, schema, resultColumns: layout.schema, metrics, scan };
  };
}

/** Turns a function's results into columns. */
class Results {
  readonly arena: Arena;
  readonly #name: string;
  /** The input's columns, whose types a key of the same name keeps. */
  readonly #earlier: Schema;
  /** The columns of the input's batches. */
  readonly #carried: Schema;
  readonly #merges: boolean;

  constructor({ schema, input }: CallbackOpening, { account }: Context, name: string, merges: boolean) {
    this.arena = new Arena(account);
    this.#name = name;
    this.#carried = input.schema;
    this.#merges = merges;
    // A column that was not carried has no value to fall back on, and no later step that would look at one.
    const carried = namesOf(this.#carried);
    this.#earlier = schema.map((field) => (merges && !carried.has(field.name) ? { ...field, nullable: true } : field));
  }

  infer(sample: readonly RowOutcome[], declared: Schema): RowLayout {
    const placeOf = this.#placeOf(sample);
    const table = this.#tabulate(sample, [], placeOf);
    return inferLayout(this.arena, table, { declared, earlier: this.#earlier }, placeOf);
  }

  /** The undeclared columns that the sample only hands on, as `{ ...row }` does, which the row type still lacks. */
  passedOn(sample: readonly RowOutcome[], layout: RowLayout): Set<string> {
    const undeclared = undeclaredIn(layout.schema);
    const isUnchanged = (field: Field, outcome: RowOutcome): boolean =>
      rowReader([field])(this.arena, this.#inputOf(outcome, [field])).every((row, index) =>
        isDeepStrictEqual(row[field.name], (outcome.results[index] as Row)[field.name]),
      );
    const unchanged = this.#carried.filter(
      (field) => undeclared.has(field.name) && sample.every((outcome) => isUnchanged(field, outcome)),
    );
    this.arena.reset();
    return new Set(namesOf(unchanged));
  }

  build(outcome: RowOutcome, layout: RowLayout, fields: Schema): Batch {
    const { arena } = this;
    const placeOf = this.#placeOf([outcome]);
    const table = this.#tabulate([outcome], layout.schema, placeOf);
    if (!this.#merges) return pickColumns(arena, buildBatch(arena, table, layout, placeOf), layout.schema, fields);

    // A result may replace one of the input's columns that none in the sample did.
    const given = new Set(table.names);
    const schema = [...byName([...this.#earlier.filter(({ name }) => given.has(name)), ...layout.schema]).values()];
    const made = buildBatch(arena, table, { ...layout, schema }, placeOf);
    const names = namesOf(schema);
    const riding = fields.filter(({ name }) => !names.has(name));
    const kept = this.#inputOf(outcome, riding);
    const merged = { length: made.length, columns: [...kept.columns, ...made.columns] };
    return pickColumns(arena, merged, [...riding, ...schema], fields);
  }

  #tabulate(outcomes: readonly RowOutcome[], expected: Schema, placeOf: PlaceOf): RowTable {
    const table = new RowTable();
    placing(placeOf, () => {
      for (const { results } of outcomes) for (const result of results) table.add(result);
    });
    if (this.#merges) this.#fillGaps(table, outcomes, new Set([...table.names, ...namesOf(expected)]));
    return table;
  }

  /** Where only some results replace a column of the input, the other rows keep their values. */
  #fillGaps(table: RowTable, outcomes: readonly RowOutcome[], replaced: ReadonlySet<string>): void {
    for (const field of this.#carried.filter(({ name }) => replaced.has(name))) {
      const { name } = field;
      let row = 0;
      for (const outcome of outcomes) {
        let originals: Row[] | undefined;
        for (const [index, result] of outcome.results.entries()) {
          if (Object.hasOwn(result as object, name)) continue;
          originals ??= rowReader([field])(this.arena, this.#inputOf(outcome, [field]));
          table.set(name, row + index, originals[index]![name]);
        }
        row += outcome.results.length;
      }
    }
  }

  #inputOf({ group, positions }: RowOutcome, fields: Schema): Batch {
    return selectRows(this.arena, pickColumns(this.arena, group.batch, this.#carried, fields), positions);
  }

  #placeOf(outcomes: readonly RowOutcome[]): PlaceOf {
    return (row) => {
      const numbers = outcomes.flatMap(({ group, positions }) => positions.map((position) => group.before + position));
      return `${this.#name}(), result of row ${numbers[row]! + 1}`;
    };
  }
}
