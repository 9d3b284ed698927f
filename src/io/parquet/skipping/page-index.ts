// The two halves of a chunk's page index: where its pages are, and what is in them. Some writers get them wrong, so
// each is checked against itself and against the footer, and ignored at the first doubt.
import { type ColumnBounds, compareOrdered } from '../../../plan/statistics/pruning.js';
import type { DataType } from '../../../types/data-type.js';
import type { ByteRange } from '../../store/store.js';
import { ModuleType } from '../encryption/modules.js';
import type { ColumnChunk, PageLocations, RowGroup } from '../metadata/metadata.js';
import type { Leaf } from '../metadata/schema.js';
import { boundsOfChunk, boundsOfStatistics, hasOrder } from '../metadata/statistics.js';
import { optionalModule, optionalRange, optionalStruct } from './optional.js';
import type { Zones } from './row-groups.js';

/** About what each page takes in an offset index. */
const LOCATION_BYTES = 14;

export function offsetIndexRange(group: RowGroup, leaf: Leaf): ByteRange | undefined {
  const column = group.column(leaf);
  return group.file.quirks.chainedPages ? undefined : optionalRange(group.file, column.int(4), column.int(5));
}

/** About how many pages the offset index would locate, going by its length. */
export function guessPageCount(group: RowGroup, leaf: Leaf): number {
  const range = offsetIndexRange(group, leaf);
  return range ? Math.ceil((range.end - range.start) / LOCATION_BYTES) : 1;
}

/** A column index is of no use without the offset index, which has the rows of its pages. */
export function columnIndexRange(group: RowGroup, leaf: Leaf): ByteRange | undefined {
  const column = group.column(leaf);
  return offsetIndexRange(group, leaf) && optionalRange(group.file, column.int(6), column.int(7));
}

/** The pages of a chunk, if they fill it from its dictionary to its end, and each has rows. */
export function readOffsetIndex(
  bytes: Buffer | undefined,
  group: RowGroup,
  leaf: Leaf,
  chunk: ColumnChunk,
): PageLocations | undefined {
  const locations =
    optionalStruct(optionalModule(bytes, group.cipher(leaf), ModuleType.OFFSET_INDEX))?.struct.structs(1) ?? [];
  const field = (id: number): number[] => locations.map((location) => location.int(id) ?? Number.NaN);
  const [starts, sizes, firstRows] = [field(1), field(2), field(3)];
  // Some writers give the dictionary's offset as that of the first data page.
  const data = group.details(leaf).int(9)!;
  const startsRight = firstRows[0] === 0 && (data > chunk.start ? starts[0] === data : starts[0]! >= data);
  const follows = (start: number, page: number): boolean =>
    sizes[page]! > 0 &&
    start + sizes[page]! === (starts[page + 1] ?? chunk.end) &&
    firstRows[page]! < (firstRows[page + 1] ?? group.rows);
  return startsRight && starts.every(follows) ? { starts, firstRows } : undefined;
}

/** The bounds of each page of a leaf that does not repeat, in the table's type. They are views of `bytes`. */
export function readColumnIndex(
  bytes: Buffer | undefined,
  group: RowGroup,
  leaf: Leaf,
  type: DataType,
  { firstRows }: PageLocations,
): Zones | undefined {
  const index = optionalStruct(optionalModule(bytes, group.cipher(leaf), ModuleType.COLUMN_INDEX))?.struct;
  if (!index) return undefined;
  const [nullPages, mins, maxes] = [index.bools(1), index.byteStrings(2), index.byteStrings(3)];
  const [nullCounts, nanCounts] = [index.ints(5), index.ints(8)];
  const lists = [nullPages, mins, maxes, ...[nullCounts, nanCounts].filter(({ length }) => length > 0)];
  if (lists.some(({ length }) => length !== firstRows.length)) return undefined;
  const whole = boundsOfChunk(group, leaf, type);
  const boundsOf: ColumnBounds[] = [];
  for (const [page, allNull] of nullPages.entries()) {
    const rows = (firstRows[page + 1] ?? group.rows) - firstRows[page]!;
    const [nullCount = allNull ? rows : undefined, nanCount] = [nullCounts[page], nanCounts[page]];
    const [min, max] = !allNull && hasOrder(group.file, leaf) ? [mins[page], maxes[page]] : [];
    const bounds = boundsOfStatistics(group.file, leaf, type, { of: 'page', min, max, nullCount, nanCount, rows });
    const isSound =
      bounds &&
      isCount(nullCount, leaf.maxDefinition > 0 ? rows : 0) &&
      isCount(nanCount, rows) &&
      allNull === (nullCount === rows) &&
      mayOverlap(bounds, whole);
    if (!isSound) return undefined;
    boundsOf.push(bounds);
  }
  return { firstRows, boundsOf };
}

function isCount(count: number | undefined, most: number): boolean {
  return count === undefined || (count >= 0 && count <= most);
}

function mayOverlap(left: ColumnBounds, right: ColumnBounds | undefined): boolean {
  const isBelow = (low?: ColumnBounds, high?: ColumnBounds): boolean =>
    low?.max !== undefined && high?.min !== undefined && compareOrdered(low.max, high.min) < 0;
  return !isBelow(left, right) && !isBelow(right, left);
}
