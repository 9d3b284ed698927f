import { SpillwayError } from '../../errors.js';
import { Lane } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { countBits } from '../bitmap.js';
import { type Column, makeColumn } from '../column.js';
import { type Accumulator, type Groups, States } from './accumulator.js';

/** Beyond this many groups, neighbouring rows seldom share one. */
const FEW_GROUPS = 64;

/** Room for the kernels for few groups, if they apply. */
function fewGroupsScratch(arena: Arena, { ids, count }: Groups, validity: Address): Address {
  return ids !== 0 && validity === 0 && count <= FEW_GROUPS ? arena.filled(32 * count, 0) : 0;
}

/** Counts each group's rows, or only the null ones, which is no work for a batch that has none. */
export class Counter implements Accumulator {
  readonly #states: States;
  readonly #of: 'rows' | 'nulls';

  constructor(account: Account, of: 'rows' | 'nulls') {
    this.#states = new States(account, 8);
    this.#of = of;
  }

  update(arena: Arena, groups: Groups, input: Column): void {
    const { ids, length, count } = groups;
    const except: Address = this.#of === 'nulls' ? input.validity : 0;
    if (this.#of === 'nulls' && except === 0) return;
    const states = this.#states.for(count);
    const scratch = fewGroupsScratch(arena, groups, except);
    if (scratch !== 0) arena.kernels.countFew(states, count, scratch, ids, length);
    else if (ids !== 0) arena.kernels.countRows(states, ids, except, length);
    else arena.heap.view(BigInt64Array, states, 1)[0]! += BigInt(length - (except && countBits(arena, except, length)));
  }

  export(_: Arena, start: number, count: number): Column {
    return makeColumn(Lane.I64, count, 0, this.#states.range(start, count));
  }

  merge(arena: Arena, { ids, length, count }: Groups, states: Column): void {
    arena.kernels.sumCounts(this.#states.for(count), ids, states.values, length);
  }

  free(): void {
    this.#states.free();
  }
}

export class FloatSum implements Accumulator {
  readonly #states: States;

  constructor(account: Account) {
    this.#states = new States(account, 8);
  }

  update(arena: Arena, groups: Groups, { values, validity }: Column): void {
    const { ids, length, count } = groups;
    const scratch = fewGroupsScratch(arena, groups, validity);
    if (scratch !== 0) arena.kernels.sumFewFloats(this.#states.for(count), count, scratch, ids, values, length);
    else arena.kernels.sumFloats(this.#states.for(count), ids, values, validity, length);
  }

  export(_: Arena, start: number, count: number): Column {
    return makeColumn(Lane.F64, count, 0, this.#states.range(start, count));
  }

  merge(arena: Arena, groups: Groups, states: Column): void {
    this.update(arena, groups, states);
  }

  free(): void {
    this.#states.free();
  }
}

/** Sums integers in 128 bits, so that only the final value has to fit its type. */
export class ExactSum implements Accumulator {
  readonly #states: States;
  readonly #label: string;

  constructor(account: Account, label: string) {
    this.#states = new States(account, 16);
    this.#label = label;
  }

  update(arena: Arena, groups: Groups, { lane, values, validity }: Column): void {
    const { ids, length, count } = groups;
    const scratch = lane === Lane.I64 ? fewGroupsScratch(arena, groups, validity) : 0;
    if (scratch !== 0 && arena.kernels.sumFewExact(this.#states.for(count), count, scratch, ids, values, length))
      return;
    if (arena.kernels.sumExact(lane, this.#states.for(count), ids, values, validity, length)) return;
    throw new SpillwayError('OVERFLOW', `The sum of ${this.#label} passes 38 digits. Cast it to float64 first.`);
  }

  export(arena: Arena, start: number, count: number): Column {
    const values = arena.allocate(16 * count);
    arena.kernels.readSums(values, this.#states.range(start, count), count);
    return makeColumn(Lane.I128, count, 0, values);
  }

  merge(arena: Arena, groups: Groups, states: Column): void {
    this.update(arena, groups, states);
  }

  free(): void {
    this.#states.free();
  }
}
