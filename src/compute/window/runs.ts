import { StorageType } from '../../kernels/codes.js';
import type { Address } from '../../memory/heap.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { makeColumn } from '../column/column.js';
import type { Reader, RowBuffer } from '../spill/row-buffer.js';
import { type RowNumbers, rowAt } from './row-numbers.js';
import { RunMarker } from './run-marker.js';
import type { RowSpan, WindowInput } from './window-input.js';

/** Runs of rows with equal keys: partitions, or peers. Call `starts` for every span or for none, and `ends` too. */
export class Runs {
  readonly #rowBuffer: RowBuffer;
  readonly #read: Reader;
  readonly #readAhead: Reader;
  #horizon = 0;
  #starts: { span: RowSpan; rows: RowNumbers } | undefined;
  #ends: { span: RowSpan; rows: RowNumbers } | undefined;
  #lastStart = 0;
  /** No run starts between the last span and this row. */
  #searched = 0;

  constructor(windowInput: WindowInput, keys: readonly BoundExpression[]) {
    const types = keys.map(({ type }) => type);
    const marker = windowInput.own(new RunMarker(windowInput.context.account, types));
    this.#rowBuffer = windowInput.rowBuffer(({ arena, evaluation, batch: { length } }) => {
      const columns = keys.map((key) => evaluation.evaluate(key));
      return makeColumn(StorageType.Bit, length, 0, marker.mark(arena, columns, length));
    });
    this.#read = this.#rowBuffer.reader();
    this.#readAhead = this.#rowBuffer.reader();
  }

  /** Has `ends` look at least this many rows beyond a span. All rows that it looks at stay in their row buffers. */
  lookAhead(rows: number): void {
    this.#horizon = Math.max(this.#horizon, rows);
  }

  /** The first row of each row's run. */
  async starts(span: RowSpan): Promise<RowNumbers> {
    if (this.#starts?.span !== span) {
      const { arena, start, length } = span;
      const rows = arena.allocate(8 * length);
      arena.kernels.runStarts(rows, await this.#marks(span), start, this.#lastStart, length);
      this.#lastStart = rowAt(arena.heap, rows, length - 1);
      this.#starts = { span, rows };
    }
    return this.#starts.rows;
  }

  /** The first row beyond each row's run. A run that goes on past the horizon is taken to end there, or later. */
  async ends(span: RowSpan): Promise<RowNumbers> {
    if (this.#ends?.span !== span) {
      const { arena, start, length } = span;
      const rows = arena.allocate(8 * length);
      await this.#search(span);
      arena.kernels.runEnds(rows, await this.#marks(span), start, this.#searched, length);
      this.#ends = { span, rows };
    }
    return this.#ends.rows;
  }

  /** Lets go of what lies before a span. */
  moveTo({ start }: RowSpan): void {
    this.#rowBuffer.dropBefore(start);
  }

  async #marks({ start }: RowSpan): Promise<Address> {
    return (await this.#read(start))!.columns[0]!.values;
  }

  async #search({ arena, end }: RowSpan): Promise<void> {
    for (this.#searched = Math.max(this.#searched, end); this.#searched < end + this.#horizon; ) {
      const chunk = await this.#readAhead(this.#searched);
      if (!chunk) return;
      const { values, length } = chunk.columns[0]!;
      this.#searched = chunk.start + arena.kernels.nextSetBit(values, this.#searched - chunk.start, length);
      if (this.#searched < chunk.end) return;
    }
  }
}

/** The runs that one window's keys make. */
export interface WindowRuns {
  readonly partitions: Runs;
  /** They are only found if this is called. */
  peers(): Runs;
}
