import { Lane } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import { BINARY, type DataType, isNested } from '../../plan/types.js';
import { ColumnBuilder } from '../builder.js';
import { bitmapBytes, type Column, laneOf, makeColumn, widthOf, withValidity } from '../column.js';
import { compareWithZero } from '../expression/compare.js';
import { nullColumn } from '../expression/operand.js';
import { comparable } from '../sort-keys.js';
import { take, toLane } from '../take.js';
import { type Accumulator, type Groups, States } from './accumulator.js';

function seenBits(arena: Arena, seen: States, start: number, count: number): Address {
  const bits = arena.allocate(bitmapBytes(count));
  arena.kernels.bytesToBits(bits, seen.range(start, count), count);
  return bits;
}

/** The least or greatest fixed-width value of each group. */
export class Extreme implements Accumulator {
  readonly #lane: Lane;
  readonly #stateLane: Lane;
  readonly #greatest: boolean;
  readonly #states: States;
  readonly #seen: States;

  constructor(account: Account, lane: Lane, greatest: boolean) {
    this.#lane = lane;
    this.#stateLane = Math.max(lane, Lane.I32);
    this.#greatest = greatest;
    this.#states = new States(account, widthOf(this.#stateLane));
    this.#seen = new States(account, 1);
  }

  update(arena: Arena, { ids, length, count }: Groups, input: Column): void {
    const { lane, values, validity } = toLane(arena, input, this.#stateLane);
    const [states, seen] = [this.#states.for(count), this.#seen.for(count)];
    arena.kernels.keepExtremes(lane, this.#greatest, states, seen, ids, values, validity, length);
  }

  export(arena: Arena, start: number, count: number): Column {
    const validity = seenBits(arena, this.#seen, start, count);
    const states = makeColumn(this.#stateLane, count, validity, this.#states.range(start, count));
    return this.#lane === Lane.Bit ? compareWithZero(arena, 'neq', states, count) : states;
  }

  merge(arena: Arena, groups: Groups, states: Column): void {
    this.update(arena, groups, states);
  }

  free(): void {
    this.#states.free();
    this.#seen.free();
  }
}

/** Displaced strings may fill this much of a pool, beyond the size of the live ones, before it is rebuilt. */
const POOL_SLACK = MIB / 16;

/**
 * The least or greatest byte string or nested value of each group. Each new leader is appended to a pool, and its position
 * kept.
 */
export class BytesExtreme implements Accumulator {
  readonly #greatest: boolean;
  readonly #positions: States;
  readonly #seen: States;
  readonly #pool: ColumnBuilder;
  readonly #type: DataType;
  /** Nested values compete as byte strings, so each entry of the pool has its value here. */
  readonly #nested: ColumnBuilder | undefined;
  #liveBytes = 0;

  constructor(account: Account, type: DataType, greatest: boolean) {
    this.#type = type;
    this.#nested = isNested(type) ? new ColumnBuilder(account, laneOf(type)) : undefined;
    this.#greatest = greatest;
    this.#positions = new States(account, 4);
    this.#seen = new States(account, 1);
    this.#pool = new ColumnBuilder(account, Lane.Bytes);
  }

  update(arena: Arena, { ids, length, count }: Groups, input: Column): void {
    if (this.#pool.length === 0) this.#startPool(arena);
    const pool = this.#pool.column;
    const entries = withValidity(input.dictionary ?? comparable(arena, input, this.#type), 0);
    const rows = arena.allocate(4 * length);
    const added = arena.kernels.chooseExtremeBytes(
      this.#greatest,
      rows,
      this.#positions.for(count),
      this.#seen.for(count),
      pool.values,
      pool.offsets,
      pool.length,
      ids,
      entries.values,
      entries.offsets,
      input.dictionary ? input.values : 0,
      input.validity,
      length,
    );
    if (added > 0) {
      this.#pool.append(arena, take(arena, entries, { rows, count: added }));
      this.#nested?.append(arena, take(arena, input, { rows, count: added }));
    }
    if (this.#poolBytes > 2 * this.#liveBytes + POOL_SLACK) this.#compact(arena, count);
  }

  export(arena: Arena, start: number, count: number): Column {
    if (this.#pool.length === 0) this.#startPool(arena);
    const validity = seenBits(arena, this.#seen, start, count);
    const rows = this.#positions.range(start, count);
    if (this.#nested) return withValidity(take(arena, this.#nested.column, { rows, count }), validity);
    return makeColumn(Lane.Bytes, count, validity, rows, 0, this.#pool.column);
  }

  merge(arena: Arena, groups: Groups, states: Column): void {
    this.update(arena, groups, states);
  }

  free(): void {
    this.#positions.free();
    this.#seen.free();
    this.#pool.free();
    this.#nested?.free();
  }

  get #poolBytes(): number {
    return this.#pool.dataBytes + 4 * this.#pool.length;
  }

  /** A group that has no value yet points at the first entry, so that one is empty. */
  #startPool(arena: Arena): void {
    this.#pool.free();
    this.#pool.append(arena, withValidity(nullColumn(arena, BINARY, 1), 0));
    this.#nested?.free();
    this.#nested?.append(arena, nullColumn(arena, this.#type, 1));
  }

  #compact(arena: Arena, count: number): void {
    const positions = this.#positions.for(count);
    const live = take(arena, this.#pool.column, { rows: positions, count });
    const values = this.#nested && take(arena, this.#nested.column, { rows: positions, count });
    this.#startPool(arena);
    this.#pool.append(arena, live);
    if (values) this.#nested?.append(arena, values);
    arena.kernels.sequence(positions, 1, count);
    this.#liveBytes = this.#poolBytes;
  }
}
