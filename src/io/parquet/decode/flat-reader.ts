import { countBits, selectBits } from '../../../compute/column/bitmap.js';
import { bitmapBytes, type Column, type Selection } from '../../../compute/column/column.js';
import { slice } from '../../../compute/column/take.js';
import type { Account } from '../../../memory/account.js';
import { Arena } from '../../../memory/arena.js';
import { Composite } from '../../../memory/freeable.js';
import type { Address } from '../../../memory/heap.js';
import { STEP } from './encodings/decoder.js';
import type { LeafCursor } from './leaf-cursor.js';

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
  async load(row: number, count: number, enough: number): Promise<number> {
    if (row < this.#row) return Math.min(count, this.#row - row);
    const arena = this.#arena;
    const { definitions, values } = this.cursor;
    arena.reset();
    if (row > this.#row) await this.#skipTo(row);
    const validity = this.#optional ? arena.allocate(bitmapBytes(count)) : 0;
    let [done, valid] = [0, 0];
    values.begin(count);
    while (done < count && values.stringBytes < enough) {
      while (this.#leftInPage === 0) await this.#nextPage(0);
      if (values.wouldExpand) break;
      let size = Math.min(this.#leftInPage, count - done);
      if (this.#optional) {
        definitions.mark(arena);
        definitions.readAll(arena, validity, done, size);
      }
      const present = countBits(arena, validity, done + size) - valid;
      const appended = await values.append(arena, present, enough);
      valid += appended;
      if (appended < present) size = this.#optional ? this.#giveBack(validity, done, size, valid) : appended;
      done += size;
      this.#leftInPage -= size;
    }
    this.#row += done;
    this.#loaded = values.gathered(arena, done, valid < done ? validity : 0);
    return done;
  }

  /** `count` loaded rows from `row` on, or those of them that are selected. */
  read(arena: Arena, row: number, count: number, selection?: Selection): Column {
    const loaded = this.#loaded;
    const rows = count === loaded.length ? loaded : slice(arena, loaded, row - (this.#row - loaded.length), count);
    return this.cursor.values.finish(arena, rows, selection);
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
  async #nextPage(unwanted: number): Promise<void> {
    const header = await this.cursor.nextPage();
    if (header.valueCount <= unwanted) {
      this.#row += header.valueCount;
      this.cursor.pages.skipped++;
    } else {
      await this.cursor.open(header);
      this.#leftInPage = header.valueCount;
    }
  }

  async #skipTo(row: number): Promise<void> {
    const { cursor } = this;
    const scratch = this.#arena;
    if (this.#canSkipPages && row >= this.#row + this.#leftInPage) {
      this.#row = cursor.pages.seek(row) ?? this.#row + this.#leftInPage;
      this.#leftInPage = 0;
    }
    for (; this.#row < row; scratch.reset()) {
      if (this.#leftInPage === 0) await this.#nextPage(this.#canSkipPages ? row - this.#row : 0);
      const size = Math.min(row - this.#row, this.#leftInPage, STEP);
      const validity = this.#optional ? scratch.allocate(bitmapBytes(size)) : 0;
      if (this.#optional && size > 0) cursor.definitions.readAll(scratch, validity, 0, size);
      await cursor.values.skip(scratch, countBits(scratch, validity, size));
      this.#row += size;
      this.#leftInPage -= size;
    }
  }
}
