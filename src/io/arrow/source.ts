import type { RecordBatch, Table } from 'apache-arrow';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { describeValue, invalidPlan } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import { abortable, unlessAborted } from '../../streams/abortable.js';
import { isIterable } from '../../streams/iterator-of.js';
import { type AnyIterator, leave, OneShots } from '../../streams/one-shot.js';
import { namesOf, type Schema } from '../../types/data-type.js';
import { withDeclared } from '../../types/declared-columns.js';
import { fromArrowSchema } from './schema.js';
import { type Target, unify } from './unify.js';

/** An Arrow table or record batch, or any iterable, Node stream or web stream of record batches. */
export type ArrowInput = Table | RecordBatch | Iterable<RecordBatch> | AsyncIterable<RecordBatch>;

/** What is known of the batches before the first. */
export interface ExpectedBatches {
  /** What messages call the step that takes them. */
  readonly caller?: string;
  /** The types that some or all columns are to be read as. */
  readonly declared?: Schema;
  /** All the columns, if the first batch is not to decide them. */
  readonly schema?: Schema | undefined;
  /** Whether every column reaches the result, so that one which the first batch lacks would be missed. */
  readonly wantsAll?: boolean;
}

/** An input whose first batch has been asked for. */
interface Started {
  readonly first: Promise<RecordBatch | undefined>;
  readonly rest: AnyIterator;
}

const oneShots = new OneShots<Started>();

/** By shape, since the batch may come from another copy of apache-arrow. */
export function hasSchema(value: unknown): value is Table | RecordBatch {
  return (
    Array.isArray((value as Partial<RecordBatch> | null | undefined)?.schema?.fields) && 'numRows' in (value as object)
  );
}

/** The batches of a table, or anything else by itself. */
export function batchesOf(value: unknown): readonly unknown[] {
  return hasSchema(value) && 'batches' in value ? value.batches : [value];
}

function checkBatch(value: unknown, caller: string): RecordBatch {
  if (hasSchema(value) && !('batches' in value)) return value;
  throw new SpillwayError('INVALID_VALUE', `${caller}() takes Arrow record batches, but got ${describeValue(value)}.`);
}

function start(rest: AnyIterator, caller: string): Started {
  const pull = async (): Promise<RecordBatch | undefined> => {
    const next = await rest.next();
    return next.done ? undefined : checkBatch(next.value, caller);
  };
  return { first: pull(), rest };
}

/** Batches from other code, for one run. The first is taken early to learn the schema, and then replayed. */
export class ArrowSource {
  readonly schema: Schema;
  /** Whether it ended before it showed a schema. */
  readonly isEmpty: boolean;
  readonly #input: ArrowInput;
  readonly #caller: string;
  readonly #target: Target;
  readonly #rest: AnyIterator;
  #first: RecordBatch | undefined;
  /** False once the closing of `#rest` is up to `read`, or to a later run. */
  #mustClose = true;

  /** With `inspecting`, a stream is left for the next run, first batch and all. */
  static async open(
    input: ArrowInput,
    signal: AbortSignal,
    inspecting: boolean,
    { caller = 'from', declared = [], schema, wantsAll = true }: ExpectedBatches = {},
  ): Promise<ArrowSource> {
    const expected = { caller, declared, schema, wantsAll };
    if (hasSchema(input)) return new ArrowSource(input, expected, input, batchesOf(input).values());
    if (!isIterable(input)) {
      throw invalidPlan(`${caller}() needs an Arrow table or batch, or an iterable or stream of batches.`);
    }
    const { started, kept } = oneShots.claim(input, inspecting, (iterator) => start(iterator, caller));
    try {
      const first = await unlessAborted(started.first, signal);
      const source = new ArrowSource(input, expected, first, started.rest, first);
      source.#mustClose = !kept;
      return source;
    } catch (error) {
      if (!kept) void leave(started.rest); // Not waited for: the source may be stuck.
      throw error;
    }
  }

  private constructor(
    input: ArrowInput,
    { caller, declared, schema, wantsAll }: Required<Omit<ExpectedBatches, 'schema'>> & ExpectedBatches,
    model: Table | RecordBatch | undefined,
    rest: AnyIterator,
    first?: RecordBatch,
  ) {
    this.schema = schema ?? withDeclared(model ? fromArrowSchema(model.schema) : [], declared);
    this.isEmpty = !model || (model.numRows === 0 && model.schema.fields.length === 0 && !first);
    this.#input = input;
    this.#caller = caller;
    this.#target = { schema: this.schema, declared: namesOf(declared), wantsAll };
    this.#rest = rest;
    this.#first = first;
  }

  async *read(
    context: Context,
    fields: Schema,
    signal: AbortSignal,
    progress: { fraction: number | undefined },
  ): Batches {
    const { importBatch, rowsWithin } = await import('./import.js');
    using arena = new Arena(context.account);
    const total = hasSchema(this.#input) ? this.#input.numRows : undefined;
    let rows = 0;
    for await (const value of abortable(this.#replay(), signal)) {
      const batch = checkBatch(value, this.#caller);
      if (batch.numRows === 0) {
        await context.pause(); // Or a source of nothing else would never let an abort in.
        continue;
      }
      const { stored, finish } = unify(batch, fields, this.#target);
      for (let start = 0, count = 0; start < batch.numRows; start += count) {
        await context.pause();
        arena.reset();
        count = rowsWithin(batch, stored, start, context.limits);
        yield finish(arena, importBatch(arena, batch, stored, start, count));
        rows += count;
        progress.fraction = total && rows / total;
      }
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
