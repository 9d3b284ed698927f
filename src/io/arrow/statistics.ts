import type { RecordBatch, Table } from 'apache-arrow';
import type { SourceStatistics } from '../../plan/statistics/source-description.js';
import type { ArrowInput } from './source.js';

/** What is known of batches that are all in memory. Of any other input, nothing is. */
export function arrowStatistics(input: ArrowInput): SourceStatistics | undefined {
  const parts: readonly Partial<Table | RecordBatch>[] = Array.isArray(input) ? input : [input];
  const rows = parts.reduce((sum, part) => sum + (part?.numRows ?? Number.NaN), 0);
  return Number.isInteger(rows) ? { rows, columns: new Map() } : undefined;
}
