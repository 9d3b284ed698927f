// Puts the rows of calls that run side by side into tables, one batch each.
//
// The call whose turn it is adds its rows straight to the open table, and without an order every call does. The others
// hold theirs until their turn, up to a batch's worth between them. Calls go on only while the consumer waits for a
// table, so what is held is bounded however many rows a call has, and however slow the consumer is.
import type { BatchLimits } from '../../compute/column/batch-limits.js';
import { type PlaceOf, placing } from '../../io/rows/conversion-error.js';
import { copyOfRow, isRecord, RowTable, sizeOf } from '../../io/rows/row-table.js';
import { LINGER_MS, SAMPLE_LINGER_MS, SLOW_SAMPLE_MS } from '../../streams/linger.js';
import { Notify } from '../../streams/notify.js';

/** One call, from its start until its last row is in a table. */
export interface OpenCall {
  /** The number of its input row, from 1. */
  readonly number: number;
  /** The rows that wait for its turn. There is no list once it has its turn. */
  held: unknown[] | undefined;
  isDone: boolean;
}

/** Rows for one batch, and the input row that each came from. */
export interface GatheredTable {
  readonly rows: RowTable;
  readonly placeOf: PlaceOf;
}

export class GatheredRows {
  readonly #name: string;
  readonly #ordered: boolean;
  readonly #consumer = new Notify();
  /** With an order, the calls whose rows are not all in a table. The first has its turn. */
  readonly #queue: OpenCall[] = [];
  #blocked: (() => void)[] = [];
  #rows = new RowTable();
  #numbers: number[] = [];
  #limits: BatchLimits = { rows: 0, bytes: 0 };
  #held = { rows: 0, bytes: 0 };
  #started = 0;
  #underWay = 0;
  #ended = false;
  #failure: { readonly error: unknown } | undefined;

  /** `name` is that of the step, for messages. */
  constructor(name: string, ordered: boolean) {
    this.#name = name;
    this.#ordered = ordered;
  }

  /** Calls must start in the order of their input rows. */
  start(): OpenCall {
    const call: OpenCall = { number: ++this.#started, held: this.#queue.length > 0 ? [] : undefined, isDone: false };
    if (this.#ordered) this.#queue.push(call);
    this.#underWay++;
    return call;
  }

  /** Where a call's rows come from, as messages say it. */
  placeOf(number: number): string {
    return `${this.#name}(), result of row ${number}`;
  }

  hasRoomFor({ held }: OpenCall): boolean {
    if (!held) return this.#wantsMore;
    return this.#held.rows < this.#limits.rows && this.#held.bytes < this.#limits.bytes;
  }

  /** Resolves when there may be room again, or when the rows have ended. */
  untilChange(): Promise<void> {
    this.#consumer.notify();
    return new Promise((resolve) => this.#blocked.push(resolve));
  }

  /** Takes a row as it is now, so the call may change it to make its next. A misfit is a `ConversionError`. */
  add({ held, number }: OpenCall, row: unknown): void {
    if (held) {
      held.push(isRecord(row) ? copyOfRow(row) : row);
      this.#held.rows++;
      this.#held.bytes += Math.min(sizeOf(row), Number.MAX_SAFE_INTEGER);
    } else {
      this.#rows.add(row, true);
      if (this.#numbers.push(number) === 1) this.#consumer.notify();
    }
  }

  /** Ends a call, and passes its turn on. The rows that were held may take the table up to twice its limits. */
  finish(call: OpenCall): void {
    call.isDone = true;
    this.#underWay--;
    while (this.#queue[0]?.isDone) {
      this.#queue.shift();
      if (this.#queue.length > 0) this.#giveTurn(this.#queue[0]!);
    }
  }

  /** There will be no more calls. With a failure, the rows that have not been taken are dropped. */
  end(failure?: { readonly error: unknown }): void {
    this.#ended = true;
    this.#failure ??= failure;
    this.#consumer.notify();
    this.#unblock();
  }

  /** The next rows, once they fill `limits` or have waited long enough. The table is empty only at the end. */
  async take(limits: BatchLimits, isSample: boolean): Promise<GatheredTable> {
    let ticker: NodeJS.Timeout | undefined;
    let since = 0;
    this.#limits = limits;
    this.#unblock();
    for (; this.#wantsMore && !this.#ended; await this.#consumer.wait()) {
      if (this.#rows.length === 0) continue;
      since ||= performance.now();
      const patience = !isSample ? LINGER_MS : this.#underWay > 0 ? SLOW_SAMPLE_MS : SAMPLE_LINGER_MS;
      if (performance.now() - since >= patience) break;
      ticker ??= setInterval(() => this.#consumer.notify(), LINGER_MS);
    }
    clearInterval(ticker);
    this.#limits = { rows: 0, bytes: 0 };
    if (this.#failure) throw this.#failure.error;
    const [rows, numbers] = [this.#rows, this.#numbers];
    [this.#rows, this.#numbers] = [new RowTable(), []];
    return { rows, placeOf: (row) => this.placeOf(numbers[row]!) };
  }

  get #wantsMore(): boolean {
    return this.#rows.length < this.#limits.rows && this.#rows.bytes < this.#limits.bytes;
  }

  #giveTurn(call: OpenCall): void {
    const held = call.held!;
    call.held = undefined;
    placing(
      () => this.placeOf(call.number),
      () => {
        for (const row of held) {
          this.add(call, row);
          this.#held.bytes -= sizeOf(row);
        }
      },
    );
    this.#held.rows -= held.length;
    this.#consumer.notify();
    this.#unblock();
  }

  #unblock(): void {
    const blocked = this.#blocked;
    this.#blocked = [];
    for (const resume of blocked) resume();
  }
}
