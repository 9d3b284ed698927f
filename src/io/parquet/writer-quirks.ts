/** The known defects of a file's writer. */
export interface WriterQuirks {
  /** The bounds of byte strings are garbage. */
  readonly corruptByteBounds: boolean;
  /** Bounds were found by signed comparison, whatever the type. */
  readonly signedBounds: boolean;
  /** A chunk's size leaves out the header of its dictionary page. */
  readonly shortChunks: boolean;
  /** Version 2 pages say that they are not compressed when they are. */
  readonly alwaysCompressed: boolean;
  /** A page of DELTA_BYTE_ARRAY may start with a prefix from the page before, so none can be skipped. */
  readonly chainedPages: boolean;
}

export function quirksOf(createdBy: string): WriterQuirks {
  const [, writer = '', ...version] = /^(\S*)(?: version (\d+)\.(\d+)\.(\d+))?/.exec(createdBy)!;
  const rank = (parts: readonly (string | number | undefined)[]): number =>
    parts.reduce<number>((sum, part) => sum * 1000 + Number(part ?? 0), 0);
  const before = (name: string, ...fixed: number[]): boolean => writer === name && rank(version) < rank(fixed);
  return {
    corruptByteBounds: writer === '' || before('parquet-mr', 1, 8, 0),
    signedBounds: before('parquet-mr', 1, 10, 0) || before('parquet-cpp', 1, 3, 0),
    shortChunks: before('parquet-mr', 1, 2, 9),
    chainedPages: before('parquet-mr', 1, 8, 0),
    alwaysCompressed: writer === 'parquet-cpp',
  };
}
