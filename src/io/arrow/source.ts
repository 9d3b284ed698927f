import type { RecordBatch, Table } from 'apache-arrow';
import type { Batches } from '../../compute/column.js';
import type { Context } from '../../compute/context.js';
import { SpillwayError } from '../../errors.js';
import { Arena } from '../../memory/arena.js';
import type { Schema } from '../../plan/types.js';
import { abortable, unlessAborted } from '../../streams/abortable.js';
import { importBatch, rowsWithin } from './import.js';
import { fromArrowSchema } from './schema.js';

/** An Arrow table or record batch, or any iterable, Node stream or web stream of record batches. */
export type ArrowInput = Table | RecordBatch | Iterable<RecordBatch> | AsyncIterable<RecordBatch>;

/** Inputs that can be read only once and have been; or their start, if only that was looked at. */
const oneShots = new WeakMap<object, ArrowSource | 'used'>();

/** By shape, since the batch may come from another copy of apache-arrow. */
function hasSchema(value: unknown): value is Table | RecordBatch {
  return (
    Array.isArray((value as Partial<RecordBatch> | null | undefined)?.schema?.fields) && 'numRows' in (value as object)
  );
}

function checkBatch(value: unknown): RecordBatch {
  if (hasSchema(value) && !('batches' in value)) return value;
  throw new SpillwayError('INVALID_VALUE', 'from() takes Arrow record batches, but its source gave something else.');
}

function isOneShot(input: object): boolean {
  return 'next' in input || 'readable' in input || 'getReader' in input;
}

/** Batches from other code, for one run. The first is taken early to learn the schema, and then replayed. */
export class ArrowSource {
  readonly schema: Schema;
  readonly #input: ArrowInput;
  readonly #rest: Iterator<unknown> | AsyncIterator<unknown>;
  #first: RecordBatch | undefined;
  #reading = false;

  static async open(input: ArrowInput, signal: AbortSignal): Promise<ArrowSource> {
    if (hasSchema(input)) return new ArrowSource(input, input, ('batches' in input ? input.batches : [input]).values());
    const earlier = oneShots.get(input);
    if (earlier === 'used') {
      throw new SpillwayError(
        'INVALID_PLAN',
        'This stream has been read by an earlier run. Make a new stream for each run.',
      );
    }
    if (isOneShot(input)) oneShots.set(input, 'used');
    if (earlier) return earlier;
    const rest = Symbol.asyncIterator in input ? input[Symbol.asyncIterator]() : input[Symbol.iterator]();
    try {
      const next = await unlessAborted(Promise.resolve(rest.next()), signal);
      const first = next.done ? undefined : checkBatch(next.value);
      return new ArrowSource(input, first, rest, first);
    } catch (error) {
      Promise.resolve(rest.return?.()).catch(() => {}); // Not waited for: the source may be stuck.
      throw error;
    }
  }

  private constructor(
    input: ArrowInput,
    model: Table | RecordBatch | undefined,
    rest: Iterator<unknown> | AsyncIterator<unknown>,
    first?: RecordBatch,
  ) {
    this.schema = model ? fromArrowSchema(model.schema) : [];
    this.#input = input;
    this.#rest = rest;
    this.#first = first;
  }

  async *read(
    context: Context,
    fields: Schema,
    signal: AbortSignal,
    progress: { fraction: number | undefined },
  ): Batches {
    const arena = new Arena(context.account);
    const total = hasSchema(this.#input) ? this.#input.numRows : undefined;
    let index = 0;
    let rows = 0;
    try {
      for await (const value of abortable(this.#replay(), signal)) {
        const batch = checkBatch(value);
        for (let start = 0, count = 0; start < batch.numRows; start += count) {
          await context.pause();
          arena.reset();
          count = rowsWithin(batch, fields, start, context.limits);
          yield { ...importBatch(arena, batch, fields, start, count), ordinal: { unit: 0, index: index++ } };
          rows += count;
          progress.fraction = total && rows / total;
        }
      }
    } finally {
      arena.clear();
    }
  }

  /** Leaves a stream for the next run, first batch and all. */
  async putBack(): Promise<void> {
    if (oneShots.has(this.#input)) oneShots.set(this.#input, this);
    else await this.close();
  }

  async close(): Promise<void> {
    if (!this.#reading) await Promise.resolve(this.#rest.return?.()).catch(() => {});
  }

  #replay(): AsyncIterable<unknown> {
    this.#reading = true;
    const next = async (): Promise<IteratorResult<unknown>> => {
      const value = this.#first;
      this.#first = undefined;
      return value ? { value } : this.#rest.next();
    };
    const leave = async (): Promise<IteratorResult<unknown>> =>
      (await this.#rest.return?.()) ?? { done: true, value: undefined };
    return { [Symbol.asyncIterator]: () => ({ next, return: leave }) };
  }
}
