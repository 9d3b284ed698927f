import { pickColumns } from '../../compute/cast/pick-columns.js';
import { flatBytes } from '../../compute/column/batch-limits.js';
import { type Batch, releaseBatch, retainBatch } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { RowLayout } from '../../io/rows/build.js';
import { type Row, rowReader } from '../../io/rows/reader.js';
import { copyOfRow, isRecord, sizeOf } from '../../io/rows/row-table.js';
import { Arena } from '../../memory/arena.js';
import { type CallResults, callEach } from '../../streams/call-each.js';
import type { Schema } from '../../types/data-type.js';
import { namesOf } from '../../types/data-type.js';
import type { CallbackOpening } from '../planning.js';
import { closeWithRun } from './close-with-run.js';

/** The user's function, and how to call it. */
export interface Callback<Item> {
  /** The name of the step. */
  readonly name: string;
  readonly call: (item: Item, context: { readonly signal: AbortSignal }) => unknown;
  readonly concurrency: number;
  readonly ordered: boolean;
}

/** Rows of the input, which are kept until their results are consumed. */
export interface HeldRows {
  readonly batch: Batch;
  /** How many rows came before. */
  readonly before: number;
}

export type RowOutcome = CallResults<HeldRows, unknown>;

/** Row objects made this many at a time die young, which halves their cost. It is also the size of a sample. */
export const ROWS_AT_ONCE = 1024;

/**
 * Starts the input, and calls the function on each of its rows. With `infers`, the first outcomes are a sample.
 * `signal` stops the calls, and must abort when the run's does.
 */
export function callRows(
  { run, id, input, reads }: CallbackOpening,
  { account, limits }: Context,
  { call, concurrency, ordered }: Callback<Row>,
  infers: boolean,
  signal = run.signal,
): AsyncIterableIterator<RowOutcome[]> {
  const { schema } = input;
  const chain = input.chain().through({ op: 'resize', rows: ROWS_AT_ONCE }, run.metrics.add(id, 'resize'));
  const batches = closeWithRun(run, chain.start());
  const readRows = rowReader(reads);
  const arena = new Arena(account);
  run.defer(() => arena.free());
  let rowsSeen = 0;

  function open(batch: Batch) {
    const { length, columns } = batch;
    const items = readRows(arena, pickColumns(arena, batch, schema, reads));
    const bytes = columns.reduce((sum, column) => sum + flatBytes(arena, column, 0, length), 0);
    const before = rowsSeen;
    arena.reset();
    rowsSeen += length;
    retainBatch(run.allocator, batch);
    const weight = Math.max(length / ROWS_AT_ONCE, bytes / limits.bytes);
    return { batch, before, items, weight, release: () => releaseBatch(run.allocator, batch) };
  }

  const outcomes = callEach<Batch, Row, HeldRows, unknown>(batches, {
    open,
    call,
    keep: (result) => (infers && isRecord(result) ? copyOfRow(result) : result),
    weigh: (result) => (infers ? sizeOf(result) / limits.bytes : 0),
    underPressure: () => account.underPressure,
    concurrency,
    ordered,
    sampling: infers,
    signal,
  });
  return closeWithRun(run, outcomes);
}

/** The layout of the results, if an earlier opening has found it. */
export function fixedLayout({ resultColumns }: CallbackOpening, declared: Schema): RowLayout | undefined {
  return resultColumns && { schema: resultColumns, declared: namesOf(declared) };
}
