import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { countBits } from '../column/bitmap.js';
import { type Column, makeColumn, makeStruct, widthOf } from '../column/column.js';
import { clearNulls } from '../column/nulls.js';
import { Accumulator, type GroupIds, States } from './accumulator.js';

/** Beyond this many groups, neighbouring rows seldom share one, and four sums for each would crowd the cache. */
const FEW_GROUPS = 256;

/** Half the range of an i64, which leaves room for the rounding of a bound. */
const SAFE_SUM = 2 ** 62;

/** Room for the kernels for few groups, if they apply. */
function fewGroupsScratch(arena: Arena, { ids, length, count }: GroupIds): Address {
  return ids !== 0 && count <= Math.min(FEW_GROUPS, length / 8) ? arena.filled(32 * count, 0) : 0;
}

/** Counts and sums as I32, if they all fit. */
function narrowIntegers(arena: Arena, states: Column): Column {
  const { storage, length } = states;
  if (storage !== StorageType.I64) return states;
  const values = arena.allocate(4 * length);
  return arena.kernels.narrowSums(values, states.values, length)
    ? makeColumn(StorageType.I32, length, 0, values)
    : states;
}

/** Counts each group's rows, or only the null ones, which is no work for a batch that has none. */
export class Counter extends Accumulator {
  readonly #states = this.own(new States(this.account, 8));
  readonly #of: 'rows' | 'nulls';

  constructor(account: Account, of: 'rows' | 'nulls') {
    super(account);
    this.#of = of;
  }

  update(arena: Arena, groups: GroupIds, input: Column): void {
    const { ids, length, count } = groups;
    const except: Address = this.#of === 'nulls' ? input.validity : 0;
    if (this.#of === 'nulls' && except === 0) return;
    const states = this.#states.for(count);
    const scratch = except === 0 ? fewGroupsScratch(arena, groups) : 0;
    if (scratch !== 0) arena.kernels.countFew(states, count, scratch, ids, length);
    else if (ids !== 0) arena.kernels.countRows(states, ids, except, length);
    else arena.heap.view(BigInt64Array, states, 1)[0]! += BigInt(length - (except && countBits(arena, except, length)));
  }

  export(_: Arena, start: number, count: number): Column {
    return makeColumn(StorageType.I64, count, 0, this.#states.range(start, count));
  }

  override narrow(arena: Arena, states: Column): Column {
    return narrowIntegers(arena, states);
  }

  override merge(arena: Arena, { ids, length, count }: GroupIds, { storage, values }: Column): void {
    if (this.#of === 'nulls' && arena.kernels.anyBits(values, (widthOf(storage) / 4) * length) === 0) return;
    arena.kernels.sumIntegers(storage, this.#states.for(count), ids, values, length);
  }
}

export class FloatSum extends Accumulator {
  readonly #states = this.own(new States(this.account, 8));

  update(arena: Arena, groups: GroupIds, input: Column): void {
    const { ids, length, count } = groups;
    const states = this.#states.for(count);
    const scratch = fewGroupsScratch(arena, groups);
    const { values } = clearNulls(arena, input);
    if (scratch !== 0) arena.kernels.sumFewFloats(states, count, scratch, ids, values, length);
    else arena.kernels.sumFloats(states, ids, values, length);
  }

  export(_: Arena, start: number, count: number): Column {
    return makeColumn(StorageType.F64, count, 0, this.#states.range(start, count));
  }
}

/** Sums integers of up to 64 bits in 128, so that only the final value has to fit its type. */
export class ExactSum extends Accumulator {
  readonly #sums = this.own(new States(this.account, 8));
  readonly #carries = this.own(new States(this.account, 8));
  /** No sum is further from zero than this. While it is small, nothing can overflow, and there are no carries. */
  #bound = 0;

  /** `excess` is where the sums of I128 values put what they have no room for. */
  update(arena: Arena, groups: GroupIds, input: Column, excess: Address = 0): void {
    const { kernels } = arena;
    const { storage, values } = clearNulls(arena, input);
    const { ids, length, count } = groups;
    const sums = this.#sums.for(count);
    const bits = storage === StorageType.I64 ? kernels.magnitudeBits(values, length) : 8 * widthOf(storage) - 1;
    this.#bound += length * 2 ** bits;
    if (this.#bound > SAFE_SUM) kernels.sumExact(storage, sums, this.#carries.for(count), excess, ids, values, length);
    else {
      const scratch = fewGroupsScratch(arena, groups);
      if (scratch !== 0) kernels.sumFewIntegers(storage, sums, count, scratch, ids, values, length);
      else kernels.sumIntegers(storage, sums, ids, values, length);
    }
  }

  export(arena: Arena, start: number, count: number): Column {
    const sums = this.#sums.range(start, count);
    const carries = this.#bound > SAFE_SUM ? this.#carries.range(start, count) : 0;
    if (carries === 0 || arena.kernels.anyBits(carries, 2 * count) === 0)
      return makeColumn(StorageType.I64, count, 0, sums);
    const values = arena.allocate(16 * count);
    arena.kernels.readSums(values, sums, carries, count);
    return makeColumn(StorageType.I128, count, 0, values);
  }

  override narrow(arena: Arena, states: Column): Column {
    return narrowIntegers(arena, states);
  }

  override free(): void {
    super.free();
    this.#bound = 0;
  }
}

/** What a `WideSum` counts its excess in. */
export const EXCESS_UNIT = 1n << 126n;

/**
 * Sums decimals so wide that a running total may pass 128 bits, although the last one fits. Its state is a struct of a
 * sum and an excess, so the order of the rows cannot decide whether it overflows.
 */
export class WideSum extends Accumulator {
  readonly #sums = this.own(new ExactSum(this.account));
  readonly #excess = this.own(new States(this.account, 8));

  update(arena: Arena, groups: GroupIds, input: Column): void {
    this.#sums.update(arena, groups, input, this.#excess.for(groups.count));
  }

  export(arena: Arena, start: number, count: number): Column {
    const excess = makeColumn(StorageType.I64, count, 0, this.#excess.range(start, count));
    return makeStruct(count, 0, [this.#sums.export(arena, start, count), excess]);
  }

  override merge(arena: Arena, groups: GroupIds, { children: [sums, excess] }: Column): void {
    this.update(arena, groups, sums!);
    arena.kernels.sumIntegers(
      StorageType.I64,
      this.#excess.for(groups.count),
      groups.ids,
      excess!.values,
      groups.length,
    );
  }
}
