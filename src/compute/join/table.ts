import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { BatchBuilder } from '../column/batch-builder.js';
import { type Batch, type Column, holdColumn, makeColumn, makeEncoded, storageOf, widthOf } from '../column/column.js';
import type { Context } from '../context.js';
import { readSpillable, type SpillableBatches } from '../spill/spillable-batches.js';
import { type Chains, chainRows, isPlainColumn } from './chains.js';
import type { JoinInput } from './keys.js';
import { indexRanges, RANGE_BYTES_PER_ROW, type RangeIndex } from './range-index.js';
import { localSteps, spansOf, type TableSpan } from './steps.js';
import { encodeText } from './text-codes.js';

/** The build side of a join, with its rows chained by key. It is plain data, and all threads probe the same one. */
export interface JoinTable {
  readonly rows: Batch;
  readonly chains: Chains;
  readonly ranges: RangeIndex | undefined;
  /** A byte for each row, which probing sets if the join needs to know that it was matched. */
  readonly matched: Address;
}

type TableSize = Pick<SpillableBatches, 'rows' | 'bytes'>;

/** What a row takes in a table beyond its values: a link, a flag, and its share of the heads or slots. */
const BYTES_PER_ROW = 24;

/** About the most that a table of these rows takes. Computed keys, and some values of a range index, are held twice. */
export function tableBytes({ rows, bytes }: TableSize, { keys, range }: JoinInput): number {
  const computed = keys.every(isPlainColumn) ? 0 : bytes / 2 + widthOf(StorageType.I128) * rows;
  return bytes + BYTES_PER_ROW * rows + computed + (range ? bytes + RANGE_BYTES_PER_ROW * rows : 0);
}

const WORDS_PER_COPY = 4;

/** A build step: carries out some of the copies in a list. */
export function copyRows(_: Context, arena: Arena, copies: Address, { start, count }: TableSpan): void {
  arena.kernels.runCopies(copies + 4 * WORDS_PER_COPY * start, count);
}

/** Builds a join table, and owns its memory. */
export class TableBuilder extends Composite {
  readonly #context: Context;
  readonly #side: JoinInput;
  readonly #rows: BatchBuilder;
  readonly #memory: Arena;
  readonly #scratch: Arena;
  /** By their places, the dictionaries of the columns that `#rows` holds as codes. */
  readonly #dictionaries = new Map<number, Column>();

  constructor(context: Context, side: JoinInput) {
    super();
    const { account } = context;
    this.#context = context;
    this.#side = side;
    this.#rows = this.own(new BatchBuilder(account));
    this.#memory = this.own(new Arena(account));
    this.#scratch = this.own(new Arena(account));
  }

  get size(): TableSize {
    return { rows: this.#rows.length, bytes: this.#rows.bytes };
  }

  add(batch: Batch): void {
    this.#rows.append(this.#scratch, batch);
    this.#scratch.reset();
  }

  /**
   * Adds all the table's rows, reading them for the last time. If they are in the heap, several threads can copy them,
   * and the text columns that `encoded` names get a dictionary of their distinct values where those are few.
   */
  async addAll(
    whole: SpillableBatches,
    steps = localSteps(this.#context, this.#scratch),
    encoded?: ReadonlySet<string>,
  ): Promise<void> {
    const context = this.#context;
    const { schema } = this.#side;
    const inHeap = whole.largest === 0;
    using held = new Arena(context.account);
    let batches: Iterable<Batch> = readSpillable(context, whole, 'last');
    const texts = schema.flatMap(({ name, type }, position) =>
      type.kind === 'string' && encoded?.has(name) ? position : [],
    );
    if (inHeap && texts.length > 0) batches = await this.#withCodes(held, [...batches], whole, texts);
    const copies: number[] = [];
    for (const batch of batches) {
      // A column that may yet widen, as a decimal does, would move from under its copies.
      const byColumn = batch.columns.map(({ storage }, position) =>
        inHeap && steps.shared && storage === storageOf(schema[position]!.type) ? copies : undefined,
      );
      this.#rows.append(this.#scratch, batch, whole, byColumn);
      this.#scratch.reset();
      await context.pause();
    }
    const count = copies.length / WORDS_PER_COPY;
    if (count === 0) return;
    const perPart = Math.ceil(count / spansOf(context, whole.rows).length);
    await steps.run(copyRows, held.words(copies), spansOf(context, count, perPart));
  }

  /** With much `room`, more kinds of integer keys need no hashing. It does not limit the table. */
  async finish(room: number, steps = localSteps(this.#context, this.#scratch)): Promise<JoinTable> {
    const [context, memory] = [this.#context, this.#memory];
    const { length, columns } = this.#rows.batch;
    const decoded = columns.map((column, position) => {
      const dictionary = this.#dictionaries.get(position);
      return dictionary ? makeEncoded(length, column.validity, column.values, dictionary) : column;
    });
    const build = { side: this.#side, rows: { length, columns: decoded } };
    const chains = await chainRows(context, memory, build, steps, room - this.#rows.bytes);
    const ranges = await indexRanges(context, memory, build, chains);
    this.#scratch.free();
    return { rows: build.rows, chains, ranges, matched: memory.filled(length, 0) };
  }

  override free(): void {
    this.#dictionaries.clear();
    super.free();
  }

  /** The batches with codes, as integers in `held`, in place of those of the columns at `texts` that have few values. */
  async #withCodes(
    held: Arena,
    batches: readonly Batch[],
    { dataBytes }: SpillableBatches,
    texts: readonly number[],
  ): Promise<Batch[]> {
    const coded = batches.map(({ length, columns }) => ({ length, columns: [...columns] }));
    for (const position of texts) {
      const text = batches.map(({ columns }) => columns[position]!);
      const pieces = await encodeText(this.#context, held, text, dataBytes[position]!);
      if (!pieces) continue;
      this.#dictionaries.set(position, holdColumn(this.#memory, pieces[0]!.dictionary!));
      for (const [at, { length, validity, values }] of pieces.entries())
        coded[at]!.columns[position] = makeColumn(StorageType.I32, length, validity, values);
    }
    return coded;
  }
}
