import { SpillwayError } from '../../../errors/spillway-error.js';
import type { Demand } from '../../../plan/binder/columns/demand.js';
import type { ColumnStatistics } from '../../../plan/statistics/source-description.js';
import type { SizeSample } from '../../table/estimate.js';
import type { OpenFile } from '../metadata/footer.js';
import type { FileColumn } from '../metadata/schema.js';
import { type ChunkSample, describeColumn, sampleChunk } from './column-statistics.js';

/** Reading more of the footers would cost more than a better guess gains. */
const SAMPLED = { files: 4, rowGroupsPerFile: 4, columns: 128 };

/** Up to `most` of the numbers below `count`, evenly spread, with the first and the last among them. */
function spread(count: number, most: number): number[] {
  const length = Math.min(count, most);
  return Array.from({ length }, (_, turn) => Math.round((turn * (count - 1)) / Math.max(length - 1, 1)));
}

/** Samples a table's rows and values from footers that are read for its schema anyway. */
export class StatisticsSampler implements SizeSample {
  rows = 0;
  bytes = 0;
  readonly #demand: Demand;
  /** The files to sample if they come by. */
  readonly #awaited: Set<number>;
  readonly #chunks = new Map<string, ChunkSample[]>();

  /** `candidates` are the files that may be read. */
  constructor(candidates: readonly number[], demand: Demand) {
    this.#demand = demand;
    this.#awaited = new Set(demand.sized ? spread(candidates.length, SAMPLED.files).map((at) => candidates[at]!) : []);
  }

  /** The files that it has yet to sample. */
  get files(): number[] {
    return [...this.#awaited];
  }

  /** Takes in a footer. A fault in it is left for the scan, which says where it is, and only if it matters. */
  note(open: OpenFile, columns: () => readonly FileColumn[]): void {
    if (!this.#awaited.has(open.index)) return;
    try {
      this.#sample(open, columns());
      this.#awaited.delete(open.index);
    } catch (error) {
      if (!(error instanceof SpillwayError)) throw error;
    }
  }

  *describe(): Generator<[string, ColumnStatistics]> {
    for (const [name, chunks] of this.#chunks) yield [name, describeColumn(chunks, this.#awaited.size === 0)];
  }

  #sample({ file, metadata }: OpenFile, all: readonly FileColumn[]): void {
    const { named, others } = this.#demand;
    const groups = spread(metadata.rowGroupCount, SAMPLED.rowGroupsPerFile).map((index) => metadata.rowGroup(index));
    const filled = groups.filter(({ rows }) => rows > 0);
    const columns = all
      .filter(({ name }) => others || named.has(name))
      .sort((first, second) => Number(named.has(second.name)) - Number(named.has(first.name)));
    for (const column of columns.slice(0, SAMPLED.columns)) {
      if (!('type' in column) || column.children.length > 0 || filled.length === 0) continue;
      if (filled.some((group) => group.lacksKey(column.leaf))) continue;
      const chunks = filled.map((group) => sampleChunk(group, column.leaf));
      this.#chunks.set(column.name, [...(this.#chunks.get(column.name) ?? []), ...chunks]);
    }
    // The last row group has what was left over, and says nothing of the others.
    const [last = 0, ...full] = groups.map(({ rows }) => rows).reverse();
    const usual = full.reduce((sum, rows) => sum + rows / full.length, 0);
    this.rows += last + usual * Math.max(metadata.rowGroupCount - 1, 0);
    this.bytes += file.size;
  }
}
