import type { Schema as ArrowSchema } from 'apache-arrow';
import { type IpcSourceOptions, ipcSource } from '../exec/ipc-source.js';
import { declaredSchema } from '../io/arrow/declared-schema.js';
import type { ByteInput } from '../io/bytes/byte-source.js';
import { isByteStream } from '../io/bytes/byte-stream.js';
import { checkOptions } from './arguments.js';
import { Pipeline } from './pipeline.js';
import type { UnknownRow } from './row-types.js';
import type { CheckedSchema, LooseSchema, PlainSchema, RowOf } from './schema-types.js';
import { checkLocation } from './sources.js';

/** The options of `scanArrow`. */
export interface ScanArrowOptions<Schema = PlainSchema | ArrowSchema> extends IpcSourceOptions {
  /** The types of some or all of the columns, which are checked against the data. The others keep their own. */
  readonly schema?: Schema;
}

/** A record, so that the compiler notices an option that is missing here. */
const ARROW_OPTIONS: Record<keyof ScanArrowOptions, true> = { schema: true, read: true, s3: true, anonymous: true };

/**
 * Reads Arrow IPC, as a stream or a file, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a stream
 * of bytes. The row type has the columns of `schema`. Any others in the data are read too.
 *
 * @example
 * const sales = scanArrow('sales.feather', { schema: { region: 'string', price: 'decimal(12,2)' } });
 */
export function scanArrow<const Schema extends LooseSchema>(
  input: ByteInput,
  options: ScanArrowOptions<Schema> & { readonly schema: CheckedSchema<Schema> },
): Pipeline<RowOf<Schema>>;
/**
 * Reads Arrow IPC, as a stream or a file, from a path, folder, glob, `s3://` URL or bytes, an array of these, or a stream
 * of bytes. A row type given here is taken on trust. Without one, columns are checked only when the pipeline runs.
 *
 * @example
 * const sales = scanArrow<{ region: string; qty: number }>(process.stdin);
 */
export function scanArrow<Row = UnknownRow>(input: ByteInput, options?: ScanArrowOptions): Pipeline<Row>;
export function scanArrow(input: ByteInput, options?: ScanArrowOptions<unknown>): unknown {
  if (!isByteStream(input)) checkLocation('scanArrow', input);
  checkOptions('scanArrow', options, Object.keys(ARROW_OPTIONS));
  const { schema, ...rest } = options ?? {};
  return new Pipeline({ op: 'source', source: ipcSource(input, declaredSchema(schema), rest) });
}
