// A thread's work on a text table: it decodes the chunks that it takes.
import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { flatSizeOf } from '../../compute/column/batch-limits.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
import { completeBatch, type FileConstants, storedFields } from '../table/file-constants.js';
import { type ChunkData, TextChunk } from './chunk.js';
import type { Decode, MakeDecoder, SummedBatch } from './parser.js';
import { type Rejection, rejectionOf } from './rejections.js';
import { decodeInOrder } from './valid-rows.js';

/** What every thread is told of a scan of text. */
export interface TextTask {
  readonly fields: Schema;
  /** As the format's parser made it. */
  readonly plan: unknown;
  /** Whether an invalid row is reported and passed over, or is an error. */
  readonly skipsInvalid: boolean;
}

export interface FileChunk extends ChunkData {
  readonly constants: FileConstants;
}

/** One chunk, or several small ones. */
export interface ChunkSplit {
  readonly chunks: readonly FileChunk[];
}

/** What the calling thread must hear of a chunk, in the order of the rows. */
export type ChunkNotice = { readonly rejection: Rejection } | { readonly summary: unknown };

/** About what a notice takes besides its text. */
const NOTICE_BYTES = 1024;

export async function* readChunks(
  context: Context,
  { fields, plan, skipsInvalid }: TextTask,
  makeDecoder: MakeDecoder,
  splits: AsyncIterable<ChunkSplit>,
  notify: (notice: ChunkNotice, bytes: number) => Promise<void>,
): Batches {
  const { account, limits } = context;
  using arena = new Arena(account);
  let decoder: { readonly stored: string; readonly decode: Decode<unknown, SummedBatch> } | undefined;
  /** The rows of a split of several chunks, which go on together. */
  using gathered = new BatchBuilder(account);

  function decodeOf({ constants }: FileChunk): Decode<unknown, SummedBatch> {
    // Nearly always, every file stores the same columns.
    const stored = constants.map(([place]) => place).join();
    if (decoder?.stored !== stored) {
      const decode = makeDecoder(plan as never, storedFields(fields, constants), context);
      decoder = { stored, decode: decode as Decode<unknown, SummedBatch> };
    }
    return decoder.decode;
  }

  function* flush(): Generator<Batch> {
    if (gathered.length > 0) yield gathered.batch;
    // The consumer may have retained the batch, so its memory cannot be reused.
    gathered.free();
  }

  for await (const { chunks } of splits) {
    for (const data of chunks) {
      using chunk = new TextChunk(account.allocator, data);
      for (const step of decodeInOrder(arena, chunk, limits, decodeOf(data))) {
        if ('error' in step) {
          yield* flush();
          if (!skipsInvalid || step.isFatal) throw step.error;
          const rejection = rejectionOf(chunk, step);
          await notify({ rejection }, NOTICE_BYTES + 2 * rejection.text.length);
        } else {
          const { batch, summary } = step.rows;
          const rows = batch.length > 0 ? completeBatch(arena, fields, data.constants, batch) : undefined;
          // A file's constants are written out for each row that is gathered, so those may outweigh the text by far.
          const bytes = rows && chunks.length > 1 && summary === undefined ? flatSizeOf(arena, rows) : Infinity;
          const fits = gathered.length + batch.length <= limits.rows && gathered.bytes + bytes <= limits.bytes;
          if (summary !== undefined || (rows && !fits)) yield* flush();
          if (summary !== undefined) await notify({ summary }, NOTICE_BYTES);
          if (rows && bytes <= limits.bytes) gathered.append(arena, rows);
          else if (rows) yield rows;
        }
        await context.pause();
      }
    }
    yield* flush();
  }
}
