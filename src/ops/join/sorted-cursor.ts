import { type Batches, withValidity } from '../../compute/column/column.js';
import { filterBatch, slice, sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import type { KeyedBatch } from '../../compute/join/as-of-matcher.js';
import { type JoinInput, keysOf } from '../../compute/join/keys.js';
import { encodeSortKeys, type KeyPart } from '../../compute/keys/sort-keys.js';
import { Arena } from '../../memory/arena.js';
import { bounded } from '../reshape.js';
import { workspaces } from '../workspaces.js';

/** The keys before `key`, and if `inclusive`, that one too. */
export interface KeyBound {
  readonly key: Uint8Array;
  readonly inclusive: boolean;
}

/** The batches of one side of a join, with their sort keys. */
export async function* keyed(
  input: Batches,
  context: Context,
  side: JoinInput,
  parts: readonly KeyPart[],
  nulls: 'keep' | 'drop',
): AsyncGenerator<KeyedBatch, void> {
  for await (const { batch, arena, evaluation } of workspaces(bounded(input, context), context, side.schema)) {
    const { columns, validity } = keysOf(arena, evaluation, side, batch.length);
    const keys = withValidity(encodeSortKeys(arena, parts, columns, batch.length), validity);
    const all = { length: batch.length, columns: [...batch.columns, keys] };
    const { length, columns: kept } = nulls === 'drop' ? filterBatch(arena, all, validity) : all;
    if (length > 0) yield { rows: { length, columns: kept.slice(0, -1) }, keys: kept.at(-1)! };
  }
}

/** A place in a stream of rows whose keys ascend. It holds one batch. */
export class SortedCursor {
  readonly #input: AsyncGenerator<KeyedBatch, void>;
  readonly #arena: Arena;
  #batch: KeyedBatch | undefined;
  #row = 0;

  constructor(input: AsyncGenerator<KeyedBatch, void>, { account }: Context) {
    this.#input = input;
    this.#arena = new Arena(account);
  }

  /** Whether a row is left. It moves on to the next batch if this one is used up. */
  async hasRows(): Promise<boolean> {
    if (this.#batch && this.#row < this.#batch.rows.length) return true;
    this.#batch = (await this.#input.next()).value ?? undefined;
    this.#row = 0;
    return this.#batch !== undefined;
  }

  /** A copy of the next row's key. */
  get nextKey(): Uint8Array {
    return Buffer.from(this.#keyAt(this.#row));
  }

  /** A copy of the last key in the current batch. */
  get lastKey(): Uint8Array {
    return Buffer.from(this.#keyAt(this.#batch!.rows.length - 1));
  }

  /** Takes the current batch's rows within a bound, or all that it has left. They are good until the cursor moves. */
  take(bound?: KeyBound): KeyedBatch {
    const { rows, keys } = this.#batch!;
    const start = this.#row;
    this.#row = bound ? this.#endOf(bound) : rows.length;
    const count = this.#row - start;
    this.#arena.reset();
    return { rows: sliceBatch(this.#arena, rows, start, count), keys: slice(this.#arena, keys, start, count) };
  }

  /** Takes all rows within a bound, or to the end, a batch at a time. */
  async *takeAll(bound?: KeyBound): AsyncGenerator<KeyedBatch, void> {
    while (await this.hasRows()) {
      const piece = this.take(bound);
      if (piece.rows.length === 0) return;
      yield piece;
    }
  }

  async skip(bound: KeyBound): Promise<void> {
    for await (const _ of this.takeAll(bound));
  }

  async close(): Promise<void> {
    this.#arena.free();
    await this.#input.return();
  }

  #endOf({ key, inclusive }: KeyBound): number {
    let [low, high] = [this.#row, this.#batch!.rows.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const order = Buffer.compare(this.#keyAt(middle), key);
      if (order < 0 || (inclusive && order === 0)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #keyAt(row: number): Uint8Array {
    const { heap } = this.#arena;
    const { values, offsets } = this.#batch!.keys;
    const start = heap.u32(offsets + 4 * row);
    return heap.bytes(values + start, heap.u32(offsets + 4 * row + 4) - start);
  }
}
