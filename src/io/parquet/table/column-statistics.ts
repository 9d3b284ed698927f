// What the metadata of a few chunks suggests of their column. Parquet seldom counts distinct values, so that guess
// comes from the range of integers and from the size of dictionaries.
import { type ColumnStatistics, magnitudeOf } from '../../../plan/statistics/source-description.js';
import { isExact, scaleOf } from '../../../types/data-type.js';
import { Physical } from '../format.js';
import type { RowGroup } from '../metadata/metadata.js';
import type { Leaf } from '../metadata/schema.js';
import { boundsOfChunk } from '../metadata/statistics.js';
import { storedWidth } from '../metadata/stored-values.js';

/** A byte string's length in a page, and its offset in a batch. */
const LENGTH_BYTES = 4;
/** About the size of a dictionary page's header. */
const HEADER_BYTES = 14;
/** A chunk in which each value comes this many times has probably seen all that there are. */
const REPEATS = 16;

/** One chunk's metadata. It holds nothing of the footer, which is only borrowed. */
export interface ChunkSample {
  readonly rows: number;
  /** Of byte strings. */
  readonly width: number | undefined;
  readonly range: readonly [number, number] | undefined;
  /** The distance between neighbouring values, if they are evenly spaced. */
  readonly step: number | undefined;
  /** The size of its dictionary. */
  readonly entries: number | undefined;
  /** Whether the writer has counted those entries. */
  readonly isCounted: boolean;
}

export function sampleChunk(group: RowGroup, leaf: Leaf): ChunkSample {
  const { rows } = group;
  const { type } = leaf;
  const details = group.details(leaf);
  const { min, max } = boundsOfChunk(group, leaf, type) ?? {};
  const [low, high] = [magnitudeOf(min, type), magnitudeOf(max, type)];
  // The size of a chunk with a dictionary says little of its values, so its bounds serve as examples.
  const example = min instanceof Uint8Array && max instanceof Uint8Array ? (min.length + max.length) / 2 : 0;
  const isText = leaf.physical === Physical.BYTE_ARRAY;
  const width = isText ? Math.max((details.int(6) ?? 0) / rows, example + LENGTH_BYTES) : undefined;
  const dictionaryStart = details.int(11) ?? 0;
  const dictionaryBytes = dictionaryStart > 0 ? (details.int(9) ?? 0) - dictionaryStart - HEADER_BYTES : 0;
  const entryBytes = width ?? storedWidth(leaf);
  const counted = details.struct(12)?.int(4);
  const entries = counted || (entryBytes && Math.ceil(dictionaryBytes / entryBytes));
  return {
    rows,
    width,
    range: low !== undefined && high !== undefined && low <= high ? [low, high] : undefined,
    step: isExact(type) || type.kind === 'date' ? 10 ** -scaleOf(type) : undefined,
    entries: entries > 0 ? entries : undefined,
    isCounted: Boolean(counted),
  };
}

/** With `spansTable`, the chunks come from its start, its end and between. Otherwise they may all be from its start. */
export function describeColumn(chunks: readonly ChunkSample[], spansTable: boolean): ColumnStatistics {
  const sum = (measure: (chunk: ChunkSample) => number): number => chunks.reduce((all, one) => all + measure(one), 0);
  const sampledRows = sum((chunk) => chunk.rows);
  const width = sum((chunk) => (chunk.width ?? 0) * chunk.rows) / sampledRows || undefined;

  const largest = chunks.reduce((first, second) => (second.rows > first.rows ? second : first));
  const isWholeTable = spansTable && chunks.length === 1;
  const hasSeenAll = (isWholeTable && largest.isCounted) || (largest.entries ?? 0) * REPEATS <= largest.rows;
  const listed = hasSeenAll ? largest.entries : undefined;
  if (!chunks.every(({ range }) => range)) return { width, distinct: listed };

  const [min, max] = [
    Math.min(...chunks.map(({ range }) => range![0])),
    Math.max(...chunks.map(({ range }) => range![1])),
  ];
  const spanned = largest.step ? Math.round((max - min) / largest.step) + 1 : Infinity;
  // In a clustered column each chunk has values of its own, so the chunks that were not seen have others again.
  const isClustered =
    chunks.length > 1 ? sum(({ range }) => range![1] - range![0]) / chunks.length < (max - min) / 2 : !listed;
  if (isClustered && !spansTable) return { width };
  const distinct = Math.min(spanned, (!isClustered && listed) || Infinity);
  return { width, range: [min, max], distinct, ...(isClustered && chunks.length > 1 && { clustered: true }) };
}
