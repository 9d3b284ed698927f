import { Histograms } from '../../kernels/aggregate-codes.js';
import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { type DataType, INT64 } from '../../types/data-type.js';
import { either, selectRange } from '../column/bitmap.js';
import {
  type Column,
  holdColumn,
  makeColumn,
  makeList,
  makeStruct,
  offsetSpan,
  withValidity,
} from '../column/column.js';
import { slice } from '../column/take.js';
import { Accumulator, type GroupIds } from './accumulator.js';
import { Collector } from './collector.js';
import { interpolate } from './quantiles.js';
import { decodeValues, QuantileValues } from './selection.js';
import { hasItems } from './sorted-groups.js';

/** With fewer words than this for each group, most groups are small, and making histograms would free little. */
const LEAST_WORDS_PER_GROUP = 256;

const integers = (values: Address, length: number): Column => makeColumn(StorageType.I64, length, 0, values);

/**
 * The sketch of `approxQuantile`, which `kernels/assembly/aggregate/histogram.ts` lays out. Values and buckets are only
 * collected, and each time that they have doubled, those of each large group are replaced by one histogram.
 *
 * A state is a struct of two lists of I64, the values and the buckets, of which at least one is empty.
 */
export class Histogram extends Accumulator {
  readonly #values = this.own(new QuantileValues(this.account));
  readonly #buckets = this.own(new Collector(this.account, INT64));
  readonly #exported = this.own(new Arena(this.account));
  #states: Column | undefined;
  /** The I64 that are held, and how many of them were left when histograms were last made. */
  #words = { held: 0, left: 0 };

  update(arena: Arena, groups: GroupIds, input: Column): void {
    this.#values.update(arena, groups, input);
    this.#buckets.update(arena, { ...groups, ids: 0, length: 0 }, integers(0, 0));
    this.#words.held += input.length;
    this.#compact(arena, groups.count);
  }

  override merge(arena: Arena, groups: GroupIds, states: Column): void {
    this.#collect(arena, groups, states);
    this.#compact(arena, groups.count);
  }

  export(arena: Arena, start: number, count: number): Column {
    this.#states ??= this.#takeStates(this.#exported);
    return slice(arena, this.#states, start, count);
  }

  override free(): void {
    super.free();
    this.#states = undefined;
    this.#words = { held: 0, left: 0 };
  }

  #collect(arena: Arena, groups: GroupIds, { children: [values, buckets] }: Column): void {
    this.#values.merge(arena, groups, values!);
    this.#buckets.merge(arena, groups, buckets!);
    this.#words.held += offsetSpan(arena.heap, values!) + offsetSpan(arena.heap, buckets!);
  }

  #compact({ account }: Arena, count: number): void {
    const words = this.#words;
    if (words.held <= 2 * Math.max(words.left, Histograms.MostValues, LEAST_WORDS_PER_GROUP * count)) return;
    using arena = new Arena(account);
    const states = this.#takeStates(arena);
    words.held = 0;
    this.#collect(arena, { ids: selectRange(arena, 0, count).rows, length: count, count }, states);
    words.left = words.held;
  }

  /** Empties the collectors, and gives the state of every group. */
  #takeStates(arena: Arena): Column {
    const { heap, kernels } = arena;
    const values = holdColumn(arena, this.#values.lists);
    this.#values.free();
    const buckets = this.#buckets.lists;
    const { length: count } = values;
    const words = arena.allocate(8 * kernels.measureHistograms(values.offsets, buckets.offsets, count));
    const offsets = arena.allocate(4 * (count + 1));
    const slots = arena.allocate(Histograms.SlotBytes);
    kernels.makeHistograms(words, offsets, slots, ...buffersOf(values), ...buffersOf(buckets), count);
    this.#buckets.free();
    const listsOf = (items: Address, ends: Address): Column =>
      makeList(count, 0, ends, integers(items, heap.u32(ends + 4 * count)));
    return makeStruct(count, 0, [listsOf(...buffersOf(values)), listsOf(words, offsets)]);
  }
}

function buffersOf({ offsets, children: [items] }: Column): [items: Address, offsets: Address] {
  return [items!.values, offsets];
}

/** A quantile of each state that `Histogram` has exported. It reorders their values. */
export function estimateQuantiles(arena: Arena, states: Column, fraction: number, type: DataType): Column {
  const { length } = states;
  const [values, buckets] = states.children as [Column, Column];
  const [lower, upper, weights] = [arena.allocate(8 * length), arena.allocate(8 * length), arena.allocate(8 * length)];
  arena.kernels.placeQuantiles(...buffersOf(values), fraction, length);
  arena.kernels.locateInHistograms(
    lower,
    upper,
    weights,
    fraction,
    ...buffersOf(values),
    ...buffersOf(buckets),
    length,
  );
  const decode = (keys: Address): Column => decodeValues(arena, integers(keys, length), type);
  const validity = either(
    arena,
    hasItems(arena, values.offsets, length),
    hasItems(arena, buckets.offsets, length),
    length,
  );
  return withValidity(interpolate(arena, type, decode(lower), decode(upper), weights), validity);
}
