import type { RecordBatch, Table } from 'apache-arrow';
import { recordBatchExporter } from '../../io/arrow/export.js';
import { type ArrowInput, batchesOf } from '../../io/arrow/source.js';
import { Arena } from '../../memory/arena.js';
import { columnReference } from '../../plan/bound/expressions.js';
import { callEach } from '../../streams/call-each.js';
import type { Schema } from '../../types/data-type.js';
import { openArrow } from '../sources/sources.js';
import type { CallbackBody, Opening } from '../subplans.js';
import { closeWithRun } from './close-with-run.js';
import type { Callback } from './row-calls.js';

/** A function from batches to batches. Its signal aborts when the run is over. */
export type BatchTransform = (
  batches: AsyncIterable<RecordBatch>,
  context: { readonly signal: AbortSignal },
) => AsyncIterable<RecordBatch> | Iterable<RecordBatch> | Table;

/** Sends the input through a transform as Arrow batches, and reads what comes out as any stream of them. */
export function pipe(name: string, transform: BatchTransform, declared: Schema): CallbackBody {
  return {
    async open(opening) {
      const { run, demand, sampled } = opening;
      const output: ArrowInput = sampled
        ? transform(closeWithRun(run, exported(name, opening)), { signal: run.signal })
        : [];
      return {
        ...(await openArrow(run, output, false, demand, { caller: name, declared }, opening.reads)),
        label: `Call ${name}`,
      };
    },
  };
}

async function* exported(name: string, { run, input, reads }: Opening): AsyncGenerator<RecordBatch, void> {
  const arena = new Arena(run.context(run.addMetrics(name)).account);
  const toRecordBatch = recordBatchExporter(reads);
  const chosen = input.flow().through({ op: 'project', expressions: reads.map(columnReference) }, reads);
  try {
    for await (const batch of chosen.through({ op: 'arrow' }, reads).batches()) {
      const recordBatch = toRecordBatch(arena, batch);
      arena.reset();
      yield recordBatch;
    }
  } finally {
    arena.clear();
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
