import type { Column } from '../../../compute/column/column.js';
import { slice } from '../../../compute/column/take.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import { Composite } from '../../../memory/freeable.js';
import type { Address } from '../../../memory/heap.js';
import { Region } from '../../../memory/region.js';
import { corrupt } from '../faults.js';
import type { NodeLevels } from '../metadata/schema.js';
import { type Entries, rowsOf } from './assemble.js';
import { entryBytes } from './batch-size.js';
import { STEP } from './encodings/decoder.js';
import type { LeafCursor } from './leaf-cursor.js';

export interface LevelRules {
  /** How many rows the chunk has. */
  readonly rows: number;
  readonly canSkipPages: boolean;
  /** The leaf's own levels, unless it is read only for the shape of what is around it. Then no value is decoded. */
  readonly levels: NodeLevels | undefined;
}

/** Some rows of a nested leaf. `values` has a row for each place that the leaf has, as they were gathered. */
export interface LeafRows extends Entries {
  readonly values: Column | undefined;
}

/** Reads a leaf inside a struct or list by whole rows. */
export class LevelReader extends Composite {
  readonly cursor: LeafCursor;
  readonly #rules: LevelRules;
  readonly #repeats: boolean;
  readonly #arena: Arena;
  readonly #definitions: Region;
  readonly #repetitions: Region;
  /** Repetition levels that are decoded but not used yet: a row ends only where the next is seen to start. */
  readonly #ahead: Region;
  #aheadStart = 0;
  #aheadCount = 0;
  #leftInPage = 0;
  /** The rows from `#firstLoaded` up to `#row`. */
  #loaded: LeafRows | undefined;
  #firstLoaded = 0;
  #row = 0;

  constructor(account: Account, cursor: LeafCursor, rules: LevelRules) {
    super();
    this.cursor = this.own(cursor);
    this.#rules = rules;
    this.#repeats = cursor.leaf.maxRepetition > 0;
    this.#arena = this.own(new Arena(account));
    this.#definitions = this.own(new Region(account));
    this.#repetitions = this.own(new Region(account));
    this.#ahead = this.own(new Region(account));
  }

