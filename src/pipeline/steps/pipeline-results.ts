import type { Readable } from 'node:stream';
import type { Schema as ArrowSchema, RecordBatch, Table } from 'apache-arrow';
import type { RunStats } from '../../exec/metrics/stats.js';
import type { RunOptions } from '../../exec/run/options.js';
import type { EncodeOptions, OutputFormat } from '../../exec/sinks/formats.js';
import type { DestinationOptions, OutputOptions } from '../../exec/sinks/output.js';
import { type ReadableOptions, toReadable } from '../../exec/sinks/readable.js';
import { type ResponseOptions, toResponse } from '../../exec/sinks/response.js';
import type { CsvOptions, Destination, ExplainOptions, ParquetOptions } from '../../exec/sinks/results.js';
import * as results from '../../exec/sinks/results.js';
import { planTableOutput, type TableDestinations, type TableOutputOptions } from '../../exec/sinks/tables/output.js';
import { write, writeOutputs } from '../../exec/sinks/write.js';
import type { Source } from '../../exec/sources/source.js';
import { noteOrigin } from '../../plan/logical/origins.js';
import type { LogicalPlan } from '../../plan/logical/plan.js';
import { checkCount } from '../arguments.js';
import { checkPositive } from '../expression/window-options.js';
import { type Output, outputOf } from '../outputs/output.js';
import type { Delivered } from './row-types.js';

const PREVIEW_ROWS = 10;

/** The methods of a pipeline that run it. */
export class PipelineResults<Row> implements AsyncIterable<RecordBatch> {
  /** The steps as plain data. Not part of the stable API. */
  readonly plan: LogicalPlan<Source>;

