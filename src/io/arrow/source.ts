import type { RecordBatch, Table } from 'apache-arrow';
import type { Batches } from '../../compute/column.js';
import type { Context } from '../../compute/context.js';
import { SpillwayError } from '../../errors.js';
import { Arena } from '../../memory/arena.js';
import type { Schema } from '../../plan/types.js';
import { abortable, unlessAborted } from '../../streams/abortable.js';
import { iteratorOf } from '../../streams/iterator-of.js';
import { importBatch, rowsWithin } from './import.js';
import { fromArrowSchema } from './schema.js';

/** An Arrow table or record batch, or any iterable, Node stream or web stream of record batches. */
export type ArrowInput = Table | RecordBatch | Iterable<RecordBatch> | AsyncIterable<RecordBatch>;

/** An input whose first batch has been asked for. */
interface Started {
  readonly first: Promise<RecordBatch | undefined>;
  readonly rest: Iterator<unknown> | AsyncIterator<unknown>;
}

/** Inputs that can be read only once and have been; or their start, if only that was looked at. */
const oneShots = new WeakMap<object, Started | 'used'>();
/** An iterable that hands out the same iterator again is one-shot too, though nothing about it says so. */
const iterators = new WeakSet<object>();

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

function usedUp(): SpillwayError {
  return new SpillwayError(
    'INVALID_PLAN',
    'This stream has been read by an earlier run. Make a new stream for each run.',
  );
}

function start(input: Iterable<unknown> | AsyncIterable<unknown>): Started {
  if (!(Symbol.asyncIterator in input || Symbol.iterator in input)) {
    throw new SpillwayError(
      'INVALID_PLAN',
      'from() needs an Arrow table or batch, or an iterable or stream of batches.',
    );
  }
  const rest = iteratorOf(input);
  if (iterators.has(rest)) throw usedUp();
  iterators.add(rest);
  const pull = async (): Promise<RecordBatch | undefined> => {
    const next = await rest.next();
    return next.done ? undefined : checkBatch(next.value);
  };
  return { first: pull(), rest };
}

/** The run has its outcome by now, so a failure to close is of no interest. */
async function leave(rest: Started['rest']): Promise<void> {
  try {
    await rest.return?.();
  } catch {}
}

/** Batches from other code, for one run. The first is taken early to learn the schema, and then replayed. */
export class ArrowSource {
  readonly schema: Schema;
  readonly #input: ArrowInput;
  readonly #rest: Started['rest'];
  #first: RecordBatch | undefined;
  /** False once the closing of `#rest` is up to `read`, or to a later run. */
  #mustClose = true;

  /** With `inspecting`, a stream is left for the next run, first batch and all. */
  static async open(input: ArrowInput, signal: AbortSignal, inspecting: boolean): Promise<ArrowSource> {
    if (hasSchema(input)) return new ArrowSource(input, input, ('batches' in input ? input.batches : [input]).values());
    const earlier = oneShots.get(input);
    if (earlier === 'used') throw usedUp();
    const started = earlier ?? start(input);
    const kept = inspecting && isOneShot(input);
    if (isOneShot(input)) oneShots.set(input, kept ? started : 'used');
    try {
      const first = await unlessAborted(started.first, signal);
      const source = new ArrowSource(input, first, started.rest, first);
      source.#mustClose = !kept;
      return source;
    } catch (error) {
      if (!kept) void leave(started.rest); // Not waited for: the source may be stuck.
      throw error;
    }
  }

  private constructor(
    input: ArrowInput,
    model: Table | RecordBatch | undefined,
    rest: Started['rest'],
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
    let rows = 0;
    try {
      for await (const value of abortable(this.#replay(), signal)) {
        const batch = checkBatch(value);
        if (batch.numRows === 0) await context.pause(); // Or a source of nothing else would never let an abort in.
        for (let start = 0, count = 0; start < batch.numRows; start += count) {
          await context.pause();
          arena.reset();
          count = rowsWithin(batch, fields, start, context.limits);
          yield importBatch(arena, batch, fields, start, count);
          rows += count;
          progress.fraction = total && rows / total;
        }
      }
    } finally {
      arena.clear();
    }
  }

  async close(): Promise<void> {
    if (this.#mustClose) await leave(this.#rest);
  }

  #replay(): AsyncIterable<unknown> {
    this.#mustClose = false;
    const next = async (): Promise<IteratorResult<unknown>> => {
      const value = this.#first;
      this.#first = undefined;
      return value ? { value } : this.#rest.next();
    };
    const stop = async (): Promise<IteratorResult<unknown>> =>
      (await this.#rest.return?.()) ?? { done: true, value: undefined };
    return { [Symbol.asyncIterator]: () => ({ next, return: stop }) };
  }
}
