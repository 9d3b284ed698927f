import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Region } from '../../memory/region.js';
import { INT32 } from '../../types/data-type.js';
import { type Column, int32Column, makeColumn, makeList, offsetSpan } from '../column/column.js';
import { Accumulator, type GroupIds, States } from './accumulator.js';
import { Collector } from './collector.js';

/** The standard error is about one over the root of this, 0.4%, so that an estimate is seldom out by 1%. */
const REGISTERS = 2 ** 16;

/**
 * A HyperLogLog of each group's hashes, laid out in `kernels/assembly/aggregate/sketch.ts`. A group gets registers only
 * once it has had thousands of values. Until then it has an entry for each, so small groups cost little.
 */
export class Sketch extends Accumulator {
  readonly #states = this.own(new States(this.account, 8));
  readonly #entries = this.own(new Collector(this.account, INT32));
  readonly #registers: Region[] = [];

  update(arena: Arena, groups: GroupIds, { values, validity, length }: Column): void {
    this.#add(arena, groups, length, 'addToSketches', values, validity);
  }

  override merge(arena: Arena, groups: GroupIds, sketches: Column): void {
    const words = sketches.children[0]!.values;
    this.#add(arena, groups, offsetSpan(arena.heap, sketches), 'mergeSketches', words, sketches.offsets);
  }

  export(arena: Arena, start: number, count: number): Column {
    const { kernels } = arena;
    const states = this.#states.range(start, count);
    const entries = this.#entries.export(arena, start, count);
    const size = kernels.measureSketches(states, count);
    const [words, offsets] = [arena.allocate(4 * size), arena.allocate(4 * (count + 1))];
    using temporary = new Arena(arena.account);
    const scratch = temporary.filled(REGISTERS, 0);
    kernels.exportSketches(words, offsets, scratch, states, entries.children[0]!.values, entries.offsets, count);
    return makeList(count, 0, offsets, int32Column(words, size));
  }

  override free(): void {
    super.free();
    for (const registers of this.#registers.splice(0)) registers.free();
  }

  /** Runs a kernel that makes at `most` so many entries, and gives registers to each group that it stops at. */
  #add(
    arena: Arena,
    { ids, length, count }: GroupIds,
    most: number,
    kernel: 'addToSketches' | 'mergeSketches',
    ...input: [number, number]
  ): void {
    const { heap, kernels } = arena;
    const states = this.#states.for(count);
    const [entries, owners, added] = [arena.allocate(4 * most), arena.allocate(4 * most), arena.filled(4, 0)];
    const runFrom = (row: number): number =>
      kernels[kernel](states, entries, owners, added, ids, ...input, row, length);
    for (let row = runFrom(0); row < length; row = runFrom(row)) {
      const registers = new Region(this.account);
      this.#registers.push(registers);
      kernels.fill(registers.renew(REGISTERS), 0, REGISTERS);
      heap.setU32(states + 8 * (ids && heap.u32(ids + 4 * row)) + 4, registers.address);
    }
    const size = heap.u32(added);
    this.#entries.update(arena, { ids: ids && owners, length: size, count }, int32Column(entries, size));
  }
}

/** The number of different values that each exported sketch stands for. */
export function estimateCounts(arena: Arena, { length, offsets, children: [words] }: Column): Column {
  const counts = arena.allocate(8 * length);
  arena.kernels.estimateSketches(counts, words!.values, offsets, length);
  return makeColumn(StorageType.I64, length, 0, counts);
}
