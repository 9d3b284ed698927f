import { invalidPlan, isPlainObject } from '../../../errors/messages.js';
import { arrayOfText, checkValues, type OptionRules, oneOf, PARSED, wrongOption } from '../../../errors/options.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { parseSize } from '../../../memory/sizes.js';
import { Codec } from '../format.js';
import { canCompress } from './compress.js';

/** How Parquet is written. `Name` is the name of a column. */
export interface ParquetOptions<Name extends string = string> {
  /** The default is `'snappy'`. `'zstd'` needs Node 22.15 or later. */
  readonly compression?: 'snappy' | 'gzip' | 'zstd' | 'none' | undefined;
  /**
   * The rows of a row group, or as text such as `'64MiB'`, about its size in the file. A row group ends sooner if the
   * memory budget cannot hold it.
   */
  readonly rowGroupSize?: number | string | undefined;
  /** The columns that get bloom filters, with which a reader that looks for a value can skip row groups. */
  readonly bloomFilters?: readonly Name[] | undefined;
  /** Keys and values for the file's footer. */
  readonly metadata?: Readonly<Record<string, string>> | undefined;
}

/** The options, checked and with their defaults. */
export interface ParquetFormat {
  readonly codec: Codec;
  readonly rowGroup: { readonly rows?: number; readonly bytes?: number; readonly mostBytes?: number };
  readonly bloomFilters: readonly string[];
  readonly metadata: readonly (readonly [key: string, value: string])[];
}

export const ARROW_SCHEMA_KEY = 'ARROW:schema';

const CODECS = { snappy: Codec.SNAPPY, gzip: Codec.GZIP, zstd: Codec.ZSTD, none: Codec.UNCOMPRESSED };

export const PARQUET_RULES: OptionRules<ParquetOptions> = {
  compression: oneOf(...Object.keys(CODECS)),
  rowGroupSize: PARSED,
  bloomFilters: arrayOfText('an array of column names'),
  metadata: ['a plain object', isPlainObject],
};

function checkCodec(codec: Codec): Codec {
  if (canCompress(codec)) return codec;
  throw new SpillwayError(
    'UNSUPPORTED',
    `Writing zstd needs Node 22.15 or later, and this is ${process.version}. Use "snappy" or "gzip".`,
  );
}

function checkRowGroupSize(size: unknown): ParquetFormat['rowGroup'] {
  if (size === undefined) return {};
  if (typeof size === 'number' && Number.isSafeInteger(size) && size > 0) return { rows: size };
  // Digits alone could be meant as rows.
  const bytes = typeof size === 'string' && /[a-z]/i.test(size) ? parseSize(size, 'rowGroupSize as a size') : 0;
  if (bytes > 0) return { bytes };
  throw wrongOption('rowGroupSize', 'a number of rows from 1 up, or a size such as "64MiB"', size);
}

function checkMetadata(metadata: object): ParquetFormat['metadata'] {
  return Object.entries(metadata).map(([key, value]) => {
    if (key === ARROW_SCHEMA_KEY) throw invalidPlan(`metadata cannot have ${quote(key)}, which the writer sets.`);
    if (typeof value === 'string') return [key, value];
    throw wrongOption(`The value of ${quote(key)} in metadata`, 'a string', value);
  });
}

export function checkParquetOptions(options: ParquetOptions = {}): ParquetFormat {
  checkValues(options, PARQUET_RULES);
  const { compression = 'snappy', rowGroupSize, bloomFilters = [], metadata = {} } = options;
  return {
    codec: checkCodec(CODECS[compression]),
    rowGroup: checkRowGroupSize(rowGroupSize),
    bloomFilters: [...bloomFilters],
    metadata: checkMetadata(metadata),
  };
}
