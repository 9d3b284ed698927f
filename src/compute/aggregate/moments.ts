import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundAggregate } from '../../plan/bound/plan.js';
import { both } from '../column/bitmap.js';
import { type Column, makeColumn, makeStruct } from '../column/column.js';
import { floatConstant } from '../column/operand.js';
import { compare } from '../elementwise/compare.js';
import type { EvalContext } from '../expression/eval-context.js';
import { Accumulator, type GroupIds, States } from './accumulator.js';

type Arrays = [counts: Address, means: Address, squares: Address];
type PairArrays = [
  counts: Address,
  products: Address,
  xMeans: Address,
  yMeans: Address,
  xSquares: Address,
  ySquares: Address,
];

/** States of so many floats each, as a struct. */
function exportMoments(arena: Arena, states: Address, floats: number, count: number): Column {
  const fields = Array.from({ length: floats }, (_, index) => {
    const values = arena.allocate(8 * count);
    arena.kernels.exportMoment(values, states + 8 * index, 8 * floats, count);
    return makeColumn(StorageType.F64, count, 0, values);
  });
  return makeStruct(count, 0, fields);
}

/** The count of each group's floats, their mean, and the sum of their squared distances from it, as a struct. */
export class Moments extends Accumulator {
  readonly #states = this.own(new States(this.account, 24));

  update(arena: Arena, { ids, length, count }: GroupIds, { values, validity }: Column): void {
    arena.kernels.addToMoments(this.#states.for(count), ids, values, validity, length);
  }

  export(arena: Arena, start: number, count: number): Column {
    return exportMoments(arena, this.#states.range(start, count), 3, count);
  }

  override merge(arena: Arena, { ids, length, count }: GroupIds, { children }: Column): void {
    const others = children.map(({ values }) => values) as Arrays;
    arena.kernels.mergeMoments(this.#states.for(count), ids, ...others, length);
  }
}

/** As `Moments`, for the pairs that `readPairs` gives. `kernels/assembly/aggregate/co-moments.ts` lays them out. */
export class CoMoments extends Accumulator {
  readonly #states = this.own(new States(this.account, 48));

  update(arena: Arena, { ids, length, count }: GroupIds, { validity, children: [xs, ys] }: Column): void {
    arena.kernels.addToCoMoments(this.#states.for(count), ids, xs!.values, ys!.values, validity, length);
  }

  export(arena: Arena, start: number, count: number): Column {
    return exportMoments(arena, this.#states.range(start, count), 6, count);
  }

  override merge(arena: Arena, { ids, length, count }: GroupIds, { children }: Column): void {
    const others = children.map(({ values }) => values) as PairArrays;
    arena.kernels.mergeCoMoments(this.#states.for(count), ids, ...others, length);
  }
}

/** The two operands of `corr` or `covariance`, as a struct that is null in the rows that take no part. */
export function readPairs(
  arena: Arena,
  evaluation: EvalContext,
  { input, by, where }: Omit<BoundAggregate, 'fn'>,
): Column {
  const wanted = where ? evaluation.test(where) : 0;
  const [xs, ys] = [evaluation.evaluate(input!, wanted), evaluation.evaluate(by!, wanted)];
  const { length } = xs;
  return makeStruct(length, both(arena, wanted, both(arena, xs.validity, ys.validity, length), length), [xs, ys]);
}

/**
 * The variance, from sums of squared distances, or with `root` the standard deviation. Sums of the products of two
 * columns' distances give their covariance. It takes two values to have any of those.
 */
export function sampleVariance(arena: Arena, counts: Column, squares: Column, root = false): Column {
  const { length } = counts;
  const values = arena.allocate(8 * length);
  arena.kernels.sampleVariances(values, root, counts.values, squares.values, length);
  return makeColumn(StorageType.F64, length, exceeds(arena, counts, 1), values);
}

/** The correlation, from sums of the products and of the squares of distances. It is null where a column is constant. */
export function correlation(
  arena: Arena,
  counts: Column,
  products: Column,
  xSquares: Column,
  ySquares: Column,
): Column {
  const { length } = counts;
  const values = arena.allocate(8 * length);
  arena.kernels.correlations(values, products.values, xSquares.values, ySquares.values, length);
  const varies = both(arena, exceeds(arena, xSquares, 0), exceeds(arena, ySquares, 0), length);
  return makeColumn(StorageType.F64, length, both(arena, exceeds(arena, counts, 1), varies, length), values);
}

/** The rows whose float is greater than `bound`, as NaN is. */
function exceeds(arena: Arena, floats: Column, bound: number): Address {
  return compare(arena, 'gt', floats, floatConstant(arena, bound), floats.length).values;
}
