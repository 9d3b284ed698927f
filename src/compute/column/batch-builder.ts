import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import { Freeable } from '../../memory/freeable.js';
import { ColumnBuilder } from './builder.js';
import type { Batch } from './column.js';

/** A batch of any size that grows by appending. It owns its memory. */
export class BatchBuilder extends Freeable {
  length = 0;
  readonly #account: Account;
  #columns: ColumnBuilder[] | undefined;

  constructor(account: Account) {
    super();
    this.#account = account;
  }

  /** The rows so far. The next `append` may move them. */
  get batch(): Batch {
    return { length: this.length, columns: this.#columns?.map(({ column }) => column) ?? [] };
  }

  /** The size of the rows so far, without the room for more. */
  get bytes(): number {
    return this.#columns?.reduce((sum, { bytes }) => sum + bytes, 0) ?? 0;
  }

  /**
   * `expected` is the size that it will reach, if that is known, so that it need not move as it grows. Only then can a
   * column have `copies`, as in `ColumnBuilder.append`.
   */
  append(
    scratch: Arena,
    batch: Batch,
    expected?: { readonly rows: number; readonly dataBytes: readonly number[] },
    copies?: readonly (number[] | undefined)[],
  ): void {
    const first = !this.#columns;
    this.#columns ??= batch.columns.map(({ storage }) => new ColumnBuilder(this.#account, storage));
    for (const [position, builder] of this.#columns.entries()) {
      if (first && expected) builder.reserve(expected.rows, expected.dataBytes[position]!);
      builder.append(scratch, batch.columns[position]!, copies?.[position]);
    }
    this.length += batch.length;
  }

  /** Drops the rows, and keeps their memory for the next. */
  clear(): void {
    for (const builder of this.#columns ?? []) builder.clear();
    this.length = 0;
  }

  free(): void {
    for (const builder of this.#columns ?? []) builder.free();
    this.#columns = undefined;
    this.length = 0;
  }
}
