import type { BoundAggregate, BoundExpression, BoundSortKey } from './plan.js';

export const RANKINGS = ['rowNumber', 'rank', 'denseRank', 'percentRank', 'cumeDist', 'ntile'] as const;
export type RankingFunction = (typeof RANKINGS)[number];

/** The functions that give the value in another row, and mean nothing outside a window. */
export type NavigationFunction = 'lag' | 'lead' | 'nth';

/** How far a frame's bound is from the current row, along the window's order: what precedes it is negative. */
export interface FrameOffset {
  /** A number of rows, or for a `range` a `Scalar` of the ordering key's type, though perhaps outside its range. */
  readonly amount: string;
  /** Calendar months, which are added first. */
  readonly months?: number;
}

/** The rows that a function sees, both bounds included. Null is the partition's edge. */
export interface WindowFrame {
  readonly unit: 'rows' | 'range';
  readonly start: FrameOffset | null;
  readonly end: FrameOffset | null;
}

/** A function and the window that it is over. To ignore nulls is to have a `where` that skips them. */
export interface BoundWindow extends Omit<BoundAggregate, 'fn'> {
  readonly fn: Exclude<BoundAggregate['fn'], 'approxQuantile'> | RankingFunction | NavigationFunction;
  /** The argument of `ntile`, `lag`, `lead` or `nth`. */
  readonly n?: number;
  readonly partitionBy: readonly BoundExpression[];
  readonly orderBy: readonly BoundSortKey[];
  /** Rankings take no notice of it. For `lag` and `lead` it holds the rows that they may look at. */
  readonly frame: WindowFrame;
}

/** The rows with the first `count` keys of each partition, and their ties. With `distinct`, equal keys count once. */
export interface TopRows {
  readonly partitionBy: readonly BoundExpression[];
  readonly orderBy: readonly BoundSortKey[];
  readonly count: number;
  readonly distinct: boolean;
}
