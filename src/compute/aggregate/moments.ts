import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type Column, makeColumn, makeStruct } from '../column/column.js';
import { floatConstant } from '../column/operand.js';
import { compare } from '../elementwise/compare.js';
import { Accumulator, type GroupIds, States } from './accumulator.js';

type Arrays = [counts: Address, means: Address, squares: Address];

/** The count of each group's floats, their mean, and the sum of their squared distances from it, as a struct. */
export class Moments extends Accumulator {
  readonly #states = this.own(new States(this.account, 24));

  update(arena: Arena, { ids, length, count }: GroupIds, { values, validity }: Column): void {
    arena.kernels.addToMoments(this.#states.for(count), ids, values, validity, length);
  }

  export(arena: Arena, start: number, count: number): Column {
    const arrays: Arrays = [arena.allocate(8 * count), arena.allocate(8 * count), arena.allocate(8 * count)];
    arena.kernels.exportMoments(...arrays, this.#states.range(start, count), count);
    const fields = arrays.map((values) => makeColumn(StorageType.F64, count, 0, values));
    return makeStruct(count, 0, fields);
  }

  override merge(arena: Arena, { ids, length, count }: GroupIds, { children }: Column): void {
    const others = children.map(({ values }) => values) as Arrays;
    arena.kernels.mergeMoments(this.#states.for(count), ids, ...others, length);
  }
}

/** The variance in exported moments, or with `root` the standard deviation. It takes two values to have one. */
export function sampleVariance(arena: Arena, { length, children: [counts, , squares] }: Column, root: boolean): Column {
  const values = arena.allocate(8 * length);
  arena.kernels.sampleVariances(values, root, counts!.values, squares!.values, length);
  const validity = compare(arena, 'gt', counts!, floatConstant(arena, 1), length).values;
  return makeColumn(StorageType.F64, length, validity, values);
}
