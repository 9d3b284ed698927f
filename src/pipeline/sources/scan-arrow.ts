import type { Schema as ArrowSchema } from 'apache-arrow';
import { type IpcSourceOptions, ipcSource } from '../../exec/sources/ipc-source.js';
import { planReading } from '../../exec/sources/stream-inputs.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { Pipeline } from '../steps/pipeline.js';
import type { UnknownRow } from '../steps/row-types.js';
import type { LooseSchema, PlainSchema } from '../typing/schema-types.js';
import { type ColumnOptions, checkScan, type DeclaredRow, type Declaring, type KeyTypes } from './column-options.js';

/** The options of `scanArrow`. */
export interface ScanArrowOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ColumnOptions<Schema, Partitions>,
    IpcSourceOptions {}

/** A record, so that the compiler notices an option that is missing here. */
const ARROW_OPTIONS: Record<keyof ScanArrowOptions, true> = {
  schema: true,
  partitions: true,
  fileColumn: true,
  read: true,
  s3: true,
  anonymous: true,
  tableLog: true,
};

/**
 * Reads Arrow IPC, as a stream or a file, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a stream
 * of bytes. The row type has the columns of `schema`. Any others in the data are read too.
 *
 * @example
 * const sales = scanArrow('sales.feather', { schema: { region: 'string', price: 'decimal(12,2)' } });
 */
export function scanArrow<
  const Schema extends LooseSchema,
  const Partitions extends KeyTypes = Record<never, never>,
  File extends string = never,
>(
  input: ByteInput,
  options: ScanArrowOptions<Schema, Partitions> & Declaring<Schema, Partitions, File>,
): Pipeline<DeclaredRow<Schema, Partitions, File>>;
/**
 * Reads Arrow IPC, as a stream or a file, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a stream
 * of bytes. A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const sales = scanArrow<{ region: string; qty: number }>(process.stdin);
 */
export function scanArrow<Row = UnknownRow>(input: ByteInput, options?: ScanArrowOptions): Pipeline<Row>;
export function scanArrow(input: ByteInput, options: ScanArrowOptions<unknown, unknown> = {}): unknown {
  const columns = checkScan('scanArrow', input, options, Object.keys(ARROW_OPTIONS));
  return new Pipeline(planReading(input, ipcSource(input, columns, options)));
}
