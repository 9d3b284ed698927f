import { countBits, selectBits } from '../../../compute/column/bitmap.js';
import { bitmapBytes, type Column, type Selection } from '../../../compute/column/column.js';
import { slice } from '../../../compute/column/take.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import { Composite } from '../../../memory/freeable.js';
import type { Address } from '../../../memory/heap.js';
import { andThen, type MaybePromise } from '../../../streams/maybe-promise.js';
import type { LeafCursor } from './leaf-cursor.js';

/** Their validity takes 8 KiB. */
const SKIPPED_AT_ONCE = 65_536;

/** A `load` that is under way. Of the `count` rows that it wants, `done` are there, and `valid` of those are not null. */
interface Gathering {
  readonly count: number;
  readonly enough: number;
  readonly validity: Address;
  done: number;
  valid: number;
}

/** Reads a top-level leaf, whose entries are rows and whose definition levels are its validity bitmap. */
export class FlatReader extends Composite {
  readonly cursor: LeafCursor;
  readonly #optional: boolean;
  readonly #canSkipPages: boolean;
  readonly #arena: Arena;
  /** The rows just before `#row`, as they were gathered. */
  #loaded!: Column;
  #row = 0;
  #leftInPage = 0;

  constructor(account: Account, cursor: LeafCursor, canSkipPages: boolean) {
    super();
    this.cursor = this.own(cursor);
    this.#optional = cursor.leaf.maxDefinition > 0;
    this.#canSkipPages = canSkipPages;
    this.#arena = this.own(new Arena(account));
  }

  /** As `ColumnReader.load`. It stops early once strings take `enough` bytes. */
  load(row: number, count: number, enough: number): MaybePromise<number> {
    if (row < this.#row) return Math.min(count, this.#row - row);
    const arena = this.#arena;
    arena.reset();
    if (row > this.#row) return andThen(this.#skipTo(row), () => this.load(row, count, enough));
    this.cursor.values.begin(count);
    const validity = this.#optional ? arena.allocate(bitmapBytes(count)) : 0;
    return this.#gather({ count, enough, validity, done: 0, valid: 0 });
  }

  /** `count` loaded rows from `row` on, or those of them that are selected. */
  read(arena: Arena, row: number, count: number, selection?: Selection): Column {
    const loaded = this.#loaded;
    const rows = count === loaded.length ? loaded : slice(arena, loaded, row - (this.#row - loaded.length), count);
    return this.cursor.values.finish(arena, rows, selection);
  }

  #gather(rows: Gathering): MaybePromise<number> {
    const { values } = this.cursor;
    while (rows.done < rows.count && values.stringBytes < rows.enough) {
      if (this.#leftInPage > 0 && values.wouldExpand) break;
      const wait = this.#leftInPage > 0 ? this.#gatherFromPage(rows) : this.#nextPage(0);
      if (wait) return wait.then(() => this.#gather(rows));
    }
    const { done, valid, validity } = rows;
    this.#row += done;
    this.#loaded = values.gathered(this.#arena, done, valid < done ? validity : 0);
    return done;
  }

  #gatherFromPage(rows: Gathering): MaybePromise<void> {
    const arena = this.#arena;
    const { definitions, values } = this.cursor;
    const { validity, done } = rows;
    let size = Math.min(this.#leftInPage, rows.count - done);
    if (this.#optional) {
      definitions.mark(arena);
      definitions.readAll(arena, validity, done, size);
    }
    const present = countBits(arena, validity, done + size) - rows.valid;
    return andThen(values.append(arena, present, rows.enough), (appended) => {
      rows.valid += appended;
      if (appended < present) size = this.#optional ? this.#giveBack(validity, done, size, rows.valid) : appended;
      rows.done += size;
      this.#leftInPage -= size;
    });
  }

  /** Of the `size` levels just read to `start`, keeps those before the batch's value `kept`, and returns how many. */
  #giveBack(validity: Address, start: number, size: number, kept: number): number {
    const arena = this.#arena;
    const end = arena.heap.u32(selectBits(arena, validity, start + size).rows + 4 * kept);
    this.cursor.definitions.rewind(arena);
    this.cursor.definitions.readAll(arena, validity, start, end - start);
    return end - start;
  }

  /** Moves to the next page. One that has no more than `unwanted` rows is passed over without being opened. */
  #nextPage(unwanted: number): MaybePromise<void> {
    return andThen(this.cursor.nextPage(), (header) => {
      if (header.valueCount > unwanted) {
        this.#leftInPage = header.valueCount;
        return this.cursor.open(header);
      }
      this.#row += header.valueCount;
      this.cursor.pages.skipped++;
    });
  }

  #skipTo(row: number): MaybePromise<void> {
    if (this.#canSkipPages && row >= this.#row + this.#leftInPage) {
      this.#row = this.cursor.pages.seek(row) ?? this.#row + this.#leftInPage;
      this.#leftInPage = 0;
    }
    return this.#walkTo(row);
  }

  #walkTo(row: number): MaybePromise<void> {
    while (this.#row < row) {
      const left = row - this.#row;
      const wait = this.#leftInPage > 0 ? this.#skipInPage(left) : this.#nextPage(this.#canSkipPages ? left : 0);
      if (wait) return wait.then(() => this.#walkTo(row));
    }
  }

  #skipInPage(most: number): MaybePromise<void> {
    const scratch = this.#arena;
    const size = Math.min(most, this.#leftInPage, SKIPPED_AT_ONCE);
    scratch.reset();
    const validity = this.#optional ? scratch.allocate(bitmapBytes(size)) : 0;
    if (this.#optional) this.cursor.definitions.readAll(scratch, validity, 0, size);
    this.#row += size;
    this.#leftInPage -= size;
    return this.cursor.values.skip(scratch, countBits(scratch, validity, size));
  }
}
