// What a format of text supplies. Its work has two halves. The calling thread goes through the files in order and cuts
// them into chunks of whole rows, which takes little more than finding line breaks. Any thread then decodes a chunk.
import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Batch } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import type { Schema } from '../../types/data-type.js';
import type { RowSample } from '../table/estimate.js';
import type { ChunkData, TextChunk } from './chunk.js';
import type { TextWindow } from './window.js';

/** The calling thread's half, for one table and one run. */
export interface TextParser<Plan = unknown, Details = unknown, Summary = unknown> {
  /** Takes note of a file's rows for as long as the window gives any. */
  sample(window: TextWindow, sampling: Sampling): Promise<void>;
  /** Ends the sampling. The result has every declared column that is not optional. */
  settle(arena: Arena): Schema;
  /** What a decoder of some of those columns needs to know. It is cloned for each thread. */
  plan(fields: Schema): Plan;
  /** Cuts a file, of which these columns are to be read. */
  cut(window: TextWindow, fields: Schema, arena: Arena): AsyncIterable<ChunkData<Details>>;
  /** Hears of each summary that the decoders give, in the order of the rows. It may fail the run. */
  check?(summary: Summary): void;
}

export interface Sampling {
  readonly arena: Arena;
  /** Where the parser counts the rows that it samples. */
  readonly sizes: RowSample;
  /** Decodes a chunk, passing over invalid rows or failing at one as `onInvalid` says. */
  rowsOf<Details, Rows>(chunk: ChunkData<Details>, decode: Decode<Details, Rows>): Iterable<Rows>;
}

/** The other half: it makes the decoder of some columns, for one thread. */
export type MakeDecoder<Plan = never, Details = never, Summary = unknown> = (
  plan: Plan,
  fields: Schema,
  context: Pick<Context, 'account' | 'counters'>,
) => Decode<Details, SummedBatch<Summary>>;

/** Rows, and what the parser's `check` should hear before they are passed on. */
export interface SummedBatch<Summary = unknown> {
  readonly batch: Batch;
  readonly summary?: Summary | undefined;
}

/** The bytes of a chunk that one call of a decoder may look at. They are whole rows, or none. */
export interface DecodeRange {
  readonly from: number;
  readonly to: number;
  readonly limits: BatchLimits;
  /** Whether it lies in the `rest` of an invalid row. */
  readonly isRest: boolean;
}

/**
 * Decodes the first rows of a range, as many as the limits allow, into an arena that has just been reset. It must get
 * past `from` unless the range is empty. If it meets an invalid row, which need not be the first, it gives that instead.
 */
export type Decode<Details, Rows> = (
  arena: Arena,
  chunk: TextChunk<Details>,
  range: DecodeRange,
) => { readonly rows: Rows; readonly end: number } | InvalidRow;

/** A row that cannot be read, by its offsets in the chunk. Reading goes on from `end`, which is past `start`. */
export interface InvalidRow {
  readonly start: number;
  readonly end: number;
  readonly error: SpillwayError;
  /** If the row has run on into the rows after it, where that ends. The text from `end` to there is decoded by itself. */
  readonly rest?: number | undefined;
  /** Set if the row is sound, and the sample was too short to foresee it. To leave such rows out would lose good data. */
  readonly isFatal?: boolean | undefined;
}
