import type { Schema as ArrowSchema } from 'apache-arrow';
import { planReading } from '../../exec/sources/stream-inputs.js';
import type { ByteInput } from '../../io/fetch/byte-source.js';
import { checkXlsxReadOptions, XLSX_READ_OPTIONS, type XlsxReadOptions } from '../../io/xlsx/read/options.js';
import { Pipeline } from '../steps/pipeline.js';
import type { UnknownRow } from '../steps/row-types.js';
import type { LooseSchema, PlainSchema } from '../typing/schema-types.js';
import { type ScanArrowOptions, SHARED, tableOptions } from './scan-options.js';
import { checkInput, type DeclaredRow, type Declaring, type KeyTypes } from './scans.js';

/** The options of `scanXlsx`. */
export interface ScanXlsxOptions<Schema = PlainSchema | ArrowSchema, Partitions = PlainSchema>
  extends ScanArrowOptions<Schema, Partitions>,
    XlsxReadOptions {}

/**
 * Reads one worksheet of each XLSX workbook at a path, folder, glob or `s3://` URL, in bytes, in an array of these, or
 * in a stream of bytes. The row type has the columns of `schema`. Any others are read too, typed by their cells.
 *
 * @example
 * const sales = scanXlsx('sales.xlsx', { sheet: 'North', schema: { zip: 'string', price: 'decimal(12,2)' } });
 */
export function scanXlsx<
  const Schema extends LooseSchema,
  const Partitions extends KeyTypes = Record<never, never>,
  File extends string = never,
>(
  input: ByteInput,
  options: ScanXlsxOptions<Schema, Partitions> & Declaring<Schema, Partitions, File>,
): Pipeline<DeclaredRow<Schema, Partitions, File>>;
/**
 * Reads one worksheet of each XLSX workbook at a path, folder, glob or `s3://` URL, in bytes, in an array of these, or
 * in a stream of bytes. A row type given here is taken on trust. Without one, columns are checked only when the
 * pipeline runs.
 *
 * @example
 * const sales = scanXlsx<{ region: string; qty: number }>(request);
 */
export function scanXlsx<Row = UnknownRow>(input: ByteInput, options?: ScanXlsxOptions): Pipeline<Row>;
export function scanXlsx(input: ByteInput, given: ScanXlsxOptions<unknown, unknown> = {}): unknown {
  const files = checkInput('scanXlsx', input);
  const shared = tableOptions('scanXlsx', given, [...Object.keys(SHARED), ...XLSX_READ_OPTIONS]);
  return new Pipeline(planReading({ format: 'xlsx', files, options: { ...checkXlsxReadOptions(given), ...shared } }));
}
