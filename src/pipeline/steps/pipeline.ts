import type { RecordBatch, Table } from 'apache-arrow';
import type { BatchTransform } from '../../exec/callbacks/pipe.js';
import type { RunOptions } from '../../exec/run/options.js';
import { cache } from '../../exec/sinks/cache.js';
import type { LogicalStep } from '../../plan/logical/plan.js';
import { planOf, wrongArgument } from '../arguments.js';
import { Expression } from '../expression/expression.js';
import type { Ordering } from '../expression/ordering.js';
import type { OneColumn, PipelineOf } from '../expression/subquery-types.js';
import type { Flat } from '../typing/flat-types.js';
import type { Uncertain, UncertainInAll } from '../typing/name-types.js';
import type { LooseSchema } from '../typing/schema-types.js';
import type { ColumnType, Condition, Typed, Unless } from '../typing/value-types.js';
import * as callbackSteps from './callback-steps.js';
import type {
  Call,
  CallOptions,
  Declared,
  Given,
  Many,
  Merged,
  NoSchema,
  Reading,
  SchemaOption,
} from './callback-types.js';
import type {
  BuiltFromGroup,
  CheckedForFilter,
  CheckedForGroups,
  CheckedForRows,
  Defined,
  Definitions,
  GroupColumns,
} from './definition-types.js';
import { type ColumnDescription, type DescribeOptions, describeStep } from './describe-step.js';
import type { CollectionName, Exploded, ExplodeOptions } from './explode-types.js';
import { cubeSets, type GroupKeys, groupKeys, listedSets, rollupSets, type Sets } from './group-keys.js';
import type {
  CheckedKeyDefinitions,
  Grouped,
  GroupKey,
  GroupKeyRow,
  KeyNames,
  PivotAggregates,
  Pivoted,
  PivotValue,
  RowWithKeys,
  Subtotal,
} from './group-types.js';
import * as joinSteps from './join-steps.js';
import type {
  AsOfKey,
  CheckedSetOperation,
  CheckedUnion,
  JoinAsOfOptions,
  Joined,
  JoinKeys,
  JoinOptions,
  JoinType,
  United,
} from './join-types.js';
import { merge } from './merge-steps.js';
import type { AfterMerge, CheckedMerge, MergeOptions } from './merge-types.js';
import { PipelineResults } from './pipeline-results.js';
import { pivot } from './pivot-step.js';
import type {
  Built,
  ColumnName,
  Columns,
  Dropped,
  Extended,
  NoColumn,
  OnlyColumns,
  Picked,
  Renamed,
  UnknownRow,
} from './row-types.js';
import * as steps from './steps.js';
import type { CheckedUnpivot, Unpivoted, UnpivotOptions } from './unpivot-types.js';

/** Has the compiler ask for a method for each kind of step. Two kinds have several, under other names. */
type StepMethods = Record<
  Exclude<LogicalStep['op'], 'aggregate' | 'pivot' | 'callback' | 'outputs' | 'insert'>,
  unknown
>;

/** A key of `sort`: a column's name, an expression, or either inside `asc` or `desc`. */
export type SortKey<Row> = ColumnName<Row> | Typed<unknown> | Ordering<ColumnName<Row>, Columns<Row>>;

/** The options of `sample`. */
export interface SampleOptions {
  /** An integer that decides which rows are kept. By default one is drawn when the step is added. */
  readonly seed?: number;
}

/**
 * Rows in groups, waiting for their aggregates. `Unsure` has those of the keys that are chosen at run time, and `KeyRow`
 * has all the keys as they come out.
 */
export interface GroupedPipeline<Row, Keys extends keyof Row, Unsure = never, KeyRow = Picked<Row, Keys>> {
  /** One row for each group, in no set order: its keys, then these expressions over aggregates and keys. */
  agg<const New extends Definitions<GroupColumns<Row, Keys>>>(
    aggregates: CheckedForGroups<New, Row, keyof KeyRow> & BuiltFromGroup<Row, Keys, New>,
  ): Pipeline<Grouped<KeyRow, Unsure, Defined<New, never>>>;

