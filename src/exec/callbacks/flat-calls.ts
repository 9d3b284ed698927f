import { SpillwayError } from '../../errors/spillway-error.js';
import { ConversionError, describe } from '../../io/rows/conversion-error.js';
import type { Row } from '../../io/rows/reader.js';
import { isThenable } from '../../streams/call-each.js';
import { isIterable, iteratorOf } from '../../streams/iterator-of.js';
import type { MaybePromise } from '../../streams/maybe-promise.js';
import { type AnyIterator, leave } from '../../streams/one-shot.js';
import type { GatheredRows, OpenCall } from './gathered-rows.js';
import type { Callback } from './row-calls.js';

/** Is told of an input row before the function sees it, and may ask to see each row that is made of it. */
export type RowWatcher = (input: Row) => ((result: unknown) => void) | undefined;

interface Reading {
  readonly call: OpenCall;
  readonly iterator: AnyIterator;
  readonly watch: ReturnType<RowWatcher>;
  isPulling: boolean;
}

/**
 * Calls the function of `flatMapRows`, and reads what it gives into `gathered`. A call lasts until its last row has been
 * read, so the step's concurrency bounds the iterators that are open.
 */
export class FlatCalls {
  readonly #user: Callback<Row>['call'];
  readonly #gathered: GatheredRows;
  readonly #watcher: RowWatcher;
  /** The iterators that have had to wait, and have not ended. */
  readonly #open = new Set<Reading>();
  #isClosed = false;

  constructor(user: Callback<Row>['call'], gathered: GatheredRows, watcher: RowWatcher) {
    this.#user = user;
    this.#gathered = gathered;
    this.#watcher = watcher;
  }

  /** It makes no promise where the function makes none and its rows fit the table. */
  readonly call: Callback<Row>['call'] = (input, context): MaybePromise<void> => {
    const call = this.#gathered.start();
    const watch = this.#watcher(input);
    const user = this.#user;
    const result = user(input, context);
    if (!isThenable(result)) return this.#read(call, result, watch);
    return Promise.resolve(result).then((rows) => this.#read(call, rows, watch));
  };

  /** Closes the open iterators. One that is stuck is told to close, but not waited for. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const open = [...this.#open];
    this.#open.clear();
    for (const { iterator, isPulling } of open) if (isPulling) void leave(iterator);
    await Promise.all(open.filter(({ isPulling }) => !isPulling).map(({ iterator }) => leave(iterator)));
  }

  #read(call: OpenCall, rows: unknown, watch: Reading['watch']): MaybePromise<void> {
    if (!isIterable(rows)) {
      throw new SpillwayError(
        'INVALID_VALUE',
        `${this.#gathered.placeOf(call.number)}: the function must give an array or another iterable of rows, but it ` +
          `gave ${describe(rows)}. Return [row] for one row, and [] for none.`,
      );
    }
    const reading: Reading = { call, iterator: iteratorOf(rows), watch, isPulling: false };
    if (this.#isClosed) return leave(reading.iterator);
    while (this.#gathered.hasRoomFor(call)) {
      const next = reading.iterator.next();
      if ('then' in next) return this.#readRest(reading, next);
      if (!this.#take(reading, next)) return;
    }
    return this.#readRest(reading);
  }

  async #readRest(reading: Reading, first?: ReturnType<AnyIterator['next']>): Promise<void> {
    const gathered = this.#gathered;
    this.#open.add(reading);
    for (let pulled = first; ; pulled = undefined) {
      while (!pulled && !this.#isClosed && !gathered.hasRoomFor(reading.call)) await gathered.untilChange();
      if (this.#isClosed) return;
      pulled ??= reading.iterator.next();
      reading.isPulling = true;
      const next = 'then' in pulled ? await pulled : pulled;
      reading.isPulling = false;
      if (this.#isClosed || !this.#take(reading, next)) break;
    }
    this.#open.delete(reading);
  }

  /** Hands on what an iterator has given. False at its end. */
  #take(reading: Reading, next: IteratorResult<unknown>): boolean {
    const { call, watch } = reading;
    if (next.done) {
      this.#gathered.finish(call);
      return false;
    }
    try {
      this.#gathered.add(call, next.value);
    } catch (error) {
      this.#open.add(reading);
      throw error instanceof ConversionError ? error.toError(() => this.#gathered.placeOf(call.number)) : error;
    }
    watch?.(next.value);
    return true;
  }
}