  /** As `ColumnReader.load`. It stops at the end of a row once levels and values take `enough` bytes. */
  async load(row: number, count: number, enough: number): Promise<number> {
    if (row < this.#row) return Math.min(count, this.#row - row);
    const arena = this.#arena;
    const { values } = this.cursor;
    const { levels, rows } = this.#rules;
    arena.reset();
    if (row > this.#row) await this.#skipTo(row);
    // The last batch's size, with an eighth to spare, usually saves growing.
    values.begin(Math.max(count, this.#repeats ? Math.ceil(1.125 * (this.#loaded?.count ?? 0)) : 0));
    const entries = await this.#advance(count, enough);
    if (this.#row === rows && this.#leftInPage > 0) throw corrupt('the chunk has more rows than its row group');
    const places = levels && rowsOf(arena, entries, levels, true);
    this.#loaded = { ...entries, values: places && values.gathered(arena, places.length, places.validity) };
    this.#firstLoaded = row;
    return this.#row - row;
  }

  /** `rows` loaded rows from `row` on. */
  read(arena: Arena, row: number, rows: number): LeafRows {
    const loaded = this.#loaded!;
    if (rows === this.#row - this.#firstLoaded) return loaded;
    const { kernels } = arena;
    const entryOf = (at: number): number =>
      this.#repeats
        ? kernels.levelsBefore(loaded.repetitions, loaded.count, 0, at - this.#firstLoaded)
        : at - this.#firstLoaded;
    const first = entryOf(row);
    const count = entryOf(row + rows) - first;
    const definitions = loaded.definitions + 4 * first;
    const places = (levels: Address, size: number): number =>
      kernels.countFromLevel(levels, size, this.#rules.levels!.exists);
    return {
      count,
      definitions,
      repetitions: loaded.repetitions && loaded.repetitions + 4 * first,
      present: kernels.countLevel(definitions, count, this.cursor.leaf.maxDefinition),
      values:
        loaded.values && slice(arena, loaded.values, places(loaded.definitions, first), places(definitions, count)),
    };
  }

  async #skipTo(row: number): Promise<void> {
    const { cursor } = this;
    const { canSkipPages } = this.#rules;
    const pageStart = canSkipPages ? cursor.pages.seek(row) : undefined;
    if (pageStart !== undefined) {
      this.#row = pageStart;
      this.#leftInPage = this.#aheadCount = 0;
    }
    // Without lists an entry is a row, so a page's header tells whether the page is wanted.
    while (canSkipPages && !this.#repeats && this.#row < row && this.#row + this.#leftInPage <= row) {
      this.#row += this.#leftInPage;
      const header = await cursor.nextPage();
      this.#leftInPage = header.valueCount;
      if (this.#row + header.valueCount <= row) cursor.pages.skipped++;
      else await cursor.open(header);
    }
    if (this.#row < row) await this.#advance(row - this.#row, undefined);
  }

  /** Moves over `rows` rows, or fewer if they take `enough` bytes. Without that limit, it keeps nothing of them. */
  async #advance(rows: number, enough: number | undefined): Promise<Entries> {
    const arena = this.#arena;
    const { kernels } = arena;
    const { leaf, definitions, values } = this.cursor;
    const keep = enough !== undefined;
    const width = entryBytes(leaf);
    let [wanted, count, present, started] = [rows, 0, 0, 0];
    for (let ended = false; !ended; ) {
      if (this.#leftInPage === 0 && !(await this.#nextPage(started === wanted))) break;
      if (keep && count > 0 && (count * width + values.stringBytes >= enough || values.wouldExpand)) wanted = started;
      const repetitions = this.#repeats ? this.#peekRepetitions() : 0;
      if (count === 0 && repetitions !== 0 && arena.heap.u32(repetitions) !== 0)
        throw corrupt('a row starts in the middle of a list');
      const ready = this.#repeats ? this.#aheadCount : Math.min(this.#leftInPage, STEP);
      let size = this.#repeats
        ? kernels.levelsBefore(repetitions, ready, 0, wanted - started)
        : Math.min(ready, wanted - started);
      ended = size < ready;

      const kept = keep ? 4 * count : 0;
      const levels = this.#definitions.grow(kept + 4 * size, kept) + kept;
      if (leaf.maxDefinition > 0) {
        definitions.mark(arena);
        definitions.readAll(arena, levels, 0, size);
      } else kernels.fill(levels, 0, 4 * size);
      let defined = kernels.countLevel(levels, size, leaf.maxDefinition);
      if (this.#rules.levels && !keep) await values.skip(arena, defined);
      else if (this.#rules.levels) {
        // A row that has begun is finished, whatever it takes.
        const appended = await values.append(arena, defined, started < wanted ? enough : Infinity);
        if (appended < defined) [size, defined, ended] = [this.#giveBack(levels, size, appended), appended, false];
      }

      if (this.#repeats) {
        if (keep) kernels.copy(this.#repetitions.grow(kept + 4 * size, kept) + kept, repetitions, 4 * size);
        this.#aheadStart += size;
        this.#aheadCount -= size;
      }
      started += this.#repeats ? kernels.countLevel(repetitions, size, 0) : size;
      present += defined;
      count += size;
      this.#leftInPage -= size;
    }
    this.#row += started;
    return { count, present, definitions: this.#definitions.address, repetitions: this.#repetitions.address };
  }

  /** Opens the next page that has entries. Once all rows have `begun`, it does so only if the last may go on there. */
  async #nextPage(begun: boolean): Promise<boolean> {
    const { cursor } = this;
    while (this.#leftInPage === 0) {
      if (begun && (!this.#repeats || cursor.pages.indexed || !cursor.hasNextPage)) return false;
      const header = await cursor.nextPage();
      if (header.valueCount > 0) await cursor.open(header);
      this.#leftInPage = header.valueCount;
    }
    return true;
  }

  /** Of the `size` definition levels just read, keeps those before value `kept`, and returns how many. */
  #giveBack(levels: Address, size: number, kept: number): number {
    const { leaf, definitions } = this.cursor;
    if (leaf.maxDefinition === 0) return kept;
    const end = this.#arena.kernels.levelsBefore(levels, size, leaf.maxDefinition, kept);
    definitions.rewind(this.#arena);
    definitions.readAll(this.#arena, levels, 0, end);
    return end;
  }

  #peekRepetitions(): Address {
    if (this.#aheadCount === 0) {
      this.#aheadStart = 0;
      this.#aheadCount = Math.min(this.#leftInPage, STEP);
      this.cursor.repetitions.readAll(this.#arena, this.#ahead.renew(4 * this.#aheadCount), 0, this.#aheadCount);
    }
    return this.#ahead.address + 4 * this.#aheadStart;
  }
}
