// Guesses at a table's size and values, for planning joins and groupings, from footers that are read for its schema anyway.
import { SpillwayError } from '../../../errors/spillway-error.js';
import type { Demand } from '../../../plan/binder/columns/demand.js';
import { toOrdered } from '../../../plan/statistics/pruning.js';
import {
  type ColumnStatistics,
  magnitudeOf,
  type SourceStatistics,
} from '../../../plan/statistics/source-description.js';
import type { Files } from '../../store/store.js';
import type { FileConstant } from '../../table/path-columns.js';
import type { NumberedFile } from '../metadata/footers.js';
import { type ChunkSample, describeColumn, sampleChunk } from './column-statistics.js';

/** Reading more of the footers would cost more than a better guess gains. */
const SAMPLED = { files: 4, rowGroupsPerFile: 8, columns: 128 };

/** Up to `most` of the numbers below `count`, evenly spread, with the first and the last among them. */
function spread(count: number, most: number): number[] {
  const length = Math.min(count, most);
  return Array.from({ length }, (_, turn) => Math.round((turn * (count - 1)) / Math.max(length - 1, 1)));
}

export class StatisticsSampler {
  readonly #files: Files;
  readonly #candidates: readonly number[];
  readonly #demand: Demand;
  /** The files to sample if they come by. */
  readonly #awaited: Set<number>;
  readonly #chunks = new Map<string, ChunkSample[]>();
  readonly #seen = { rows: 0, bytes: 0 };

  /** `candidates` are the places in `files` of those that may be read. */
  constructor(files: Files, candidates: readonly number[], demand: Demand) {
    this.#files = files;
    this.#candidates = candidates;
    this.#demand = demand;
    this.#awaited = new Set(demand.sized ? spread(candidates.length, SAMPLED.files).map((at) => candidates[at]!) : []);
  }

  /** Takes in a footer. A fault in it is left for the scan, which says where it is, and only if it matters. */
  note(open: NumberedFile): void {
    if (!this.#awaited.has(open.index)) return;
    try {
      this.#sample(open);
      this.#awaited.delete(open.index);
    } catch (error) {
      if (!(error instanceof SpillwayError)) throw error;
    }
  }

  /** The files that were not sampled are taken to have as many rows to the byte as those that were. */
  statistics(constants: ReadonlyMap<string, FileConstant>): SourceStatistics | undefined {
    const seen = this.#seen;
    if (!this.#demand.sized || (seen.bytes === 0 && this.#candidates.length > 0)) return undefined;
    const bytes = this.#candidates.reduce((sum, index) => sum + this.#files.at(index)!.size, 0);
    const rows = bytes && (seen.rows * bytes) / seen.bytes;
    const columns = new Map<string, ColumnStatistics>();
    for (const [name, chunks] of this.#chunks)
      columns.set(name, describeColumn(chunks, rows, this.#awaited.size === 0));
    for (const [name, constant] of constants) columns.set(name, this.#describeConstant(constant));
    return { rows, columns };
  }

  #sample({ file, metadata }: NumberedFile): void {
    const { named, others } = this.#demand;
    const groups = spread(metadata.rowGroupCount, SAMPLED.rowGroupsPerFile).map((index) => metadata.rowGroup(index));
    const filled = groups.filter(({ rows }) => rows > 0);
    const columns = metadata.schema.columns
      .filter(({ name }) => others || named.has(name))
      .sort((first, second) => Number(named.has(second.name)) - Number(named.has(first.name)));
    for (const column of columns.slice(0, SAMPLED.columns)) {
      if (!('type' in column) || column.children.length > 0 || filled.length === 0) continue;
      const chunks = filled.map((group) => sampleChunk(group, column.leaf));
      this.#chunks.set(column.name, [...(this.#chunks.get(column.name) ?? []), ...chunks]);
    }
    // The last row group has what was left over, and says nothing of the others.
    const [last = 0, ...full] = groups.map(({ rows }) => rows).reverse();
    const usual = full.reduce((sum, rows) => sum + rows / full.length, 0);
    this.#seen.rows += last + usual * Math.max(metadata.rowGroupCount - 1, 0);
    this.#seen.bytes += file.size;
  }

  #describeConstant({ field: { type }, valueAt }: FileConstant): ColumnStatistics {
    const distinct = new Set(this.#candidates.map((index) => valueAt(index) ?? null));
    const magnitudes = [...distinct]
      .flatMap((value) => (value === null ? [] : (magnitudeOf(toOrdered(value, type), type) ?? [])))
      .sort((first, second) => first - second);
    return { distinct: distinct.size, range: magnitudes.length > 0 ? [magnitudes[0]!, magnitudes.at(-1)!] : undefined };
  }
}
