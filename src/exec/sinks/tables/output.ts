// A write to a Delta Lake or Iceberg table that has not started. The code that makes it loads when it does.
import { invalidPlan } from '../../../errors/messages.js';
import { IcebergTable } from '../../../io/iceberg/catalog/options.js';
import {
  checkTableWriteOptions,
  TABLE_WRITE_RULES,
  type TableWriteOptions,
} from '../../../io/lakehouse/write/options.js';
import { checkParquetOptions, PARQUET_RULES, type ParquetOptions } from '../../../io/parquet/write/options.js';
import { isLocation } from '../../../io/store/open/destination.js';
import { UPLOAD_OPTIONS, type UploadOptions } from '../../../io/store/s3/upload/uploader.js';
import type { Plan } from '../../execute.js';
import { type CheckedOptions, checkRunOptions, type RunOptions } from '../../run/options.js';
import type { PlannedOutput } from '../output.js';

/** What each table format is written to. */
export interface TableDestinations {
  delta: string | URL;
  iceberg: IcebergTable;
}

/** A transform of a column that an Iceberg table may be partitioned by, such as `'day(at)'` or `'bucket(16, id)'`. */
type Transformed<Name extends string> =
  `${'year' | 'month' | 'day' | 'hour'}(${Name})` | `${'bucket' | 'truncate'}(${number},${'' | ' '}${Name})`;

/** The options of each table format, besides those of a run. `Name` is the name of a column. */
export interface TableOutputOptions<Name extends string = string> {
  delta: TableWriteOptions<Name> & ParquetOptions<Name> & UploadOptions;
  iceberg: TableWriteOptions<Name | `${Name}.${string}` | Transformed<Name | `${Name}.${string}`>> &
    ParquetOptions<Name> &
    UploadOptions;
}

export const TABLE_FORMATS: readonly string[] = ['delta', 'iceberg'] satisfies (keyof TableDestinations)[];

export function planTableOutput(
  format: keyof TableDestinations,
  plan: Plan,
  destination: TableDestinations[typeof format],
  options: TableOutputOptions['delta'] & RunOptions = {},
): { readonly output: PlannedOutput; readonly checked: CheckedOptions } {
  if (format === 'delta' && (destination instanceof IcebergTable || !isLocation(destination)))
    throw invalidPlan("A Delta table is written to its folder's path or s3:// URL.");
  if (format === 'iceberg' && !(destination instanceof IcebergTable))
    throw invalidPlan(
      "An Iceberg table is written through its catalog, as in writeIceberg(icebergCatalog({ uri }).table('shop.orders')).",
    );
  const checked = checkRunOptions(options, [
    ...Object.keys({ ...TABLE_WRITE_RULES, ...PARQUET_RULES }),
    ...UPLOAD_OPTIONS,
  ]);
  const request = {
    plan,
    destination,
    options,
    settings: checkTableWriteOptions(options),
    parquet: checkParquetOptions(options),
  };
  const write: PlannedOutput['write'] = async (context) =>
    (await import('./write-table.js')).writeTable(request, context);
  return {
    output: { plans: [plan], destination, isFolder: true, extension: '.parquet', options, request, write },
    checked,
  };
}
