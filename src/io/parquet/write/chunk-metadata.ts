// What the footer and the page index say of a column chunk.

import { Wire } from '../../../kernels/codes.js';
import { Encoding, PageType } from '../format.js';
import type { EncodedChunk } from './chunk-writer.js';
import type { DataPage } from './page-encoder.js';
import { type Bounds, mergeStatistics } from './statistics.js';
import { ThriftWriter } from './thrift-writer.js';

enum BoundaryOrder {
  UNORDERED,
  ASCENDING,
  DESCENDING,
}

/** Where a chunk's first page and its bloom filter are in the file. */
export interface ChunkOffsets {
  readonly start: number;
  readonly bloomFilter: number | undefined;
}

const total = <Key extends string>(pages: readonly Record<Key, number>[], key: Key): number =>
  pages.reduce((sum, page) => sum + page[key], 0);

const isAllNull = ({ nulls, entries }: DataPage): boolean => nulls === entries;

export function chunkSizes({ dictionaryPage, pages }: EncodedChunk): { stored: number; uncompressed: number } {
  const all = dictionaryPage ? [dictionaryPage, ...pages] : pages;
  return { stored: total(all, 'length'), uncompressed: total(all, 'uncompressedLength') };
}

function writeStatistics(writer: ThriftWriter, { format, pages }: EncodedChunk): void {
  const { nulls, nans, bounds } = mergeStatistics(pages);
  writer.i64(3, nulls);
  if (bounds)
    writer.binary(5, bounds.max.bytes).binary(6, bounds.min.bytes).bool(7, bounds.max.exact).bool(8, bounds.min.exact);
  if (format.leaf.type.kind === 'float') writer.i64(9, nans);
}

/** How many pages there are of each kind, from which a reader can tell whether the dictionary has every value. */
function pageCounts({ dictionaryPage, pages }: EncodedChunk): { type: PageType; encoding: Encoding; count: number }[] {
  const encodedAs = (encoding: Encoding): number => pages.filter((page) => page.encoding === encoding).length;
  return [
    { type: PageType.DICTIONARY_PAGE, encoding: Encoding.PLAIN, count: dictionaryPage ? 1 : 0 },
    { type: PageType.DATA_PAGE, encoding: Encoding.RLE_DICTIONARY, count: encodedAs(Encoding.RLE_DICTIONARY) },
    { type: PageType.DATA_PAGE, encoding: Encoding.PLAIN, count: encodedAs(Encoding.PLAIN) },
  ].filter(({ count }) => count > 0);
}

/** The ColumnMetaData struct. */
export function describeChunk(chunk: EncodedChunk, { start, bloomFilter }: ChunkOffsets): Uint8Array {
  const { format, pages, dictionaryPage } = chunk;
  const { stored, uncompressed } = chunkSizes(chunk);
  const counts = pageCounts(chunk);
  const writer = new ThriftWriter();
  return writer
    .i32(1, format.leaf.physical)
    .integers(2, Wire.I32, [Encoding.RLE, ...new Set(counts.map(({ encoding }) => encoding))])
    .texts(3, format.leaf.path)
    .i32(4, format.codec)
    .i64(5, total(pages, 'entries'))
    .i64(6, uncompressed)
    .i64(7, stored)
    .i64(9, start + (dictionaryPage?.length ?? 0))
    .i64(11, dictionaryPage && start)
    .struct(12, () => writeStatistics(writer, chunk))
    .structs(13, counts, ({ type, encoding, count }) => writer.i32(1, type).i32(2, encoding).i32(3, count))
    .i64(14, bloomFilter)
    .i32(15, chunk.bloomFilter?.length)
    .finish();
}

function boundaryOrder(bounds: readonly Bounds[]): BoundaryOrder {
  const ascends = (all: readonly Bounds[]): boolean =>
    all.slice(1).every(({ min, max }, before) => all[before]!.min.key <= min.key && all[before]!.max.key <= max.key);
  if (ascends(bounds)) return BoundaryOrder.ASCENDING;
  return ascends(bounds.toReversed()) ? BoundaryOrder.DESCENDING : BoundaryOrder.UNORDERED;
}

/** The ColumnIndex struct, or no bytes if a page has values but no bounds, which the index has no way to say. */
export function columnIndex({ format, pages }: EncodedChunk): Uint8Array {
  if (pages.some((page) => !page.bounds && !isAllNull(page))) return new Uint8Array();
  const counts = (key: 'nulls' | 'nans'): number[] => pages.map((page) => page[key]);
  const boundsAt = (side: keyof Bounds): string[] => pages.map(({ bounds }) => bounds?.[side].bytes ?? '');
  const writer = new ThriftWriter()
    .bools(1, pages.map(isAllNull))
    .binaries(2, boundsAt('min'))
    .binaries(3, boundsAt('max'))
    .i32(4, boundaryOrder(pages.flatMap(({ bounds }) => bounds ?? [])))
    .integers(5, Wire.I64, counts('nulls'));
  if (format.leaf.type.kind === 'float') writer.integers(8, Wire.I64, counts('nans'));
  return writer.finish();
}

/** The OffsetIndex struct. */
export function offsetIndex({ dictionaryPage, pages }: EncodedChunk, { start }: ChunkOffsets): Uint8Array {
  let [offset, firstRow] = [start + (dictionaryPage?.length ?? 0), 0];
  const writer = new ThriftWriter();
  writer.structs(1, pages, ({ length, rows }) => {
    writer.i64(1, offset).i32(2, length).i64(3, firstRow);
    offset += length;
    firstRow += rows;
  });
  return writer.finish();
}