  constructor(plan: LogicalPlan<Source>) {
    this.plan = plan;
    noteOrigin(plan, PipelineResults);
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

  /**
   * Runs the pipeline, and gives its rows in arrays of `size`, of which the last may be shorter. Leaving the loop cancels
   * the run.
   *
   * @example
   * for await (const chunk of sales.chunks(1000)) await insertAll(chunk);
   */
  chunks<const Options extends RunOptions = Record<never, never>>(
    size: number,
    options?: Options,
  ): AsyncIterable<Delivered<Row, Options>[]> {
    const chunks = results.chunks(this.plan, checkPositive('chunks', 'a number of rows', size), options);
    return chunks as AsyncIterable<Delivered<Row, Options>[]>;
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

  /**
   * A Node stream of batches, of rows, or of a file's bytes, with the options of that format's writer. Reading it runs
   * the pipeline, and destroying it cancels the run.
   *
   * @example
   * await pipeline(report.toReadable('csv'), createGzip(), response);
   */
  toReadable<Format extends keyof ReadableOptions>(
    format: Format,
    options?: ReadableOptions<keyof Row & string>[Format] & RunOptions,
  ): Readable {
    return toReadable(this.plan, format, options);
  }

  /**
   * Runs the pipeline into a fetch `Response`, with the options of that format's writer. It settles once the first bytes
   * exist, so an early failure is a rejection. A client that leaves cancels the run.
   *
   * @example
   * export const GET = (request: Request) => report.toResponse('xlsx', { filename: 'report.xlsx', signal: request.signal });
   */
  toResponse<Format extends OutputFormat>(
    format: Format,
    options?: EncodeOptions<keyof Row & string>[Format] & ResponseOptions,
  ): Promise<Response> {
    return toResponse(format, this.plan, options as EncodeOptions[Format] & ResponseOptions);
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

  /**
   * The plan as it would run, with the columns and filters of each scan, as text or as a Mermaid flowchart.
   * With `analyze`, it runs, and each step shows its rows, time and memory.
   */
  explain(options?: ExplainOptions): Promise<string> {
    return results.explain(this.plan, options);
  }

  /**
   * A write that has not started, for `writeAll`. It takes the options of that format's writer, apart from those of a run.
   *
   * @example
   * await writeAll([sales.output('parquet', 'sales.parquet'), refunds.output('csv', 'refunds.csv')]);
   */
  output<Format extends OutputFormat>(
    format: Format,
    destination: Destination,
    options?: EncodeOptions<keyof Row & string>[Format] & DestinationOptions<keyof Row & string>,
  ): Output;
  /** A write to a table that has not started, for `writeAll`. It takes the options of `writeDelta` or `writeIceberg`. */
  output<Format extends keyof TableDestinations>(
    format: Format,
    table: TableDestinations[Format],
    options?: TableOutputOptions<keyof Row & string>[Format],
  ): Output;
  output(format: string, destination: unknown, options?: object): Output {
    return outputOf(format, this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a CSV file, an `s3://` object or a writable stream, and resolves to the run's stats.
   *
   * @example
   * const { rows } = await report.writeCsv('report.csv', { memory: '256MiB' });
   */
  writeCsv(destination: Destination, options?: CsvOptions & OutputOptions<keyof Row & string>): Promise<RunStats> {
    return write('csv', this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a file or a writable stream with one JSON object on each line, and resolves to the run's
   * stats.
   *
   * @example
   * await events.writeNdjson('events.ndjson.gz');
   */
  writeNdjson(
    destination: Destination,
    options?: EncodeOptions['ndjson'] & OutputOptions<keyof Row & string>,
  ): Promise<RunStats> {
    return write('ndjson', this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a file or a writable stream as Arrow IPC, and resolves to the run's stats.
   *
   * @example
   * await sales.writeArrow('sales.arrow');
   */
  writeArrow(
    destination: Destination,
    options?: EncodeOptions['arrow'] & OutputOptions<keyof Row & string>,
  ): Promise<RunStats> {
    return write('arrow', this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a file or a writable stream as an Excel workbook, and resolves to the run's stats.
   *
   * @example
   * await report.writeXlsx(response, { sheetName: 'Sales', timeZone: 'Europe/Paris' });
   */
  writeXlsx(
    destination: Destination,
    options?: EncodeOptions<keyof Row & string>['xlsx'] & OutputOptions<keyof Row & string>,
  ): Promise<RunStats> {
    return write('xlsx', this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a Parquet file, an `s3://` object or a writable stream, and resolves to the run's stats.
   *
   * @example
   * await sales.sort('day').writeParquet('sales.parquet', { bloomFilters: ['region'], memory: '256MiB' });
   */
  writeParquet(
    destination: Destination,
    options?: ParquetOptions<keyof Row & string> & OutputOptions<keyof Row & string>,
  ): Promise<RunStats> {
    return write('parquet', this.plan, destination, options);
  }

  /**
   * Runs the pipeline into a Delta Lake table on disk or on S3, as one commit, and resolves to the run's stats. It
   * creates a table that is missing.
   *
   * @example
   * await sales.writeDelta('s3://lake/sales', { mode: 'append', partitionBy: ['day'] });
   */
  async writeDelta(
    location: string | URL,
    options?: TableOutputOptions<keyof Row & string>['delta'] & RunOptions,
  ): Promise<RunStats> {
    const { output, checked } = planTableOutput('delta', this.plan, location, options);
    return writeOutputs([output], checked);
  }

  /**
   * Runs the pipeline into an Iceberg table of a REST catalog, as one commit, and resolves to the run's stats. It creates
   * a table that is missing.
   *
   * @example
   * const catalog = icebergCatalog({ uri: 'https://catalog.example.com', warehouse: 'lake' });
   * await sales.writeIceberg(catalog.table('shop.sales'), { mode: 'append', partitionBy: ['month(day)'] });
   */
  async writeIceberg(
    table: TableDestinations['iceberg'],
    options?: TableOutputOptions<keyof Row & string>['iceberg'] & RunOptions,
  ): Promise<RunStats> {
    const { output, checked } = planTableOutput('iceberg', this.plan, table, options);
    return writeOutputs([output], checked);
  }
}
