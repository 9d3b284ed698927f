// Cuts a CSV file into chunks of whole rows.
import { SplitMode } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { KIB } from '../../memory/sizes.js';
import type { ChunkData } from '../text/chunk.js';
import { LINE_FEED, settledLength } from '../text/span.js';
import type { TextWindow } from '../text/window.js';
import { CsvRows, type Dialect, lengthAbove, marksOf } from './split.js';

/** What every chunk of CSV says of itself. */
export interface CsvChunkDetails {
  readonly dialect: Dialect;
  /** Set if the chunk is one line, with a quote that is not closed within `maxRowSize`. */
  readonly isUnclosed?: boolean;
}

const ONE_COLUMN = { rows: 32 * KIB, bytes: 64 * KIB };
/** A run of empty rows becomes chunks of at most so many. */
const MOST_EMPTY_ROWS = 16 * KIB;

/**
 * The rest of a file, but for its footer. `skipsUnclosed` makes a chunk of a line whose quote is not closed in time,
 * which would otherwise be an error.
 */
export async function* cutCsv<Details extends CsvChunkDetails>(
  window: TextWindow,
  arena: Arena,
  details: Details,
  skipsUnclosed: boolean,
): AsyncGenerator<ChunkData<Details & { readonly emptyRows?: number }>> {
  const { dialect } = details;
  const lone = dialect.mode & SplitMode.KeepInner ? new LoneColumn(window, arena, details) : undefined;
  while (true) {
    if (lone) yield* lone.cut();
    const above = lengthAbove(window, dialect.footer);
    const length = window.isLast ? above : wholeRows(window, dialect, above);
    // What `lone` has left starts with a row that is at fault, if it has a whole row at all.
    if (lone && length > 0) yield* lone.cutInvalid();
    else if (window.isLast) return yield window.take(length, { ...details, ...lone?.atEnd }, window.length - above);
    else if (length > 0) yield window.take(length, details);
    else if (skipsUnclosed && window.isTooLong && window.lineEnd(0) < window.length)
      yield window.take(window.lineEnd(0), { ...details, isUnclosed: true });
    else if (!(await window.advance())) return;
  }
}

function wholeRows(window: TextWindow, dialect: Dialect, above: number): number {
  return window.heap.kernels.csvCut(
    window.address,
    settledLength(window.bytes.subarray(0, above)),
    ...marksOf(dialect),
  );
}

/**
 * In a file of one column, an empty row is a null if another row follows it, and is otherwise passed over. So empty
 * rows are counted and held back until that is known, and a chunk keeps all those that it has.
 */
class LoneColumn<Details extends CsvChunkDetails> {
  readonly #window: TextWindow;
  readonly #arena: Arena;
  readonly #dialect: Dialect;
  readonly #details: Details;
  #emptyRows = 0;
  #firstEmptyLine = 0;

  constructor(window: TextWindow, arena: Arena, details: Details) {
    this.#window = window;
    this.#arena = arena;
    this.#dialect = details.dialect;
    const mode = details.dialect.mode & ~(SplitMode.KeepInner | SplitMode.SkipEmpty);
    this.#details = { ...details, dialect: { ...details.dialect, mode } };
  }

  /** What the file's last chunk says of the empty rows at its end. */
  get atEnd(): { emptyRows: number } {
    return { emptyRows: this.#emptyRows };
  }

  /** The window's rows, as far as they can be split. */
  *cut(): Generator<ChunkData<Details>> {
    for (let split = this.#split(); split.end > 0; split = this.#split()) {
      if (split.count > 0) {
        yield* this.#nulls();
        yield { ...this.#window.take(split.end, this.#details), isLast: false };
        continue;
      }
      if (this.#emptyRows === 0) this.#firstEmptyLine = this.#window.lineAt(0);
      this.#emptyRows += split.skipped;
      this.#window.consume(split.end);
    }
  }

  /** The row at which `cut` has stopped. */
  *cutInvalid(): Generator<ChunkData<Details>> {
    const { end, isUnclosed } = this.#split().faultyRow;
    yield* this.#nulls();
    yield { ...this.#window.take(end, { ...this.#details, isUnclosed }), isLast: false };
  }

  #split(): CsvRows {
    this.#arena.reset();
    return CsvRows.of(this.#arena, this.#window, this.#dialect, ONE_COLUMN);
  }

  *#nulls(): Generator<ChunkData<Details>> {
    while (this.#emptyRows > 0) {
      const length = Math.min(this.#emptyRows, MOST_EMPTY_ROWS);
      this.#arena.reset();
      const address = this.#arena.filled(length, LINE_FEED);
      yield {
        name: this.#window.name,
        address,
        length,
        line: this.#firstEmptyLine,
        isLast: false,
        details: this.#details,
      };
      this.#emptyRows -= length;
      this.#firstEmptyLine += length;
    }
  }
}
