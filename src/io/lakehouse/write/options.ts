import { isPlainObject } from '../../../errors/messages.js';
import { checkValues, type OptionRules, wholeNumber } from '../../../errors/options.js';
import { MIB, parseSize, type Size } from '../../../memory/sizes.js';
import { FOLDER_RULES, type WriteMode } from '../../write/folder-layout.js';

/** Marks a write, so that a rerun of it does nothing. */
export interface TableTransaction {
  /** The name of the job. */
  readonly appId: string;
  /** A write is skipped if the table has had one from the same job with this version or a later one. */
  readonly version: number | bigint;
}

/** How rows are written to a table. `Key` is what it may be partitioned by. */
export interface TableWriteOptions<Key extends string = string> {
  /** What becomes of the table's rows. The default is `'error'`, which refuses a table that has any. */
  readonly mode?: WriteMode | undefined;
  /** The partitioning of a new table. For one that exists it can be left out, and must otherwise match. */
  readonly partitionBy?: Key | readonly Key[] | undefined;
  /** About how large a file may grow before another is started. The default is 512 MiB. */
  readonly maxFileSize?: Size | undefined;
  readonly transaction?: TableTransaction | undefined;
}

export interface TableWriteSettings {
  readonly mode: WriteMode;
  readonly partitionBy: readonly string[] | undefined;
  readonly fileBytes: number;
  readonly transaction: TableTransaction | undefined;
}

export const overwrites = (mode: WriteMode): boolean => mode === 'overwrite' || mode === 'overwritePartitions';

const [, isCount] = wholeNumber(0, Number.MAX_SAFE_INTEGER);

function isTransaction(value: unknown): boolean {
  if (!isPlainObject(value)) return false;
  const { appId, version } = value;
  const isLong = typeof version === 'bigint' && version >= 0n && version < 2n ** 63n;
  return typeof appId === 'string' && appId !== '' && (isLong || isCount(version));
}

const { mode, partitionBy, maxFileSize } = FOLDER_RULES;

export const TABLE_WRITE_RULES: OptionRules<TableWriteOptions> = {
  mode,
  partitionBy,
  maxFileSize,
  transaction: ["such as { appId: 'nightly', version: 31 }, with a whole number of 0 or more", isTransaction],
};

export function checkTableWriteOptions(options: TableWriteOptions = {}): TableWriteSettings {
  checkValues(options, TABLE_WRITE_RULES);
  const { mode = 'error', partitionBy, maxFileSize = 512 * MIB, transaction } = options;
  return {
    mode,
    partitionBy: partitionBy === undefined ? undefined : [partitionBy].flat(),
    fileBytes: parseSize(maxFileSize, 'maxFileSize', 1),
    transaction: transaction && { appId: transaction.appId, version: transaction.version },
  };
}
