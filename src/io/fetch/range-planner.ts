import type { ByteRange } from '../store/store.js';

/** What a request costs, in bytes. */
export interface RangeOptions {
  /** The longest run of unwanted bytes that is cheaper to read than to skip with another request. */
  readonly mergeGap: number;
  /** The most bytes that one request asks for. At least 1. */
  readonly targetSize: number;
}

/** Bytes that go into one contiguous buffer. */
export interface PlannedRange extends ByteRange {
  /** The requests that fill the buffer, in order and without gaps. They can run in parallel. */
  readonly parts: ByteRange[];
}

/**
 * Turns the ranges that a reader wants, in any order and overlapping or not, into few requests of even size.
 * The result ascends, and each wanted range lies inside one of its ranges, except an empty one, which needs no bytes.
 */
export function planRanges(wanted: readonly ByteRange[], { mergeGap, targetSize }: RangeOptions): PlannedRange[] {
  return merge(wanted, mergeGap).map((run) => ({ ...run, parts: split(run, targetSize) }));
}

function merge(wanted: readonly ByteRange[], mergeGap: number): ByteRange[] {
  const ascending = wanted.filter(({ start, end }) => end > start).sort((left, right) => left.start - right.start);
  const runs: { start: number; end: number }[] = [];
  for (const { start, end } of ascending) {
    const last = runs.at(-1);
    if (last && start - last.end <= mergeGap) last.end = Math.max(last.end, end);
    else runs.push({ start, end });
  }
  return runs;
}

/** Near-equal parts finish together, where full parts and a short remainder would wait on the full ones. */
function split({ start, end }: ByteRange, targetSize: number): ByteRange[] {
  const length = end - start;
  const count = Math.max(1, Math.ceil(length / targetSize));
  const boundary = (index: number) => start + index * Math.floor(length / count) + Math.min(index, length % count);
  return Array.from({ length: count }, (_, index) => ({ start: boundary(index), end: boundary(index + 1) }));
}
