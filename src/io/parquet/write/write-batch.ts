import { flatBytes } from '../../../compute/column/batch-limits.js';
import { ColumnBuilder } from '../../../compute/column/builder.js';
import { type Batch, type Column, releaseBatch, retainBatch } from '../../../compute/column/column.js';
import type { Account } from '../../../memory/account.js';
import type { Arena } from '../../../memory/arena.js';
import { PAGE_ROWS } from './page-encoder.js';

/** Rows that make a fair page by themselves need not be copied next to others. */
const FAIR_PAGE_ROWS = PAGE_ROWS / 3;
/** They are still copied if their blocks are over this many times their size, as when they are a slice of more. */
const MOST_SLACK = 2;

const alone = (column: Column): Batch => ({ length: column.length, columns: [column] });

/** One column of a write batch. */
class ColumnBuffer {
  /** Its rows in runs, each retained. */
  readonly runs: Column[] = [];
  bytes = 0;
  readonly #account: Account;
  #builder: ColumnBuilder | undefined;

  constructor(account: Account) {
    this.#account = account;
  }

  add(scratch: Arena, column: Column): void {
    const { allocator } = this.#account;
    const bytes = flatBytes(scratch, column, 0, column.length);
    this.bytes += bytes;
    if (column.length >= FAIR_PAGE_ROWS) {
      if (retainBatch(allocator, alone(column)) <= MOST_SLACK * bytes) {
        this.close();
        this.runs.push(column);
        return;
      }
      releaseBatch(allocator, alone(column));
    }
    this.#builder ??= new ColumnBuilder(this.#account, column.storage);
    this.#builder.append(scratch, column);
  }

  close(): void {
    if (!this.#builder) return;
    const { column } = this.#builder;
    retainBatch(this.#account.allocator, alone(column));
    this.runs.push(column);
    this.#dropBuilder();
  }

  free(): void {
    this.#dropBuilder();
    for (const run of this.runs.splice(0)) releaseBatch(this.#account.allocator, alone(run));
  }

  #dropBuilder(): void {
    this.#builder?.free();
    this.#builder = undefined;
  }
}

/** A few pages' worth of rows, kept until they are encoded. It evens out batches of any size. */
export class WriteBatch {
  rows = 0;
  readonly columns: readonly ColumnBuffer[];

  constructor(account: Account, columnCount: number) {
    this.columns = Array.from({ length: columnCount }, () => new ColumnBuffer(account));
  }

  /** What the rows would take without dictionaries. */
  get bytes(): number {
    return this.columns.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  add(scratch: Arena, batch: Batch): void {
    for (const [position, column] of this.columns.entries()) column.add(scratch, batch.columns[position]!);
    this.rows += batch.length;
  }

  /** Puts the last rows into the columns' runs. */
  close(): void {
    for (const column of this.columns) column.close();
  }

  free(): void {
    for (const column of this.columns) column.free();
  }
}
