import { ParquetScan } from '../../io/parquet/scan/scan.js';
import type { ParquetReader } from '../../io/parquet/table/table-reader.js';
import type { SequentialReader } from '../../io/table/format.js';
import { TextReader } from '../../io/text/table-reader.js';
import { Counters } from '../../memory/counters.js';
import { forPruning } from '../../plan/statistics/pruning.js';
import type { Run } from '../run/run.js';
import { ChunkSplits } from './chunk-splits.js';
import type { Scan, ScanRequest } from './source.js';

/** The kinds of reader, which differ in what their splits are. */
export type AnyReader = ParquetReader | TextReader | SequentialReader;

export function scanTable(run: Run, reader: AnyReader, request: ScanRequest): Scan {
  if (reader instanceof TextReader) return scanChunks(run, reader, request);
  return 'read' in reader ? scanInOrder(reader, request) : scanRowGroups(run, reader, request);
}

function scanInOrder(reader: SequentialReader, { step, fields }: ScanRequest): Scan {
  return {
    async *batches(context) {
      yield* reader.read(context, fields, await reader.table.filesFor(step.filters.flatMap(forPruning)));
    },
  };
}

function scanChunks(run: Run, reader: TextReader, { step, fields, metrics }: ScanRequest): Scan {
  const context = run.context(metrics);
  const scan = reader.scan(context, fields, step.filters.flatMap(forPruning));
  return {
    input: { kind: 'chunks', format: scan.format, task: scan.task },
    splits: new ChunkSplits(scan, context, run.memory.threads),
  };
}

function scanRowGroups(run: Run, reader: ParquetReader, { step, metrics, bounds, keepsOpen }: ScanRequest): Scan {
  const scan = new ParquetScan(reader, step, {
    keepsOpen,
    counters: new Counters(run.allocator, metrics.counters),
    prune: run.options.tuning.optimize,
    pageRoom: () => run.memory.pageRoom,
    drivers: (footprint) => run.memory.forDrivers(footprint).most,
    batchRows: run.options.tuning.batchRows,
  });
  for (const conditions of bounds) scan.narrow(conditions);
  return { input: { kind: 'row groups', task: scan.task }, splits: scan, appliesFilters: true };
}
