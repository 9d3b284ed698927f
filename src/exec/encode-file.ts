import type { Batches } from '../compute/column.js';
import type { FileWriter } from '../io/file-writer.js';
import type { Account } from '../memory/account.js';
import type { Schema } from '../plan/types.js';
import { executeInto, type Hooks, type Plan } from './execute.js';
import type { Operation } from './fragment.js';
import type { CheckedOptions } from './options.js';
import type { Run } from './run.js';

/** A format that is encoded in two parts: a stage on every thread, and then a writer for each file. */
export interface StagedFormat {
  readonly stage: Operation;
  /** `schema` is that of the rows before the stage. */
  open(account: Account, schema: Schema): FileWriter;
}

/** The bytes of a plan as one file, in chunks that are the consumer's to keep. */
export function encodeFile(
  plan: Plan,
  options: CheckedOptions,
  hooks: Hooks,
  { stage, open }: StagedFormat,
): AsyncIterable<Uint8Array> {
  async function* encode(run: Run, schema: Schema, staged: Batches): AsyncGenerator<Uint8Array, void> {
    const { account, pause } = run.context(run.meter('output'));
    const writer = open(account, schema);
    try {
      for await (const batch of staged) {
        run.counters.rows += batch.length;
        yield* writer.write(batch);
        await pause();
      }
      yield* writer.end();
    } finally {
      writer.free();
    }
  }
  return executeInto(plan, options, encode, hooks, stage);
}
