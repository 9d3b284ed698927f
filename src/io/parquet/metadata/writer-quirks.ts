import { Physical } from '../format.js';
import type { LeafType } from './leaf-type.js';

/** What some statistics describe. A chunk is encoded if it uses a dictionary. */
export type StatisticsScope = 'chunk' | 'encoded chunk' | 'page';

/** The known defects of a file's writer. */
export interface WriterQuirks {
  /** Bounds were found by signed comparison, whatever the type. */
  readonly signedBounds: boolean;
  /** A chunk's size leaves out the header of its dictionary page. */
  readonly shortChunks: boolean;
  /** Version 2 pages say that they are not compressed when they are. */
  readonly alwaysCompressed: boolean;
  /** A page of DELTA_BYTE_ARRAY may start with a prefix from the page before, so none can be skipped. */
  readonly chainedPages: boolean;
  /** Whether the bounds of a leaf's chunks, or of its pages, may leave out some values. */
  wrongBounds(leaf: LeafType, of: StatisticsScope): boolean;
  wrongNullCounts(leaf: LeafType): boolean;
}

const isBytes = ({ physical }: LeafType): boolean => physical >= Physical.BYTE_ARRAY;
const isUnsigned = ({ type }: LeafType): boolean => type.kind === 'int' && !type.signed;

/** Whether the order of the leaf's values is that of signed numbers, which is how old writers compared everything. */
export function isSigned(leaf: LeafType): boolean {
  return !isBytes(leaf) && !isUnsigned(leaf);
}

/** A table's files nearly always have one writer. */
let latest: { readonly createdBy: string; readonly quirks: WriterQuirks } | undefined;

export function quirksOf(createdBy: string): WriterQuirks {
  if (latest?.createdBy !== createdBy) latest = { createdBy, quirks: findQuirks(createdBy) };
  return latest.quirks;
}

function findQuirks(createdBy: string): WriterQuirks {
  const [, writer = '', ...version] = /^(\S*)(?: version (\d+)\.(\d+)\.(\d+))?/.exec(createdBy)!;
  const rank = (parts: readonly (string | number | undefined)[]): number =>
    parts.reduce<number>((sum, part) => sum * 1000 + Number(part ?? 0), 0);
  const before = (name: string, ...fixed: number[]): boolean => writer === name && rank(version) < rank(fixed);
  // Up to version 3, Arrow's C++ library and pyarrow called themselves parquet-cpp 1.5.1.
  const beforeArrow = (major: number): boolean => writer === 'parquet-cpp' || before('parquet-cpp-arrow', major, 0, 0);
  // Polars gives no version, so what any release got wrong counts. Early ones went by the name of their library.
  const isPolars = writer === 'Polars' || writer === 'Arrow2';

  /** Of a dictionary array, nulls went uncounted (ARROW-12513), and later all chunks but the first (GH-15042). */
  const missesDictionaryRows = (leaf: LeafType): boolean =>
    beforeArrow(11) && leaf.physical === Physical.BYTE_ARRAY && !leaf.fromPlainArray;

  function wrongBounds(leaf: LeafType, of: StatisticsScope): boolean {
    const { kind } = leaf.type;
    // In merging the bounds of pages, Polars has got signs wrong, taken a string to equal its prefix, and been misled
    // by NaN. Within a struct, it also compares a page's unsigned values as signed.
    if (isPolars) return of === 'page' ? isUnsigned(leaf) : !isSigned(leaf) || kind === 'float';
    // Its only dictionaries are those of pandas' categoricals, which it compares by the order of their categories.
    if (writer === 'fastparquet-python') return of === 'encoded chunk';
    // A leading NaN became a page's bounds, and hid its other values from the chunk's (PARQUET-1225, PARQUET-1246).
    if (kind === 'float' && (before('parquet-mr', 1, 10, 0) || before('parquet-cpp', 1, 4, 0))) return true;
    if (!isBytes(leaf)) return false;
    // The bounds were views of buffers that were used again (PARQUET-251).
    if (writer === '' || before('parquet-mr', 1, 8, 0)) return true;
    // Decimals were compared byte by byte (PARQUET-1655), as parquet-rs still does with those of any length.
    if (kind === 'decimal') return beforeArrow(4) || (writer === 'parquet-rs' && leaf.physical === Physical.BYTE_ARRAY);
    return missesDictionaryRows(leaf);
  }

  return {
    signedBounds: before('parquet-mr', 1, 10, 0) || before('parquet-cpp', 1, 3, 0),
    shortChunks: before('parquet-mr', 1, 2, 9),
    chainedPages: before('parquet-mr', 1, 8, 0),
    alwaysCompressed: writer === 'parquet-cpp',
    wrongBounds,
    // Polars has counted the nulls in a dictionary instead of those in the rows.
    wrongNullCounts: (leaf) => (isPolars ? !leaf.fromPlainArray : missesDictionaryRows(leaf)),
  };
}
