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
  readonly #states = Array.from({ length: 3 }, () => this.own(new States(this.account, 8)));

  update(arena: Arena, { ids, length, count }: GroupIds, { values, validity }: Column): void {
    arena.kernels.addToMoments(...this.#arrays(count), ids, values, validity, length);
  }

  export(_: Arena, start: number, count: number): Column {
    const fields = this.#states.map((states) => makeColumn(StorageType.F64, count, 0, states.range(start, count)));
    return makeStruct(count, 0, fields);
  }

  override merge(arena: Arena, { ids, length, count }: GroupIds, { children }: Column): void {
    const others = children.map(({ values }) => values) as Arrays;
    arena.kernels.mergeMoments(...this.#arrays(count), ids, ...others, length);
  }

  #arrays(count: number): Arrays {
    return this.#states.map((states) => states.for(count)) as Arrays;
  }
}

/** The variance in exported moments, or with `root` the standard deviation. It takes two values to have one. */
export function sampleVariance(arena: Arena, { length, children: [counts, , squares] }: Column, root: boolean): Column {
  const values = arena.allocate(8 * length);
  arena.kernels.sampleVariances(values, root, counts!.values, squares!.values, length);
  const validity = compare(arena, 'gt', counts!, floatConstant(arena, 1), length).values;
  return makeColumn(StorageType.F64, length, validity, values);
}
