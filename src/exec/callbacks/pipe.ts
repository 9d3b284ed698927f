import type { RecordBatch, Table } from 'apache-arrow';
import { type ArrowInput, batchesOf } from '../../io/arrow/source.js';
import { Arena } from '../../memory/arena.js';
import { callEach } from '../../streams/call-each.js';
import type { Schema } from '../../types/data-type.js';
import { selected } from '../executor/scan.js';
import type { CallbackBody, CallbackOpening } from '../planning.js';
import { openArrow } from '../sources/arrow-source.js';
import { closeWithRun } from './close-with-run.js';
import type { Callback } from './row-calls.js';

/** A function from batches to batches. Its signal aborts when the run is over. */
export type BatchTransform = (
  batches: AsyncIterable<RecordBatch>,
  context: { readonly signal: AbortSignal },
) => AsyncIterable<RecordBatch> | Iterable<RecordBatch> | Table;

/** Sends the input through a transform as Arrow batches, and reads what comes out as any stream of them. */
export function pipe(name: string, transform: BatchTransform, declared: Schema): CallbackBody {
  return async (opening) => {
    const { run, sampled } = opening;
    const output: ArrowInput = sampled
      ? transform(closeWithRun(run, exported(name, opening)), { signal: run.signal })
      : [];
    const expected = { caller: name, declared, schema: opening.resultColumns };
    const source = await openArrow(opening, output, expected, opening.reads);
    return { ...source, label: `Call ${name}`, resultColumns: source.schema };
  };
}

async function* exported(name: string, { run, id, input, reads }: CallbackOpening): AsyncGenerator<RecordBatch, void> {
  const { recordBatchExporter } = await import('../../io/arrow/export.js');
  using arena = new Arena(run.context(run.metrics.add(id, name)).account);
  const toRecordBatch = recordBatchExporter(reads);
  const chain = selected(run, id, input.chain(), reads).through({ op: 'arrow' }, run.metrics.add(id, 'arrow'));
  for await (const batch of chain.start()) {
    const recordBatch = toRecordBatch(arena, batch);
    arena.reset();
    yield recordBatch;
  }
}

/** The transform that calls a function on each batch, for a batch or a table. */
export function mapBatches({ call, concurrency, ordered }: Callback<RecordBatch>): BatchTransform {
  return async function* (batches, { signal }) {
    const calls = callEach(batches, {
      open: (batch) => ({ items: [batch], weight: 1 }),
      call,
      // The number of batches is bounded, and that bounds their results.
      weigh: () => 0,
      underPressure: () => false,
      concurrency,
      ordered,
      sampling: false,
      signal,
    });
    for await (const outcomes of calls) {
      // Whatever is not a batch is refused where the output is read.
      for (const { results } of outcomes) yield* results.flatMap(batchesOf) as RecordBatch[];
    }
  };
}
