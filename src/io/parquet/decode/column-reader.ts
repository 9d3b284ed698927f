import { checkNoNulls, conform } from '../../../compute/cast/conform.js';
import { both } from '../../../compute/column/bitmap.js';
import { type Column, makeColumn, makeList, makeStruct, type Selection } from '../../../compute/column/column.js';
import { repeatScalar } from '../../../compute/column/operand.js';
import { take } from '../../../compute/column/take.js';
import { locate, quote, SpillwayError } from '../../../errors/spillway-error.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Account } from '../../../memory/account.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { type MaybePromise, onFailure } from '../../../streams/maybe-promise.js';
import type { FileBytes } from '../../fetch/range-cursor.js';
import { rebase } from '../metadata/legacy-calendar.js';
import type { NodeLevels } from '../metadata/schema.js';
import { unshred } from '../variant/unshred.js';
import { checkLength, listsOf, rowsOf } from './assemble.js';
import type { BatchSize } from './batch-size.js';
import { FlatReader } from './flat-reader.js';
import { LeafCursor } from './leaf-cursor.js';
import { type LeafRows, LevelReader } from './level-reader.js';
import { leavesOf, type Origin } from './origins.js';
import { PageReader } from './pages.js';
import type { RowGroupSplit } from './split.js';

/** A store's errors name the file already. */
const STORE_ERRORS = new Set(['IO', 'NOT_FOUND', 'ACCESS_DENIED', 'OBJECT_CHANGED']);

/** The levels of each leaf whose values are wanted, by its index. The others only guide. */
function valuedLeaves(origin: Origin): [number, NodeLevels][] {
  if (origin.kind === 'leaf') return [[origin.leaf.index, origin.levels]];
  if (origin.kind === 'variant') return valuedLeaves(origin.stored);
  return 'children' in origin ? origin.children.flatMap(valuedLeaves) : [];
}

/** Reads one of the table's columns from one row group. */
export class ColumnReader {
  readonly #split: RowGroupSplit;
  readonly #name: string;
  readonly #origin: Origin;
  readonly #leaves: (FlatReader | LevelReader)[];
  readonly #flat: FlatReader | undefined;
  readonly #nested = new Map<number, LevelReader>();

  constructor(account: Account, split: RowGroupSplit, bytes: FileBytes, position: number, name: string) {
    const origin = split.origins[position]!;
    const { chunks, rules } = split;
    this.#split = split;
    this.#name = name;
    this.#origin = origin;
    const canSkipPages = !rules.chainedPages;
    const valued = new Map(valuedLeaves(origin));
    for (const leaf of leavesOf([origin])) {
      const chunk = chunks[leaf.index]!;
      const pages = new PageReader(account, bytes, chunk, rules);
      if (!split.deferred.includes(leaf.index)) pages.warm();
      const cursor = new LeafCursor(account, leaf, pages, chunk.valueCount, origin.kind === 'leaf');
      if (origin.kind === 'leaf') this.#flat = new FlatReader(account, cursor, canSkipPages);
      else {
        const levels = valued.get(leaf.index);
        this.#nested.set(leaf.index, new LevelReader(account, cursor, { rows: split.rows, canSkipPages, levels }));
      }
    }
    this.#leaves = this.#flat ? [this.#flat] : [...this.#nested.values()];
  }

  /**
   * Makes up to `count` rows from `row` on ready for `read`, and returns how many: at least one, and fewer than `count`
   * only where they are unusually large. `row` never goes back. Pages before it are not decompressed.
   */
  load(row: number, count: number, size: BatchSize): MaybePromise<number> {
    const flat = this.#flat;
    return onFailure(
      () => (flat ? flat.load(row, count, size.enough(flat.cursor.leaf)) : this.#loadNested(row, count, size)),
      (error) => {
        throw this.#locate(error);
      },
    );
  }

  /** `count` loaded rows from `row` on, or those of them that are selected. They are good until the next `load`. */
  read(arena: Arena, row: number, count: number, selection?: Selection): Column {
    const origin = this.#origin;
    try {
      if (origin.kind === 'leaf') {
        const column = this.#flat!.read(arena, row, count, selection);
        checkNoNulls(arena, column, origin.slot, 0);
        return conform(arena, rebase(arena, column, origin.leaf), origin.leaf.type, origin.slot.type);
      }
      const entries = new Map<number, LeafRows>();
      for (const [index, reader] of this.#nested) entries.set(index, reader.read(arena, row, count));
      const column = this.#assemble(arena, origin, entries, { row, length: count, live: 0 });
      return selection ? take(arena, column, selection) : column;
    } catch (error) {
      throw this.#locate(error);
    }
  }

  /** Returns how many pages were skipped. */
  close(): number {
    for (const reader of this.#leaves) reader.free();
    return this.#leaves.reduce((sum, { cursor: { pages } }) => sum + pages.skipped + pages.pagesAhead, 0);
  }

  async #loadNested(row: number, count: number, size: BatchSize): Promise<number> {
    let ready = count;
    for (const reader of this.#nested.values()) ready = await reader.load(row, ready, size.enough(reader.cursor.leaf));
    return ready;
  }

  #locate(error: unknown): unknown {
    if (error instanceof SpillwayError && STORE_ERRORS.has(error.code)) return error;
    return locate(error, `${this.#split.place}, column ${quote(this.#name)}`);
  }

  /** `live` marks the rows that no struct around them makes null. */
  #assemble(
    arena: Arena,
    origin: Origin,
    entries: Map<number, LeafRows>,
    at: { row: number; length: number; live: Address },
  ): Column {
    const { length, live } = at;
    const { type } = origin.slot;
    if (origin.kind === 'constant') return repeatScalar(arena, type, origin.value, length);
    if (origin.kind === 'default struct') {
      const fields = origin.children.map((child) => this.#assemble(arena, child, entries, at));
      return makeStruct(length, 0, fields);
    }
    if (origin.kind === 'variant') {
      return unshred(arena, this.#assemble(arena, origin.stored, entries, at), origin.stored.slot.type, live);
    }
    if (origin.kind === 'row index') {
      const values = arena.allocate(8 * length);
      arena.kernels.steppedSequence(values, this.#split.firstRow + at.row, 1, length);
      return makeColumn(StorageType.I64, length, 0, values);
    }
    if (origin.kind === 'leaf') {
      const { leaf } = origin;
      const gathered = checkLength(entries.get(leaf.index)!.values!, length);
      checkNoNulls(arena, gathered, origin.slot, live);
      const column = this.#nested.get(leaf.index)!.cursor.values.finish(arena, gathered);
      return conform(arena, rebase(arena, column, leaf), leaf.type, type);
    }
    const levels = entries.get(origin.guide.index)!;
    const rows =
      origin.kind === 'list'
        ? listsOf(arena, levels, origin.levels)
        : rowsOf(arena, levels, origin.levels, origin.guide.maxRepetition === origin.levels.depth);
    const { validity, offsets } = checkLength(rows, length);
    checkNoNulls(arena, rows, origin.slot, live);
    if (origin.kind === 'list') {
      const items = { ...at, length: arena.heap.u32(offsets + 4 * length), live: 0 };
      return makeList(length, validity, offsets, this.#assemble(arena, origin.children[0]!, entries, items));
    }
    const inner = { ...at, live: both(arena, live, validity, length) };
    const children = origin.children.map((child) => this.#assemble(arena, child, entries, inner));
    return makeStruct(length, validity, children);
  }
}
