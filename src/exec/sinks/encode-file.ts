import type { Context } from '../../compute/context.js';
import type { FileWriter } from '../../io/write/file-writer.js';
import type { MaybePromise } from '../../streams/maybe-promise.js';
import type { Schema } from '../../types/data-type.js';
import { type OutputEncoding, type Plan, startRows } from '../execute.js';
import { measured, waitedFor } from '../metrics/timing.js';
import type { Operation } from '../parallel/operators.js';
import type { Run } from '../run/run.js';

/** What the files of one run share. They are written one after another. */
export interface FileWriters<Writer = FileWriter> {
  readonly context: Context;
  open(): Writer;
  /** Stops any work on other threads, which must be over before an unfinished writer is freed. */
  close?(): Promise<void>;
}

/** A format with its options. An operator encodes the batches on any thread, and a writer makes each file of them. */
export interface FileFormat {
  readonly operator?: Operation;
  /** What its files' names end in. */
  readonly extension: string;
  /** `schema` is that of the rows before the operator. A writer holds back at most about `stepBytes` of its file. */
  start(run: Run, schema: Schema, stepBytes: number): MaybePromise<FileWriters>;
}

/** The bytes of a plan as one file, in chunks that are the consumer's to keep. None comes before the first rows. */
export function encodeFile(plan: Plan, format: FileFormat): OutputEncoding<Uint8Array> {
  const encode: OutputEncoding<Uint8Array>['encode'] = async function* (run, [chain], count) {
    const { schema } = chain!;
    const encoded = startRows(run, chain!, format.operator);
    const { context, open, close } = await format.start(run, schema, Infinity);
    const writer = open();
    try {
      for await (const batch of measured(waitedFor(encoded, context), context)) {
        yield* writer.write(batch);
        count(batch.length);
        await context.pause();
      }
      yield* writer.end();
    } finally {
      await close?.();
      writer.free();
    }
  };
  return { plans: [plan], encode };
}
