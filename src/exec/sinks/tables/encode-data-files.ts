// The rows of a plan as the data files of a table, with what a commit needs to know of each.
import { checkRequired } from '../../../io/lakehouse/write/columns.js';
import { type DataFileDetails, metricsReader } from '../../../io/lakehouse/write/data-files.js';
import type { DataLayout } from '../../../io/lakehouse/write/target.js';
import type { ParquetFormat } from '../../../io/parquet/write/options.js';
import type { FileWriter } from '../../../io/write/file-writer.js';
import type { FileStart } from '../../../io/write/folder-write.js';
import { Arena } from '../../../memory/arena.js';
import type { OutputEncoding, Plan } from '../../execute.js';
import type { FileFormat } from '../encode-file.js';
import { encodeFiles } from '../encode-folder.js';
import { parquetWriters } from '../encode-parquet.js';

/**
 * `plan` ends in an `insert` step, after whose binding `layoutOf` can be asked. `onEnd` hears of each file once all its
 * bytes have been taken.
 */
export function encodeDataFiles(
  plan: Plan,
  layoutOf: () => DataLayout,
  { parquet, fileBytes }: { readonly parquet: ParquetFormat; readonly fileBytes: number },
  onEnd: (file: Omit<DataFileDetails, 'partition'>) => void,
): OutputEncoding<FileStart | Uint8Array> {
  const start: FileFormat['start'] = (run, _, mostBytes) => {
    const { schema, insertion } = layoutOf();
    const columns = insertion.stored.map((name) => insertion.columns.find((column) => column.name === name)!);
    const bloomFilters = parquet.bloomFilters.map((name) => schema[insertion.stored.indexOf(name)]?.name ?? name);
    const writers = parquetWriters(run, schema, {
      ...parquet,
      bloomFilters,
      rowGroup: { ...parquet.rowGroup, mostBytes },
    });
    const metricsOf = metricsReader(schema);

    function open(): FileWriter {
      const writer = writers.open();
      let rows = 0;
      return {
        write({ length, columns: all }) {
          using arena = new Arena(writers.context.account);
          for (const [place, column] of columns.entries()) checkRequired(arena, all[place]!, column);
          rows += length;
          return writer.write({ length, columns: all.slice(0, columns.length) });
        },
        async *end() {
          yield* writer.end();
          onEnd({ rows, metrics: metricsOf(writer.statistics) });
        },
        free: () => writer.free(),
      };
    }
    return { ...writers, open };
  };
  return encodeFiles(
    plan,
    { start },
    {
      keysOf: (schema) => schema.slice(schema.length - layoutOf().insertion.partition.length),
      folderOf: (values) => layoutOf().subfolderOf(values),
      fileBytes,
    },
  );
}
