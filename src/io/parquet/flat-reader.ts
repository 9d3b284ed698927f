import { countBits } from '../../compute/bitmap.js';
import { bitmapBytes, type Column, type Selection } from '../../compute/column.js';
import { Arena } from '../../memory/arena.js';
import type { LeafCursor } from './leaf-cursor.js';
import { SKIP_STEP } from './values.js';

/** Reads a top-level leaf, whose entries are rows and whose definition levels are its validity bitmap. */
export class FlatReader {
  readonly #cursor: LeafCursor;
  readonly #optional: boolean;
  readonly #canSkipPages: boolean;
  #row = 0;
  #leftInPage = 0;

  constructor(cursor: LeafCursor, canSkipPages: boolean) {
    this.#cursor = cursor;
    this.#optional = cursor.leaf.maxDefinition > 0;
    this.#canSkipPages = canSkipPages;
  }

  /** `count` rows from `row` on, or those of them that are selected. Rows must be asked for in order. */
  async read(arena: Arena, row: number, count: number, selection?: Selection): Promise<Column> {
    const { definitions, values } = this.#cursor;
    if (row > this.#row) await this.#skipTo(new Arena(arena.account), row);
    const validity = this.#optional ? arena.allocate(bitmapBytes(count)) : 0;
    let valid = 0;
    values.begin(count);
    for (let done = 0; done < count; ) {
      while (this.#leftInPage === 0) await this.#nextPage(0);
      const size = Math.min(this.#leftInPage, count - done);
      if (this.#optional) definitions.readAll(arena, validity, done, size);
      done += size;
      this.#leftInPage -= size;
      const present = countBits(arena, validity, done) - valid;
      await values.append(arena, present);
      valid += present;
    }
    this.#row += count;
    return values.finish(arena, count, valid < count ? validity : 0, selection);
  }

  /** Moves to the next page. One that has no more than `unwanted` rows is passed over without being opened. */
  async #nextPage(unwanted: number): Promise<void> {
    const header = await this.#cursor.nextPage();
    if (header.valueCount <= unwanted) {
      this.#row += header.valueCount;
      this.#cursor.pages.skipped++;
    } else {
      await this.#cursor.open(header);
      this.#leftInPage = header.valueCount;
    }
  }

  async #skipTo(scratch: Arena, row: number): Promise<void> {
    const cursor = this.#cursor;
    if (this.#canSkipPages && row >= this.#row + this.#leftInPage) {
      this.#row = (await cursor.seek(row)) ?? this.#row + this.#leftInPage;
      this.#leftInPage = 0;
    }
    try {
      for (; this.#row < row; scratch.reset()) {
        if (this.#leftInPage === 0) await this.#nextPage(this.#canSkipPages ? row - this.#row : 0);
        const size = Math.min(row - this.#row, this.#leftInPage, SKIP_STEP);
        const validity = this.#optional ? scratch.allocate(bitmapBytes(size)) : 0;
        if (this.#optional && size > 0) cursor.definitions.readAll(scratch, validity, 0, size);
        await cursor.values.skip(scratch, countBits(scratch, validity, size));
        this.#row += size;
        this.#leftInPage -= size;
      }
    } finally {
      scratch.clear();
    }
  }
}
