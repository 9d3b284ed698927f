import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { corrupt } from './faults.js';
import type { LeafCursor } from './leaf-cursor.js';
import { SKIP_STEP } from './values.js';

/** The entries of some rows of a nested leaf, as u32 levels. A leaf that never repeats has no `repetitions`. */
export interface Entries {
  readonly count: number;
  readonly definitions: Address;
  readonly repetitions: Address;
  /** How many of them are values. */
  readonly present: number;
}

/** Reads a leaf inside a struct or list by whole rows. Their values are left in the cursor's `ValueReader`. */
export class LevelReader {
  readonly cursor: LeafCursor;
  readonly #canSkipPages: boolean;
  readonly #definitions: Region;
  readonly #repetitions: Region;
  /** Repetition levels that are decoded but not used yet: a row ends only where the next is seen to start. */
  readonly #ahead: Region;
  #aheadStart = 0;
  #aheadCount = 0;
  #leftInPage = 0;
  #row = 0;
  #lastCount = 0;

  constructor(account: Account, cursor: LeafCursor, canSkipPages: boolean) {
    this.cursor = cursor;
    this.#canSkipPages = canSkipPages;
    this.#definitions = new Region(account);
    this.#repetitions = new Region(account);
    this.#ahead = new Region(account);
  }

  /** The entries of `rows` rows from `row` on, good until the next call. Rows must be asked for in order. */
  async read(arena: Arena, row: number, rows: number): Promise<Entries> {
    if (row > this.#row) await this.#skipTo(new Arena(arena.account), row);
    this.cursor.values.begin(Math.max(rows, Math.ceil(1.125 * this.#lastCount)));
    const entries = await this.#advance(arena, rows, true);
    this.#lastCount = entries.count;
    return entries;
  }

  async close(): Promise<void> {
    for (const region of [this.#definitions, this.#repetitions, this.#ahead]) region.free();
    await this.cursor.close();
  }

  async #skipTo(scratch: Arena, row: number): Promise<void> {
    const pageStart = this.#canSkipPages ? await this.cursor.seek(row) : undefined;
    if (pageStart !== undefined) {
      this.#row = pageStart;
      this.#leftInPage = this.#aheadCount = 0;
    }
    try {
      for (; this.#row < row; scratch.reset())
        await this.#advance(scratch, Math.min(row - this.#row, SKIP_STEP), false);
    } finally {
      scratch.clear();
    }
  }

  async #advance(arena: Arena, rows: number, keep: boolean): Promise<Entries> {
    const { kernels } = arena;
    const { leaf, definitions, values, pages } = this.cursor;
    const repeats = leaf.maxRepetition > 0;
    let [count, present, started] = [0, 0, 0];
    for (let ended = false; !ended; ) {
      if (this.#leftInPage === 0) {
        // Unless there is an offset index, a row may go on in the next page.
        if (started === rows && (!repeats || pages.indexed || !this.cursor.hasNextPage)) break;
        const header = await this.cursor.nextPage();
        await this.cursor.open(header);
        this.#leftInPage = header.valueCount;
        continue;
      }
      const kept = keep ? 4 * count : 0;
      let size = Math.min(this.#leftInPage, rows - started, keep ? Infinity : SKIP_STEP);
      if (repeats) {
        const ahead = this.#peekRepetitions(arena);
        if (count === 0 && arena.heap.u32(ahead) !== 0) throw corrupt('a row starts in the middle of a list');
        size = kernels.entriesOfRows(ahead, this.#aheadCount, rows - started);
        ended = size < this.#aheadCount;
        started += kernels.countLevel(ahead, size, 0);
        kernels.copy(this.#repetitions.grow(kept + 4 * size, kept) + kept, ahead, 4 * size);
        this.#aheadStart += size;
        this.#aheadCount -= size;
      } else {
        started += size;
        ended = started === rows;
      }
      const levels = this.#definitions.grow(kept + 4 * size, kept) + kept;
      if (leaf.maxDefinition > 0) definitions.readAll(arena, levels, 0, size);
      else kernels.fill(levels, 0, 4 * size);
      const defined = kernels.countLevel(levels, size, leaf.maxDefinition);
      await (keep ? values.append(arena, defined) : values.skip(arena, defined));
      present += defined;
      count += size;
      this.#leftInPage -= size;
    }
    this.#row += rows;
    return { count, present, definitions: this.#definitions.address, repetitions: this.#repetitions.address };
  }

  #peekRepetitions(arena: Arena): Address {
    if (this.#aheadCount === 0) {
      this.#aheadStart = 0;
      this.#aheadCount = Math.min(this.#leftInPage, SKIP_STEP);
      this.cursor.repetitions.readAll(arena, this.#ahead.renew(4 * this.#aheadCount), 0, this.#aheadCount);
    }
    return this.#ahead.address + 4 * this.#aheadStart;
  }
}
