// Guesses at a table's size and values, for planning joins and groupings, from what was read to find its schema.
import { toOrdered } from '../../plan/statistics/pruning.js';
import { type ColumnStatistics, magnitudeOf, type SourceStatistics } from '../../plan/statistics/source-description.js';
import type { Schema } from '../../types/data-type.js';
import type { TableReader } from './format.js';
import type { FileConstant } from './path-columns.js';

/** Some of a table's rows. A sample of a stream has all of them. */
export interface SizeSample {
  readonly rows: number;
  /** The stored bytes that these rows take. */
  readonly bytes: number;
  describe(schema: Schema): Iterable<readonly [name: string, column: ColumnStatistics]>;
}

/** A string's offset in a batch. */
const OFFSET_BYTES = 4;

/** A sample that counts rows and the bytes of their strings. */
export class RowSample implements SizeSample {
  rows = 0;
  bytes = 0;
  readonly #textBytes = new Map<string, number>();

  addText(column: string, bytes: number): void {
    this.#textBytes.set(column, (this.#textBytes.get(column) ?? 0) + bytes);
  }

  *describe(schema: Schema): Generator<[string, ColumnStatistics]> {
    for (const { name, type } of schema) {
      const width = this.#textBytes.get(name)! / this.rows + OFFSET_BYTES;
      if (Number.isFinite(width) && (type.kind === 'string' || type.kind === 'binary')) yield [name, { width }];
    }
  }
}

/** The files are taken to have as many rows to the byte as the sample has. */
export async function estimateTable({ table, schema, sample }: TableReader): Promise<SourceStatistics | undefined> {
  const { candidates, listing } = table;
  const bytes = await table.sizeOf(candidates);
  if (listing.stream ? !sample : bytes > 0 && !sample?.bytes) return undefined;
  const rows = listing.stream ? sample!.rows : bytes && (sample!.rows * bytes) / sample!.bytes;
  const columns = new Map<string, ColumnStatistics>();
  for (const [name, column] of sample?.describe(schema) ?? [])
    columns.set(name, column.distinct! > rows ? { ...column, distinct: undefined } : column);
  for (const [name, constant] of listing.paths.constants) {
    const isFileName = name === table.options.fileColumn;
    columns.set(name, isFileName ? { distinct: candidates.length } : describeConstant(constant, candidates));
  }
  return { rows, columns };
}

function describeConstant({ field: { type }, valueAt }: FileConstant, files: readonly number[]): ColumnStatistics {
  const distinct = new Set(files.map((file) => valueAt(file) ?? null));
  const magnitudes = [...distinct]
    .flatMap((value) => (value === null ? [] : (magnitudeOf(toOrdered(value, type), type) ?? [])))
    .sort((first, second) => first - second);
  return { distinct: distinct.size, range: magnitudes.length > 0 ? [magnitudes[0]!, magnitudes.at(-1)!] : undefined };
}
