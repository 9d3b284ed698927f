// Reads a Parquet file that is part of a table's metadata, such as a checkpoint, on the calling thread.
import type { Batches } from '../../compute/column/column.js';
import { Counters } from '../../memory/counters.js';
import { EVERYTHING } from '../../plan/binder/columns/demand.js';
import type { Schema } from '../../types/data-type.js';
import { rowGroupsOf } from '../parquet/decode/split.js';
import { type ReadableSplit, readSplits } from '../parquet/decode/split-reader.js';
import { ParquetScan } from '../parquet/scan/scan.js';
import { ParquetReader } from '../parquet/table/table-reader.js';
import { FileList, ListMemory } from '../store/file-list.js';
import type { StoredFile } from '../store/store.js';
import type { TableOptions } from '../table/listing.js';
import { PathColumns } from '../table/path-columns.js';
import { Table } from '../table/table.js';
import type { TableStore } from './table-store.js';

/** The options of a table that has just the columns of its files. */
export const NO_SCHEMA_OPTIONS: Omit<TableOptions, 'read'> = {
  schema: undefined,
  givesRowType: false,
  partitions: false,
  defaults: [],
  fieldIds: undefined,
  fileColumn: undefined,
  rowIndexColumn: undefined,
};

async function* splitsOf(scan: ParquetScan): AsyncGenerator<ReadableSplit> {
  for await (const { split: first, arrived } of scan.work()) {
    await arrived;
    for (const split of rowGroupsOf(first)) {
      const { file, loaded, windowSize, windowRoom, local } = split;
      yield { split, bytes: { loaded, windowSize, windowRoom, slow: !local, read: scan.read.bind(scan, file) } };
    }
    scan.finish(first.index);
  }
}

/** The fields that `choose` takes from the file's own, in batches of at most `mostRows`. */
export async function* readParquetFile(
  store: TableStore,
  listed: StoredFile,
  choose: (schema: Schema) => Schema,
  mostRows = Infinity,
): Batches {
  const { scan: context, account } = store.context;
  const files = new FileList(new ListMemory(), [listed.remote ? listed : ((await listed.lookUp?.()) ?? listed)]);
  const options = { ...NO_SCHEMA_OPTIONS, read: store.access.read };
  const listing = { files, skipped: [], paths: await PathColumns.of(files, options), close() {} };
  // The stats count the files and row groups of the data alone.
  const reads = { ...store.context.counters };
  const table = new Table(listing, options, {
    ...store.context,
    counters: reads,
    demand: EVERYTHING,
    inspecting: false,
  });
  const counts = Counters.allocate(account.allocator);
  let scan: ParquetScan | undefined;
  try {
    const reader = await new ParquetReader(table).open();
    const schema = choose(reader.schema);
    if (schema.length === 0) return;
    const counters = new Counters(account.allocator, counts);
    const limits = { ...context.limits, rows: Math.min(context.limits.rows, mostRows) };
    scan = new ParquetScan(
      reader,
      { op: 'scan', source: 0, label: listed.name, schema, filters: [] },
      { counters, prune: false, pageRoom: () => table.fetcher.allowance / 4, drivers: () => 1, batchRows: limits.rows },
    );
    yield* readSplits({ ...context, limits }, counters, scan.task, splitsOf(scan));
  } finally {
    await (scan ?? table).close();
    account.allocator.release(counts);
  }
}
