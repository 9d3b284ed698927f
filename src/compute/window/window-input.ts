import type { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Batch, Column } from '../column/column.js';
import type { Context } from '../context.js';
import type { EvalContext } from '../expression/eval-context.js';
import { RowBuffer } from '../spill/row-buffer.js';

/** A batch of sorted rows as it comes in. `evaluation` evaluates expressions over it. */
export interface InputBatch {
  readonly batch: Batch;
  readonly arena: Arena;
  readonly evaluation: EvalContext;
}

/** The rows whose results are being computed: one input batch's. `arena` lasts until they have been yielded. */
export interface RowSpan {
  readonly start: number;
  readonly end: number;
  readonly length: number;
  readonly arena: Arena;
}

/**
 * A window function at work. It is given every span in turn, and gives its results in one piece, or in several where
 * one would be too large. Each is borrowed until the next is asked for.
 */
export type WindowEvaluator = (span: RowSpan) => AsyncGenerator<Column, void>;

/** Reads a window's input only as far as some function looks ahead, and puts what each needs of it in row buffers. */
export class WindowInput extends Composite {
  readonly context: Context;
  readonly #input: AsyncIterator<InputBatch>;
  readonly #recorders: ((input: InputBatch) => void)[] = [];

  constructor(context: Context, input: AsyncIterable<InputBatch>) {
    super();
    this.context = context;
    this.#input = input[Symbol.asyncIterator]();
  }

  /** A row buffer of what `record` makes of each input batch. Row buffers are filled in the order of their creation. */
  rowBuffer(record: (input: InputBatch) => Batch | Column): RowBuffer {
    const rowBuffer = this.own(new RowBuffer(this.context, () => this.#advance()));
    this.#recorders.push((input) => {
      const rows = record(input);
      rowBuffer.append(input.arena, 'columns' in rows ? rows : { length: rows.length, columns: [rows] });
    });
    return rowBuffer;
  }

  async close(): Promise<void> {
    this.free();
    await this.#input.return?.();
  }

  async #advance(): Promise<boolean> {
    const { done, value } = await this.#input.next();
    if (done) return false;
    for (const record of this.#recorders) record(value);
    await this.context.pause();
    return true;
  }
}
