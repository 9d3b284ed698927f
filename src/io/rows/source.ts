import { pickColumns } from '../../compute/cast/pick-columns.js';
import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Batches } from '../../compute/column/column.js';
import type { Context } from '../../compute/context.js';
import { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import { LINGER_MS, SAMPLE_LINGER_MS } from '../../streams/linger.js';
import { type AnyIterator, OneShots } from '../../streams/one-shot.js';
import type { Schema } from '../../types/data-type.js';
import { buildBatch, type RowLayout } from './build.js';
import { inferLayout } from './infer.js';
import { RowCollector } from './row-collector.js';

/** Any iterable, Node stream or web stream of plain objects, or of arrays of them, as a cursor gives its pages. */
export type RowInput<Row = object> = Iterable<Row> | AsyncIterable<Row>;

/** How many rows an input has, if that can be told without reading it. It is exact unless rows and pages are mixed. */
export function expectedRows(input: RowInput): number | undefined {
  if (!Array.isArray(input)) return undefined;
  if (!Array.isArray(input[0])) return input.length;
  return input.reduce((rows: number, page) => rows + (Array.isArray(page) ? page.length : 1), 0);
}

/** The first rows, which fix the schema. It is the same under any budget, so that the schema is too. */
export const ROW_SAMPLE: BatchLimits = { rows: 4096, bytes: MIB / 2 };
/** Values gathered this many rows at a time die young, and take a millisecond or so to convert. */
const ROWS_AT_ONCE = 4096;

/** How many objects to gather for a batch within these limits. */
export function gatheringLimits(limits: BatchLimits): BatchLimits {
  return { ...limits, rows: Math.min(limits.rows, ROWS_AT_ONCE) };
}

const oneShots = new OneShots<RowCollector>();

/** Plain objects from other code, for one run. Whoever makes one must `close` it. */
export class RowSource {
  readonly #collector: RowCollector;
  readonly #kept: boolean;
  readonly #context: Context;
  readonly #signal: AbortSignal;

  /** With `inspecting`, a stream is left for the next run, sample and all. */
  constructor(input: RowInput, context: Context, signal: AbortSignal, inspecting: boolean) {
    const collect = (iterator: AnyIterator) => new RowCollector(iterator, !Array.isArray(input));
    const { started, kept } = oneShots.claim(input, inspecting, collect);
    this.#collector = started;
    this.#kept = kept;
    this.#context = context;
    this.#signal = signal;
  }

  /** Whether the input has turned out to have no rows. It is known once the sample is. */
  get isEmpty(): boolean {
    return this.#collector.table.length === 0;
  }

  /** Takes the sample, which `read` will start with. */
  async sample(declared: Schema | undefined): Promise<RowLayout> {
    await this.#collector.fill(ROW_SAMPLE, SAMPLE_LINGER_MS, this.#signal);
    // Without earlier types to try out, inference allocates nothing.
    return inferLayout(new Arena(this.#context.account), this.#collector.table, { declared }, this.#collector.placeOf);
  }

  async *read(layout: RowLayout, fields: Schema, progress: (rows: number) => void): Batches {
    const { account, limits, pause } = this.#context;
    const arena = new Arena(account);
    try {
      while (!this.isEmpty) {
        const { placeOf } = this.#collector;
        yield pickColumns(arena, buildBatch(arena, this.#collector.take(), layout, placeOf), layout.schema, fields);
        arena.reset();
        progress(this.#collector.taken);
        await pause();
        await this.#collector.fill(gatheringLimits(limits), LINGER_MS, this.#signal);
      }
    } finally {
      arena.free();
      await this.close();
    }
  }

  async close(): Promise<void> {
    if (!this.#kept) await this.#collector.close();
  }
}