  /**
   * One row for each group: its keys, then a column for each value of column `name`, in ascending order, with the
   * aggregate over the rows that have that value. An object of aggregates gives columns such as `north_sold`. The
   * values are found in the one read of the input, and there may be up to 2,000.
   *
   * @example
   * sales.groupBy('day').pivot('region', (c) => c.qty.sum());
   * sales.groupBy('day').pivot('region', (c) => ({ sold: c.qty.sum(), orders: count() }));
   */
  pivot<const Cell extends PivotAggregates<Row>>(
    name: ColumnName<Row>,
    aggregates: Built<Row, Cell>,
  ): Pipeline<Grouped<KeyRow, Unsure, Pivoted<string[], Cell>>>;
  /**
   * The same for these values and in their order, so that the columns are known before any row is read.
   *
   * @example
   * sales.groupBy('day').pivot('region', ['north', 'south'], (c) => c.qty.sum());
   */
  pivot<const Values extends readonly PivotValue[], const Cell extends PivotAggregates<Row>>(
    name: ColumnName<Row>,
    values: Values,
    aggregates: Built<Row, Cell>,
  ): Pipeline<Grouped<KeyRow, Unsure, Pivoted<Values, Cell>>>;
}

/** Rows that are grouped in several ways at once, waiting for their aggregates. */
export interface SubtotalledPipeline<Row, Keys extends keyof Row, Unsure = never, KeyRow = Picked<Row, Keys>> {
  /** One row for each group of each set, in no set order. The keys that its set lacks are null: see `grouping`. */
  agg<const New extends Definitions<GroupColumns<Row, Keys>>>(
    aggregates: CheckedForGroups<New, Row, keyof KeyRow> & BuiltFromGroup<Row, Keys, New>,
  ): Pipeline<Grouped<Subtotal<KeyRow>, Unsure, Defined<New>>>;
}

// Not an interface, which the compiler would not take for a pipeline with fewer columns.
/** A pipeline that replays rows which `cache` has kept. */
export type CachedPipeline<Row> = Pipeline<Row> &
  AsyncDisposable & {
    /** Gives back the memory and the disk space. Runs that have started go on, and later ones are `INVALID_PLAN`. */
    dispose(): Promise<void>;
  };

/** The subtotals of keys, of which some are computed. */
type SubtotalledBy<Row, Keys extends readonly unknown[]> = SubtotalledPipeline<
  RowWithKeys<Row, Keys>,
  KeyNames<Row, Keys>,
  Extract<Uncertain<Keys>, string>,
  GroupKeyRow<Row, Keys>
>;

/**
 * An immutable, lazy plan whose rows are `Row`. Each step returns a new pipeline. Nothing runs until a result is asked
 * for, and each result is a fresh run.
 *
 * @example
 * const report = await scanParquet('s3://shop/sales/', { schema })
 *   .filter((c) => c.day.gte('2026-01-01'))
 *   .groupBy('region')
 *   .agg((c) => ({ revenue: c.price.mul(c.qty).sum(), orders: count() }))
 *   .sort(desc('revenue'))
 *   .toArray({ memory: '256MiB' });
 */
