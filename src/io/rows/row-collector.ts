import type { BatchLimits } from '../../compute/column/batch-limits.js';
import { unlessAborted } from '../../streams/abortable.js';
import { Notify } from '../../streams/notify.js';
import { type AnyIterator, leave } from '../../streams/one-shot.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import { ConversionError, type PlaceOf } from './conversion-error.js';
import { RowTable } from './row-table.js';

/**
 * Gathers the rows of an iterator, which gives them singly or in pages, while somebody waits for them. It belongs to no run, so that one which only wants
 * the schema can leave it to the next.
 */
export class RowCollector {
  /** The rows that have come and have not been taken. */
  table = new RowTable();
  /** How many rows came before those. */
  taken = 0;
  readonly #iterator: AnyIterator;
  readonly #mayReuse: boolean;
  readonly #changed = new Notify();
  #limits: BatchLimits = { rows: 0, bytes: 0 };
  /** The latest page, if it has rows that no table has had room for, and the first of those. */
  #page: readonly unknown[] | undefined;
  #inPage = 0;
  #waiting: Promise<void> | undefined;
  #state: 'idle' | 'pulling' | 'ended' | 'closed' = 'idle';
  #failure: { readonly error: unknown } | undefined;

  /** `mayReuse` says whether the iterator could change a row, or an object inside it, to make a later one. */
  constructor(iterator: AnyIterator, mayReuse: boolean) {
    this.#iterator = iterator;
    this.#mayReuse = mayReuse;
  }

  /** Names the rows of the present table. */
  get placeOf(): PlaceOf {
    const { taken } = this;
    return (row) => `fromRows(), row ${taken + row + 1}`;
  }

  /** Waits until the table is full or the rows end, or until its first row has waited for `lingerMs`. */
  fill(limits: BatchLimits, lingerMs: number, signal: AbortSignal): Promise<void> {
    this.#waiting ??= this.#fill(limits, lingerMs).finally(() => {
      this.#waiting = undefined;
    });
    return unlessAborted(this.#waiting, signal);
  }

  take(): RowTable {
    const { table } = this;
    this.table = new RowTable();
    this.taken += table.length;
    return table;
  }

  /** A source that is stuck is told to close, but not waited for. */
  async close(): Promise<void> {
    const state = this.#state;
    this.#state = 'closed';
    this.#changed.notify();
    if (state === 'idle') await leave(this.#iterator);
    else if (state === 'pulling') void leave(this.#iterator);
  }

  get #wantsMore(): boolean {
    return this.table.length < this.#limits.rows && this.table.bytes < this.#limits.bytes;
  }

  async #fill(limits: BatchLimits, lingerMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    let overdue = false;
    this.#limits = limits;
    if (this.#state === 'idle' && !this.#failure) void this.#pull();
    while (this.#state === 'pulling' && !overdue) {
      if (this.table.length > 0) {
        timer ??= setTimeout(() => {
          overdue = true;
          this.#changed.notify();
        }, lingerMs);
      }
      await this.#changed.wait();
    }
    clearTimeout(timer);
    // A pull that is under way keeps its rows for the next table, and is the last.
    this.#limits = { rows: 0, bytes: 0 };
    if (this.#failure) throw this.#failure.error;
  }

  #add(row: unknown): void {
    this.table.add(row, this.#mayReuse);
    if (this.table.length === 1) this.#changed.notify();
  }

  #addFromPage(page: readonly unknown[]): void {
    while (this.#inPage < page.length && this.#wantsMore) this.#add(page[this.#inPage++]);
    if (this.#inPage < page.length) return;
    this.#page = undefined;
    this.#inPage = 0;
  }

  /** One loop for many rows, since racing each against the timer would cost more than converting it. */
  async #pull(): Promise<void> {
    let ended = false;
    this.#state = 'pulling';
    try {
      while (this.#state === 'pulling' && this.#wantsMore) {
        if (this.#page) {
          this.#addFromPage(this.#page);
          continue;
        }
        const pulled = this.#iterator.next();
        const next = 'then' in pulled ? await pulled : pulled;
        ended = next.done === true;
        if (ended) break;
        if (!Array.isArray(next.value)) this.#add(next.value);
        else if (next.value.length > 0) this.#page = next.value;
        // Empty pages fill no table, so nothing else would let a timer or an abort have its turn.
        else await yieldIfDue();
      }
    } catch (error) {
      this.#failure = { error: error instanceof ConversionError ? error.toError(this.placeOf) : error };
    }
    if (this.#state === 'pulling') this.#state = ended ? 'ended' : 'idle';
    this.#changed.notify();
  }
}
