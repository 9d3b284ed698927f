import { WindowFunction } from './expression.js';
import { checkPositive } from './window-options.js';

/**
 * Each row's place in its partition, from 1. Rows that tie are numbered in the order of the input.
 *
 * @example
 * sales.derive({ place: rowNumber().over({ partitionBy: 'region', orderBy: desc('price') }) });
 */
export function rowNumber(): WindowFunction<number> {
  return new WindowFunction({ fn: 'rowNumber', args: [] });
}

/** One more than the number of rows that come before this one and do not tie with it: 1, 1, 3. */
export function rank(): WindowFunction<number> {
  return new WindowFunction({ fn: 'rank', args: [] });
}

/** As `rank`, without gaps after ties: 1, 1, 2. */
export function denseRank(): WindowFunction<number> {
  return new WindowFunction({ fn: 'denseRank', args: [] });
}

/** `(rank - 1) / (rows - 1)`, or 0 in a partition of one row. */
export function percentRank(): WindowFunction<number> {
  return new WindowFunction({ fn: 'percentRank', args: [] });
}

/** The part of the partition's rows that come before this one or tie with it. */
export function cumeDist(): WindowFunction<number> {
  return new WindowFunction({ fn: 'cumeDist', args: [] });
}

/** Which of so many buckets a row is in, from 1. Their sizes differ by at most one, and the larger come first. */
export function ntile(buckets: number): WindowFunction<number> {
  return new WindowFunction({ fn: 'ntile', args: [], n: checkPositive('ntile', 'a number of buckets', buckets) });
}
