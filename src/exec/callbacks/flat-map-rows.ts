import { isDeepStrictEqual } from 'node:util';
import { pickColumns } from '../../compute/cast/pick-columns.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { buildBatch } from '../../io/rows/build.js';
import { inferLayout } from '../../io/rows/infer.js';
import type { Row } from '../../io/rows/reader.js';
import { copyOfRow } from '../../io/rows/row-table.js';
import { gatheringLimits, ROW_SAMPLE } from '../../io/rows/source.js';
import { Arena } from '../../memory/arena.js';
import { assumeColumns } from '../../plan/binder/columns/assumed-columns.js';
import { markUndeclared, undeclaredIn } from '../../plan/binder/columns/undeclared-columns.js';
import { onAbort } from '../../streams/on-abort.js';
import type { Schema } from '../../types/data-type.js';
import type { CallbackBody, CallbackOpening } from '../planning.js';
import type { OpenSource } from '../sources/source.js';
import { FlatCalls, type RowWatcher } from './flat-calls.js';
import { GatheredRows } from './gathered-rows.js';
import { type Callback, callRows, fixedLayout } from './row-calls.js';

/** Makes rows of all that a function gives for each row. */
export function flatMapRows(callback: Callback<Row>, declared: Schema): CallbackBody {
  return async (opening) => {
    const { run, demand, sampled } = opening;
    const metrics = run.metrics.add(opening.id, callback.name);
    const context = run.context(metrics);
    const arena = new Arena(context.account);
    run.defer(() => arena.free());
    const gathered = new GatheredRows(callback.name, callback.ordered);
    const unchanged = undeclaredIn(opening.reads);
    for (const { name } of declared) unchanged.delete(name);
    const stop = sampled ? startCalls(opening, context, callback, gathered, noticeChanges(unchanged)) : undefined;
    if (!stop) gathered.end();

    let table = await gathered.take(ROW_SAMPLE, true);
    const layout =
      fixedLayout(opening, declared) ??
      inferLayout(arena, table.rows, { declared, earlier: opening.schema }, table.placeOf);
    const known = markUndeclared(layout.schema, unchanged);
    const schema = table.rows.length > 0 ? known : assumeColumns(known, demand, opening.schema);
    unchanged.clear();

    async function* read(fields: Schema): Batches {
      try {
        while (table.rows.length > 0) {
          yield pickColumns(arena, buildBatch(arena, table.rows, layout, table.placeOf), layout.schema, fields);
          arena.reset();
          await context.pause();
          table = await gathered.take(gatheringLimits(context.limits), false);
        }
      } finally {
        arena.free();
        await stop?.();
      }
    }
    const scan: OpenSource['scan'] = ({ fields }) => ({ batches: () => read(fields) });
    return { label: `Call ${callback.name}`, schema, resultColumns: layout.schema, metrics, scan };
  };
}

/** Keeps in `unchanged` the undeclared columns that results only hand on, as `{ ...row }` does. The row type lacks them. */
function noticeChanges(unchanged: Set<string>): RowWatcher {
  return (input) => {
    if (unchanged.size === 0) return undefined;
    const before = copyOfRow(input);
    return (result) => {
      for (const name of unchanged) if (!isDeepStrictEqual(before[name], Object(result)[name])) unchanged.delete(name);
    };
  };
}

/** Starts the input and the calls, whose rows go to `gathered`. Returns the function that stops them. */
function startCalls(
  opening: CallbackOpening,
  context: Context,
  callback: Callback<Row>,
  gathered: GatheredRows,
  watcher: RowWatcher,
): () => Promise<void> {
  const { run } = opening;
  const calls = new FlatCalls(callback.call, gathered, watcher);
  const unwanted = new AbortController();
  const stopListening = onAbort(run.signal, () => unwanted.abort(run.signal.reason));
  const outcomes = callRows(opening, context, { ...callback, call: calls.call }, false, unwanted.signal);
  async function callAll(): Promise<void> {
    while (!(await outcomes.next()).done);
  }
  const ended = callAll().then(
    () => gathered.end(),
    (error: unknown) => gathered.end({ error }),
  );

  let stopping: Promise<unknown> | undefined;
  async function stop(): Promise<void> {
    if (!stopping) {
      // In this order, so that the abort is not taken for a failure, and a generator's `finally` finds it done.
      const left = outcomes.return?.();
      unwanted.abort();
      stopListening();
      stopping = Promise.all([calls.close(), left, ended]);
    }
    await stopping;
  }
  run.deferFirst(stop);
  return stop;
}
