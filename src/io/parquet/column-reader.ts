import { both } from '../../compute/bitmap.js';
import { type Column, makeColumn, makeList, makeStruct, type Selection } from '../../compute/column.js';
import { checkNoNulls, conform } from '../../compute/conform.js';
import { repeatScalar } from '../../compute/expression/operand.js';
import { take } from '../../compute/take.js';
import { locate, quote, SpillwayError } from '../../errors.js';
import { Lane } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { ByteSource } from '../range-cursor.js';
import { checkLength, listsOf, rowsOf } from './assemble.js';
import { FlatReader } from './flat-reader.js';
import { LeafCursor } from './leaf-cursor.js';
import { type Entries, LevelReader } from './level-reader.js';
import { leavesOf, type Origin } from './origins.js';
import { PageReader } from './pages.js';
import type { Unit } from './unit.js';
import { unshred } from './variant/unshred.js';

/** A store's errors name the file already. */
const STORE_ERRORS = new Set(['IO', 'NOT_FOUND', 'ACCESS_DENIED', 'OBJECT_CHANGED']);

/** Reads one of the table's columns from one row group. */
export class ColumnReader {
  readonly #unit: Unit;
  readonly #name: string;
  readonly #origin: Origin;
  readonly #cursors: LeafCursor[];
  readonly #flat: FlatReader | undefined;
  readonly #nested = new Map<number, LevelReader>();

  constructor(account: Account, unit: Unit, bytes: ByteSource, position: number, name: string) {
    const origin = unit.origins[position]!;
    const { chunks, rules } = unit;
    this.#unit = unit;
    this.#name = name;
    this.#origin = origin;
    this.#cursors = leavesOf([origin]).map((leaf) => {
      const chunk = chunks[leaf.index]!;
      const pages = new PageReader(account, bytes, chunk, rules);
      pages.warm();
      return new LeafCursor(account, leaf, pages, chunk.valueCount, origin.kind === 'leaf');
    });
    for (const cursor of this.#cursors) {
      if (origin.kind === 'leaf') this.#flat = new FlatReader(cursor, !rules.chainedPages);
      else this.#nested.set(cursor.leaf.index, new LevelReader(account, cursor, !rules.chainedPages));
    }
  }

  /** `count` rows from `row` on, or those of them that are selected. Pages before `row` are never decompressed. */
  async read(arena: Arena, row: number, count: number, selection?: Selection): Promise<Column> {
    const origin = this.#origin;
    try {
      if (origin.kind === 'leaf') {
        const column = await this.#flat!.read(arena, row, count, selection);
        checkNoNulls(arena, column, origin.slot, 0);
        return conform(arena, column, origin.leaf.type, origin.slot.type);
      }
      const entries = new Map<number, Entries>();
      for (const [index, reader] of this.#nested) entries.set(index, await reader.read(arena, row, count));
      const column = this.#assemble(arena, origin, entries, { row, length: count, live: 0 });
      return selection ? take(arena, column, selection) : column;
    } catch (error) {
      if (error instanceof SpillwayError && STORE_ERRORS.has(error.code)) throw error;
      throw locate(error, `${this.#unit.place}, column ${quote(this.#name)}`);
    }
  }

  /** Returns how many pages were skipped. */
  async close(): Promise<number> {
    for (const reader of this.#flat ? this.#cursors : this.#nested.values()) await reader.close();
    return this.#cursors.reduce((sum, { pages }) => sum + pages.skipped, 0);
  }

  /** `live` marks the rows that no struct around them makes null. */
  #assemble(
    arena: Arena,
    origin: Origin,
    entries: Map<number, Entries>,
    at: { row: number; length: number; live: Address },
  ): Column {
    const { length, live } = at;
    const { type } = origin.slot;
    if (origin.kind === 'constant') return repeatScalar(arena, type, origin.value, length);
    if (origin.kind === 'variant') {
      return unshred(arena, this.#assemble(arena, origin.stored, entries, at), origin.stored.slot.type, live);
    }
    if (origin.kind === 'row index') {
      const values = arena.allocate(8 * length);
      arena.kernels.wideSequence(values, this.#unit.firstRow + at.row, length);
      return makeColumn(Lane.I64, length, 0, values);
    }
    const leaf = origin.kind === 'leaf' ? origin.leaf : origin.guide;
    const levels = entries.get(leaf.index)!;
    const rows =
      origin.kind === 'list'
        ? listsOf(arena, levels, origin.levels)
        : rowsOf(arena, levels, origin.levels, leaf.maxRepetition === origin.levels.depth);
    const { validity, offsets } = checkLength(rows, length);
    checkNoNulls(arena, rows, origin.slot, live);
    if (origin.kind === 'leaf') {
      return conform(
        arena,
        this.#nested.get(leaf.index)!.cursor.values.finish(arena, length, validity),
        leaf.type,
        type,
      );
    }
    const inner =
      origin.kind === 'list'
        ? { ...at, length: arena.heap.u32(offsets + 4 * length), live: 0 }
        : { ...at, live: both(arena, live, validity, length) };
    const children = origin.children.map((child) => this.#assemble(arena, child, entries, inner));
    return origin.kind === 'list'
      ? makeList(length, validity, offsets, children[0]!)
      : makeStruct(length, validity, children);
  }
}