export class Pipeline<
    // A pipeline may stand for one with fewer columns, as an object may. The compiler cannot prove that, since a join's
    // result depends on the columns that are absent. Only a doc comment reaches the declaration files.
    // biome-ignore lint/suspicious/noTsIgnore: this must also compile where a later compiler finds no error.
    /** @ts-ignore */
    out Row = UnknownRow,
  >
  extends PipelineResults<Row>
  implements StepMethods
{
  /** Exists only for the compiler. */
  declare readonly '~row': Row;

  /**
   * Keeps the rows where the condition is true, and so neither false nor null.
   *
   * @example
   * sales.filter((c) => c.qty.gt(0).and(c.region.neq('test')));
   */
  filter<Test extends Condition>(condition: CheckedForFilter<Test> & Built<Row, Test>): Pipeline<Row> {
    return this.#followedBy(steps.filter(condition));
  }

  /**
   * Keeps only these columns, in this order.
   *
   * @example
   * sales.select('region', 'price');
   */
  select<const Names extends readonly ColumnName<Row>[]>(
    ...names: Names
  ): Pipeline<Picked<Row, Names[number], Uncertain<Names>>>;
  /**
   * Replaces the columns with these.
   *
   * @example
   * sales.select((c) => ({ region: c.region, total: c.price.mul(c.qty) }));
   */
  select<const New extends Definitions<Columns<Row>> | string>(
    // The compiler reports why the last overload failed, so a misspelt name is explained here.
    columns: Unless<[New] extends [string] ? NoColumn<New> : never> & CheckedForRows<Row, New> & Built<Row, New>,
  ): Pipeline<Flat<Defined<New>>>;
  select(...args: unknown[]): unknown {
    return this.#followedBy(steps.select(args));
  }

  /**
   * Adds columns, or replaces those of the same name in place. Each is computed from the input, not from the others.
   *
   * @example
   * sales.derive((c) => ({ total: c.price.mul(c.qty) }));
   */
  derive<const New extends Definitions<Columns<Row>>>(
    columns: CheckedForRows<Row, New> & Built<Row, New>,
  ): Pipeline<Extended<Row, Defined<New>>> {
    return this.#followedBy(steps.derive(columns));
  }

  /** Removes these columns. */
  drop<const Names extends readonly ColumnName<Row>[]>(...names: Names): Pipeline<Dropped<Row, Names>> {
    return this.#followedBy(steps.drop(names));
  }

  /**
   * Renames columns, all at once, so that two may swap names.
   *
   * @example
   * sales.rename({ qty: 'quantity' });
   */
  rename<const Renames extends Readonly<Record<string, string>>>(
    renames: Renames & OnlyColumns<Row, Renames>,
  ): Pipeline<Renamed<Row, Renames>> {
    return this.#followedBy(steps.rename(renames));
  }

  /** Keeps the first `count` rows after skipping `offset`, and then stops reading. */
  limit(count: number, options?: { readonly offset?: number }): Pipeline<Row> {
    return this.#followedBy(steps.limit(count, options));
  }

  /**
   * Sorts by the keys. Ties keep their order, and nulls go last unless a key says otherwise.
   *
   * @example
   * sales.sort('region', desc('price'));
   */
  sort(...keys: (SortKey<Row> | ((columns: Columns<Row>) => SortKey<Row> | readonly SortKey<Row>[]))[]): Pipeline<Row> {
    return this.#followedBy(steps.sort(keys));
  }

  /**
   * Keeps the first whole row of those that agree in these columns, or by default in all. They come in no set order.
   *
   * @example
   * sales.sort(desc('day')).distinct('customer'); // Each customer's latest sale.
   */
  distinct(...names: ColumnName<Row>[]): Pipeline<Row> {
    return this.#followedBy(steps.distinct(names));
  }

  /**
   * Pairs these rows with those of `right` that match, in no set order. A key that is named alike on both sides comes
   * out once, and any other right column that the left has too gets `suffix`.
   *
   * @example
   * sales.join(customers, { on: { customerId: 'id' }, type: 'left' });
   * sales.join(offers, { on: 'region', where: (sale, offer) => sale.day.between(offer.from, offer.until) });
   */
  join<
    Right,
    const On extends JoinKeys<Row, Right> = readonly [],
    Type extends JoinType = 'inner',
    Suffix extends string = '_right',
  >(
    right: Pipeline<Right>,
    options: JoinOptions<Row, Right, On, Type, Suffix>,
  ): Pipeline<Joined<Row, Right, [On], Type, Suffix>> {
    return this.#followedBy(joinSteps.join(right, options));
  }

  /**
   * Puts each row beside the nearest row of `right` at or before it, or with `direction: 'forward'` at or after it, and
   * beside nulls if there is none. Of right rows that tie, backward takes the last and forward the first.
   *
   * @example
   * sales.joinAsOf(rates, { on: 'day', by: 'currency' });
   */
  joinAsOf<
    Right,
    const On extends AsOfKey<Row, Right>,
    const By extends JoinKeys<Row, Right> = readonly [],
    Suffix extends string = '_right',
  >(
    right: Pipeline<Right>,
    options: JoinAsOfOptions<Row, Right, On, By, Suffix>,
  ): Pipeline<Joined<Row, Right, [On, By], 'left', Suffix>> {
    return this.#followedBy(joinSteps.joinAsOf(right, options));
  }

  /**
   * These rows as SQL's MERGE would leave them, in no set order. The columns keep their types. A value that does not
   * fit its column exactly is `INVALID_VALUE`, and so are two source rows for one of these rows.
   *
   * @example
   * stock.merge(deliveries, {
   *   on: 'item',
   *   matched: [{ update: (t, s) => ({ qty: t.qty.add(s.qty) }) }],
   *   notMatched: [{ insert: (s) => ({ item: s.item, qty: s.qty }) }],
   * });
   */
  merge<Changes, const Options extends MergeOptions<Row, NoInfer<Changes>>>(
    source: Pipeline<Changes>,
    options: Options & NoInfer<CheckedMerge<Row, Changes, Options>>,
  ): Pipeline<AfterMerge<Row, Options>> {
    return this.#followedBy(merge(source, options));
  }

  /**
   * These rows, then those of each of the others, duplicates included. Columns match by name, and are null in the rows
   * of a pipeline that lacks them.
   */
  union<Others extends readonly unknown[]>(
    ...others: { [Index in keyof Others]: Pipeline<Others[Index]> & CheckedUnion<Row, Others[Index]> }
  ): Pipeline<United<Row, Others>> {
    return this.#followedBy(joinSteps.union(others));
  }

  /**
   * The distinct rows that `other` has too, in no set order. Columns match by name, and a null equals a null.
   *
   * @example
   * sales.select('customer').intersect(returns.select('customer'));
   */
  intersect<Other>(other: Pipeline<Other> & CheckedSetOperation<Row, Other>, ...none: []): Pipeline<Row> {
    return this.#followedBy(joinSteps.setOperation('intersect', other, none));
  }

  /** The distinct rows that `other` does not have, in no set order. Columns match by name, and a null equals a null. */
  except<Other>(other: Pipeline<Other> & CheckedSetOperation<Row, Other>, ...none: []): Pipeline<Row> {
    return this.#followedBy(joinSteps.setOperation('except', other, none));
  }

  /**
   * Groups the rows that agree in these columns. Nulls form a group too.
   *
   * @example
   * sales.groupBy('region').agg((c) => ({ orders: count(), largest: c.qty.max() }));
   */
  groupBy<const Names extends readonly ColumnName<Row>[]>(
    ...names: Names
  ): GroupedPipeline<Row, Names[number], Uncertain<Names>>;
  /**
   * Groups by columns and by computed keys, which are given as to `derive`. If a key takes the name of a column, that
   * name still means the column inside an aggregate.
   *
   * @example
   * sales.groupBy('region', (c) => ({ month: c.day.truncate('month') })).agg({ orders: count() });
   */
  groupBy<const Keys extends readonly GroupKey<Row>[]>(
    ...keys: Keys & CheckedKeyDefinitions<Row, Keys>
  ): GroupedPipeline<
    RowWithKeys<Row, Keys>,
    KeyNames<Row, Keys>,
    Extract<Uncertain<Keys>, string>,
    GroupKeyRow<Row, Keys>
  >;
  groupBy(...args: unknown[]): unknown {
    const by = groupKeys('groupBy', args);
    return {
      agg: (aggregates: unknown) => this.#followedBy(steps.aggregate(by.keys, aggregates, undefined, by.computed)),
      pivot: (name: unknown, ...rest: unknown[]) => this.#followedBy(...pivot(by, name, rest)),
    };
  }

  /**
   * Groups by all these columns, by all but the last, and so on, down to the total of all rows.
   *
   * @example
   * sales.rollup('region', 'day').agg((c) => ({ sold: c.qty.sum(), allDays: grouping('day') }));
   */
  rollup<const Names extends readonly ColumnName<Row>[]>(
    ...names: Names
  ): SubtotalledPipeline<Row, Names[number], Uncertain<Names>>;
  /** The same with computed keys, as for `groupBy`. */
  rollup<const Keys extends readonly GroupKey<Row>[]>(
    ...keys: Keys & CheckedKeyDefinitions<Row, Keys>
  ): SubtotalledBy<Row, Keys>;
  rollup(...args: unknown[]): unknown {
    const keys = groupKeys('rollup', args);
    return this.#subtotalled(keys, rollupSets(keys));
  }

  /** Groups by every choice of these columns, from all to none. */
  cube<const Names extends readonly ColumnName<Row>[]>(
    ...names: Names
  ): SubtotalledPipeline<Row, Names[number], Uncertain<Names>>;
  /** The same with computed keys, as for `groupBy`. */
  cube<const Keys extends readonly GroupKey<Row>[]>(
    ...keys: Keys & CheckedKeyDefinitions<Row, Keys>
  ): SubtotalledBy<Row, Keys>;
  cube(...args: unknown[]): unknown {
    const keys = groupKeys('cube', args);
    return this.#subtotalled(keys, cubeSets(keys));
  }

  /**
   * Groups by each of these sets of columns. An empty set gives the total, even of no rows.
   *
   * @example
   * sales.groupingSets(['region'], ['day'], []).agg({ orders: count() });
   */
  groupingSets<const Sets extends readonly (readonly ColumnName<Row>[])[]>(
    ...sets: Sets
  ): SubtotalledPipeline<Row, Sets[number][number], UncertainInAll<Sets>> {
    const checked = listedSets(sets);
    return this.#subtotalled({ keys: [...new Set(checked.flat())], computed: [] }, checked);
  }

  /**
   * Repeats each row for each item of a list, which takes the list's place. A map's items are `{ key, value }`.
   *
   * @example
   * orders.explode('lines', { outer: true, position: 'lineNumber' });
   */
  explode<Name extends CollectionName<Row>, Outer extends boolean = false, Position extends string = never>(
    name: Name,
    options?: ExplodeOptions<Outer, Position>,
  ): Pipeline<Exploded<Row, Name, Outer, Position>> {
    return this.#followedBy(steps.explode(name, options));
  }

  /**
   * Turns these columns into rows: each row comes out once for each of them, with its other columns, then that column's
   * name and its value, even if that is null.
   *
   * @example
   * budgets.unpivot(['q1', 'q2', 'q3', 'q4'], { name: 'quarter', value: 'amount' });
   */
  unpivot<const Names extends readonly ColumnName<Row>[], Name extends string = 'name', Value extends string = 'value'>(
    names: Names & NoInfer<CheckedUnpivot<Row, Names>>,
    options?: UnpivotOptions<Name, Value>,
  ): Pipeline<Unpivoted<Row, Names, NoInfer<Name>, NoInfer<Value>>> {
    return this.#followedBy(steps.unpivot(names, options));
  }

  /** Keeps each row with the chance `fraction`. A seed gives the same rows whatever the threads and the memory. */
  sample(fraction: number, options?: SampleOptions): Pipeline<Row> {
    return this.#followedBy(steps.sample(fraction, options));
  }

  /**
   * Aggregates all rows into one. There is one even when the input is empty.
   *
   * @example
   * sales.agg((c) => ({ averagePrice: c.price.mul(c.qty).sum().div(c.qty.sum()) }));
   */
  agg<const New extends Definitions<GroupColumns<Row, never>>>(
    aggregates: CheckedForGroups<New, Row, never> & BuiltFromGroup<Row, never, New>,
  ): Pipeline<Flat<Defined<New>>> {
    return this.#followedBy(steps.aggregate([], aggregates));
  }

  /**
   * The value in the only column and row, as an expression for the steps of any pipeline. It is null if there is no row,
   * and several rows are `INVALID_VALUE`. It is computed once in each run.
   *
   * @example
   * const average = sales.agg((c) => ({ price: c.price.avg() })).scalar();
   * sales.filter((c) => c.price.gt(average));
   */
  scalar<Only>(this: PipelineOf<Only> & OneColumn<Only, 'scalar'>): Expression<ColumnType<Only[keyof Only]> | null>;
  scalar(): Expression<unknown> {
    // A second row is all that it takes to fail.
    return new Expression({ op: 'scalar', plan: this.limit(2).plan });
  }

  /**
   * A row for each column, from one read of the rows: its name and type, how many values and nulls it has, an estimate
   * of how many different values, their bounds as text, and their mean.
   *
   * @example
   * console.log(await sales.describe().preview(100));
   */
  describe(options?: DescribeOptions): Pipeline<ColumnDescription> {
    return this.#followedBy(describeStep(options));
  }

  /**
   * Replaces each row with what a function makes of it. A key that the input had keeps its type if the first results
   * fit it, and `schema` gives the type of any other that they would not show.
   *
   * @example
   * sales.mapRows((sale) => ({ id: sale.id, label: `${sale.region}/${sale.id}` }));
   */
  mapRows<
    Result extends object,
    const Names extends readonly ColumnName<Row>[] = ColumnName<Row>[],
    const Schema extends LooseSchema = NoSchema,
  >(
    map: Call<Given<Row, Names>, Result>,
    options?: Reading<Names> & SchemaOption<Schema>,
  ): Pipeline<Declared<Result, Schema>> {
    return this.#followedBy(callbackSteps.mapRows('mapRows', map, options));
  }

  /**
   * Replaces each row with any number of rows: an array, a generator or another iterable, any of which may be async.
   * They are read only as fast as they are used, so one row may give millions. The options are those of `mapRows`.
   *
   * @example
   * sales.flatMapRows(function* ({ id, qty }) {
   *   for (let unit = 1; unit <= (qty ?? 0); unit++) yield { id, unit };
   * });
   */
  flatMapRows<
    Result extends object,
    const Names extends readonly ColumnName<Row>[] = ColumnName<Row>[],
    const Schema extends LooseSchema = NoSchema,
  >(
    map: Call<Given<Row, Names>, Many<Result>>,
    options?: Reading<Names> & SchemaOption<Schema>,
  ): Pipeline<Declared<Result, Schema>> {
    return this.#followedBy(callbackSteps.flatMapRows(map, options));
  }

  /**
   * Merges what a function makes of each row into it. With `columns`, the others are never turned into values.
   *
   * @example
   * sales.deriveRows(async ({ region }, { signal }) => ({ manager: await lookUp(region, signal) }), {
   *   columns: ['region'],
   *   concurrency: 16,
   * });
   */
  deriveRows<
    Result extends object,
    const Names extends readonly ColumnName<Row>[] = ColumnName<Row>[],
    const Schema extends LooseSchema = NoSchema,
  >(
    derive: Call<Given<Row, Names>, Result>,
    options?: Reading<Names> & SchemaOption<Schema>,
  ): Pipeline<Merged<Row, Result, Schema>> {
    return this.#followedBy(callbackSteps.mapRows('deriveRows', derive, options));
  }

  /**
   * Keeps the rows for which a function gives a truthy value. `filter` is far faster where an expression will do.
   *
   * @example
   * sales.filterRows(({ region }) => allowed.has(region), { columns: ['region'] });
   */
  filterRows<const Names extends readonly ColumnName<Row>[] = ColumnName<Row>[]>(
    test: Call<Given<Row, Names>, unknown>,
    options?: Reading<Names>,
  ): Pipeline<Row> {
    return this.#followedBy(callbackSteps.filterRows(test, options));
  }

  /** Replaces each Arrow batch with the batch or table that a function makes of it. A row type is taken on trust. */
  mapBatches<Result = UnknownRow, const Schema extends LooseSchema = NoSchema>(
    map: Call<RecordBatch, RecordBatch | Table>,
    options?: CallOptions<ColumnName<Row>> & SchemaOption<Schema>,
  ): Pipeline<Declared<Result, Schema>> {
    return this.#followedBy(callbackSteps.mapBatches(map, options));
  }

  /**
   * Sends the batches through any function from batches to batches. A row type is taken on trust.
   *
   * @example
   * sales.pipe(async function* (batches) {
   *   for await (const batch of batches) yield batch.slice(0, 1);
   * });
   */
  pipe<Result = UnknownRow, const Schema extends LooseSchema = NoSchema>(
    transform: BatchTransform,
    options?: SchemaOption<Schema>,
  ): Pipeline<Declared<Result, Schema>> {
    const addSteps = options ? undefined : Reflect.get(Object(transform), callbackSteps.STEPS);
    return addSteps ? addSteps(this) : this.#followedBy(callbackSteps.pipe(transform, options));
  }

  /**
   * Runs the pipeline, and gives one that replays its rows, from the memory budget or from disk, until it is disposed of.
   *
   * @example
   * await using recent = await sales.filter((c) => c.day.gte('2026-01-01')).cache();
   * const [orders, first] = [await recent.count(), await recent.limit(10).toArray()];
   */
  async cache(options?: RunOptions): Promise<CachedPipeline<Row>> {
    const { plan, dispose } = await cache(this.plan, options);
    return Object.assign(new Pipeline<Row>(plan), { dispose, [Symbol.asyncDispose]: dispose });
  }

  /**
   * Adds the steps of a function from one pipeline to another, so that a reusable step can stand in a chain.
   *
   * @example
   * const sold = <Row extends { qty: number | null }>(rows: Pipeline<Row>) => rows.filter((c) => c.qty.gt(0));
   * sales.transform(sold).sort('day');
   */
  transform<Next>(build: (input: Pipeline<Row>) => Pipeline<Next>): Pipeline<Next> {
    if (typeof build !== 'function') throw wrongArgument('transform', 'a function from a pipeline to another', build);
    const built = build(this);
    planOf('transform', built);
    return built;
  }

  #subtotalled<Keys extends keyof Row, Unsure>(
    { keys, computed }: GroupKeys,
    sets: Sets,
  ): SubtotalledPipeline<Row, Keys, Unsure> {
    return { agg: (aggregates) => this.#followedBy(steps.aggregate(keys, aggregates, sets, computed)) };
  }

  #followedBy<Next>(step: LogicalStep, ...others: LogicalStep[]): Pipeline<Next> {
    const next = new Pipeline<Next>({ ...step, input: this.plan });
    return others.reduce((pipeline, other) => pipeline.#followedBy(other), next);
  }
}
