import type { Schema as ArrowSchema, RecordBatch, Table } from 'apache-arrow';
import type { RunOptions } from '../exec/options.js';
import type { CsvOptions, Destination, ExplainOptions, ParquetOptions, UploadOptions } from '../exec/results.js';
import * as results from '../exec/results.js';
import type { Source } from '../exec/sources.js';
import type { RunStats } from '../exec/stats.js';
import type { LogicalPlan, LogicalStep } from '../plan/logical.js';
import { checkCount } from './arguments.js';
import type { Ordering } from './ordering.js';
import type {
  Built,
  ColumnName,
  Columns,
  Defined,
  Definitions,
  Delivered,
  Dropped,
  Extended,
  OnlyColumns,
  Picked,
  Renamed,
  UnknownRow,
} from './row-types.js';
import * as steps from './steps.js';
import type { Condition, Typed } from './value-types.js';

const PREVIEW_ROWS = 10;

/** A key of `sort`: a column's name, an expression, or either inside `asc` or `desc`. */
export type SortKey<Row> = ColumnName<Row> | Typed<unknown> | Ordering<ColumnName<Row>, Columns<Row>>;

/** Rows in groups, waiting for their aggregates. */
export interface GroupedPipeline<Row, Keys extends keyof Row> {
  /** One row for each group, in no set order: its keys, then these expressions over aggregates and keys. */
  agg<const New extends Definitions<Row>>(
    aggregates: Built<Row, New>,
  ): Pipeline<Extended<Picked<Row, Keys>, Defined<New, never>>>;
}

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
export class Pipeline<Row = UnknownRow> implements AsyncIterable<RecordBatch> {
  /** The steps as plain data. Not part of the stable API. */
  readonly plan: LogicalPlan<Source>;

  constructor(plan: LogicalPlan<Source>) {
    this.plan = plan;
  }

  /**
   * Keeps the rows where the condition is true, and so neither false nor null.
   *
   * @example
   * sales.filter((c) => c.qty.gt(0).and(c.region.neq('test')));
   */
  filter(condition: Built<Row, Condition>): Pipeline<Row> {
    return this.#followedBy(steps.filter(condition));
  }

  /**
   * Keeps only these columns, in this order.
   *
   * @example
   * sales.select('region', 'price');
   */
  select<Names extends ColumnName<Row>>(...names: Names[]): Pipeline<Picked<Row, Names>>;
  /**
   * Replaces the columns with these.
   *
   * @example
   * sales.select((c) => ({ region: c.region, total: c.price.mul(c.qty) }));
   */
  select<const New extends Definitions<Row>>(columns: Built<Row, New>): Pipeline<Defined<New>>;
  select(...args: unknown[]): unknown {
    return this.#followedBy(steps.select(args));
  }

  /**
   * Adds columns, or replaces those of the same name in place. Each is computed from the input, not from the others.
   *
   * @example
   * sales.derive((c) => ({ total: c.price.mul(c.qty) }));
   */
  derive<const New extends Definitions<Row>>(columns: Built<Row, New>): Pipeline<Extended<Row, Defined<New>>> {
    return this.#followedBy(steps.derive(columns));
  }

  /** Removes these columns. */
  drop<Names extends ColumnName<Row> = never>(...names: Names[]): Pipeline<Dropped<Row, Names>> {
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
   * Groups the rows that agree in these columns. Nulls form a group too.
   *
   * @example
   * sales.groupBy('region').agg((c) => ({ orders: count(), largest: c.qty.max() }));
   */
  groupBy<Keys extends ColumnName<Row>>(...names: Keys[]): GroupedPipeline<Row, Keys> {
    const keys = steps.groupKeys(names);
    return { agg: (aggregates) => this.#followedBy(steps.aggregate(keys, aggregates)) };
  }

  /**
   * Aggregates all rows into one. There is one even when the input is empty.
   *
   * @example
   * sales.agg((c) => ({ averagePrice: c.price.mul(c.qty).sum().div(c.qty.sum()) }));
   */
  agg<const New extends Definitions<Row>>(aggregates: Built<Row, New>): Pipeline<Defined<New>> {
    return this.#followedBy(steps.aggregate([], aggregates));
  }

  /** Runs the pipeline, and gives Arrow batches that are the caller's to keep. Leaving the loop cancels the run. */
  batches(options?: RunOptions): AsyncIterable<RecordBatch> {
    return results.batches(this.plan, options);
  }

  /** The same as `batches()`. */
  [Symbol.asyncIterator](): AsyncIterator<RecordBatch> {
    return this.batches()[Symbol.asyncIterator]();
  }

  /**
   * Runs the pipeline, and gives its rows as plain objects. Leaving the loop cancels the run.
   *
   * @example
   * for await (const sale of sales.rows({ decimal: 'number' })) console.log(sale.price);
   */
  rows<const Options extends RunOptions = Record<never, never>>(
    options?: Options,
  ): AsyncIterable<Delivered<Row, Options>> {
    return results.rows(this.plan, options) as AsyncIterable<Delivered<Row, Options>>;
  }

  /** Runs the pipeline, and collects its rows as plain objects. */
  toArray<const Options extends RunOptions = Record<never, never>>(
    options?: Options,
  ): Promise<Delivered<Row, Options>[]> {
    return results.toArray(this.plan, options) as Promise<Delivered<Row, Options>[]>;
  }

  /** Runs the pipeline, and collects its batches in an Arrow table. */
  toTable(options?: RunOptions): Promise<Table> {
    return results.toTable(this.plan, options);
  }

  /** Runs the pipeline, and counts its rows. */
  count(options?: RunOptions): Promise<number> {
    return results.count(this.plan, options);
  }

  /** The first `count` rows as a text table. */
  preview(count = PREVIEW_ROWS, options?: RunOptions): Promise<string> {
    return results.preview(this.plan, checkCount('preview', 'a number of rows', count), options);
  }

  /** The Arrow schema of the result. It opens the source and checks the plan, but computes no rows. */
  schema(options?: RunOptions): Promise<ArrowSchema> {
    return results.schema(this.plan, options);
  }

  /** The plan as it would run, with the columns and filters of each scan, as text or as a Mermaid flowchart. */
  explain(options?: ExplainOptions): Promise<string> {
    return results.explain(this.plan, options);
  }

  /**
   * Runs the pipeline into a CSV file, an `s3://` object or a writable stream, and resolves to the run's stats.
   *
   * @example
   * const { rows } = await report.writeCsv('report.csv', { memory: '256MiB' });
   */
  writeCsv(destination: Destination, options?: CsvOptions & UploadOptions & RunOptions): Promise<RunStats> {
    return results.writeCsv(this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a Parquet file, an `s3://` object or a writable stream, and resolves to the run's stats.
   *
   * @example
   * await sales.sort('day').writeParquet('sales.parquet', { bloomFilters: ['region'], memory: '256MiB' });
   */
  writeParquet(
    destination: Destination,
    options?: ParquetOptions<keyof Row & string> & UploadOptions & RunOptions,
  ): Promise<RunStats> {
    return results.writeParquet(this.plan, destination, options);
  }

  #followedBy<Next>(step: LogicalStep): Pipeline<Next> {
    return new Pipeline({ ...step, input: this.plan });
  }
}
