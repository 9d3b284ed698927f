import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { MIB } from '../../memory/sizes.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { BatchBuilder } from '../column/batch-builder.js';
import { splitRows } from '../column/batch-limits.js';
import { both } from '../column/bitmap.js';
import { type Batch, type Column, int32Column, storageOf } from '../column/column.js';
import { sliceBatch, toStorage } from '../column/take.js';
import type { Context } from '../context.js';
import type { EvalContext } from '../expression/eval-context.js';
import { Evaluator } from '../expression/evaluator.js';
import { findKeys, type KeyIndex, KeyTable } from '../keys/key-table.js';
import type { SpillableBatches } from '../spill/spillable-batches.js';

/** One input of a join. */
export interface JoinInput {
  readonly schema: Schema;
  readonly keys: readonly BoundExpression[];
}

/** The build side of a join, with its rows chained by key. It is plain data, and all threads probe the same one. */
export interface JoinTable {
  readonly rows: Batch;
  readonly heads: Address;
  readonly next: Address;
  /** `heads` has an entry for each of `range` keys, from the i64 at `least` on. */
  readonly least: Address;
  readonly range: number;
  /** Gives keys their ids, unless they are integers that lie close enough together to be used as they are. */
  readonly index: KeyIndex | undefined;
  readonly unique: boolean;
  /** A byte for each row, which probing sets if the join needs to know that it was matched. */
  readonly matched: Address;
}

/** A head for every integer in the range takes no more than hashing would, up to this many for each row. */
const SPARSENESS = 8;
/** With memory to spare it is still quicker up to this many, while the heads fit the last-level cache. */
const SPARSE = { perRow: 128, heads: 8 * MIB };
/** What a row takes in a table beyond its values: links, a flag, and a share of the slots. */
const BYTES_PER_ROW = 40;

/** About the most that a table of these rows takes. Hashed keys are held twice. */
export function tableBytes({ rows, bytes }: Pick<SpillableBatches, 'rows' | 'bytes'>): number {
  return 1.5 * bytes + BYTES_PER_ROW * rows;
}

/** The keys of a batch, and the rows in which none is null. */
export function keysOf(
  arena: Arena,
  evaluation: EvalContext,
  { keys }: JoinInput,
  length: number,
): { columns: Column[]; validity: Address } {
  const columns = keys.map((key) => evaluation.evaluate(key));
  return { columns, validity: columns.reduce((valid, { validity }) => both(arena, valid, validity, length), 0) };
}

const widen = (arena: Arena, ids: Address, length: number): Address =>
  toStorage(arena, int32Column(ids, length), StorageType.I64).values;

/** Keys that are used as they are, as i64. Without any, every row has the same. */
function directKeys(arena: Arena, [key]: readonly Column[], length: number): Address {
  return key ? toStorage(arena, key, StorageType.I64).values : arena.filled(8 * length, 0);
}

/** For each row, the number plus one of the first build row with its key, or 0. */
export function findChains(
  arena: Arena,
  table: JoinTable,
  { columns, validity }: ReturnType<typeof keysOf>,
  length: number,
): Address {
  const keys = table.index
    ? widen(arena, findKeys(arena, table.index, columns, length), length)
    : directKeys(arena, columns, length);
  const cursors = arena.allocate(4 * length);
  arena.kernels.findChains(cursors, table.heads, table.range, table.least, keys, validity, length);
  return cursors;
}

/** Builds a join table, and owns its memory. */
export class TableBuilder extends Composite {
  readonly #context: Context;
  readonly #side: JoinInput;
  readonly #rows: BatchBuilder;
  readonly #keys: KeyTable;
  readonly #links: Arena;
  readonly #scratch: Arena;

  constructor(context: Context, side: JoinInput) {
    super();
    const { account, constantHash } = context;
    this.#context = context;
    this.#side = side;
    this.#rows = this.own(new BatchBuilder(account));
    const types = side.keys.map(({ type }) => type);
    this.#keys = this.own(new KeyTable(account, types, constantHash));
    this.#links = this.own(new Arena(account));
    this.#scratch = this.own(new Arena(account));
  }

  get size(): Pick<SpillableBatches, 'rows' | 'bytes'> {
    return { rows: this.#rows.length, bytes: this.#rows.bytes };
  }

  /** `whole` is all the batches that will be added, if those are known. */
  add(batch: Batch, whole?: SpillableBatches): void {
    this.#rows.append(this.#scratch, batch, whole);
    this.#scratch.reset();
  }

  /** With much `room`, sparse integer keys are addressed directly and not hashed. It does not limit the table. */
  async finish(room: number): Promise<JoinTable> {
    const links = this.#links;
    const { length } = this.#rows;
    const least = links.filled(16, 0);
    const direct = await this.#directRange(least, room);
    if (direct === undefined) {
      links.kernels.fill(least, 0, 8);
      const dataBytes = this.#side.keys.map((key) => this.#dataBytesOf(key));
      this.#keys.expect(length, dataBytes);
    }
    const range = direct ?? length;
    const [heads, next] = [links.filled(4 * (range + 1), 0), links.allocate(4 * length)];
    let unique = true;
    await this.#visitKeys((arena, { columns, validity }, start, count) => {
      const keys =
        direct === undefined
          ? widen(arena, this.#keys.intern(arena, columns, count), count)
          : directKeys(arena, columns, count);
      if (arena.kernels.linkRows(heads, next, least, keys, validity, start, count)) unique = false;
    });
    this.#scratch.free();
    const index = direct === undefined ? this.#keys.index : undefined;
    return { rows: this.#rows.batch, heads, next, least, range, index, unique, matched: links.filled(length, 0) };
  }

  /** The size of all of a key's byte strings, if it is one of the columns. */
  #dataBytesOf(key: BoundExpression): number {
    const place = this.#side.schema.findIndex(({ name }) => key.op === 'column' && name === key.name);
    const column = this.#rows.batch.columns[place];
    return column?.storage === StorageType.Bytes ? this.#links.heap.u32(column.offsets + 4 * column.length) : 0;
  }

  /** How many heads the keys need if they are used as they are, where that is worth it. It also fills `bounds`. */
  async #directRange(bounds: Address, room: number): Promise<number | undefined> {
    const { keys } = this.#side;
    if (keys.length === 0) return 1;
    const storage = storageOf(keys[0]!.type);
    if (keys.length > 1 || (storage !== StorageType.I32 && storage !== StorageType.I64) || this.#context.constantHash)
      return undefined;
    const words = this.#links.heap.view(BigInt64Array, bounds, 2);
    words.set([2n ** 63n - 1n, -(2n ** 63n)]);
    await this.#visitKeys((arena, { columns, validity }, _, count) => {
      arena.kernels.widenBounds(bounds, directKeys(arena, columns, count), validity, count);
    });
    const range = Math.max(0, Number(words[1]! - words[0]!) + 1);
    const { rows, bytes } = this.size;
    const spare = Math.min(SPARSE.heads, Math.max(SPARSE.perRow * rows, SPARSE.heads / 32), (room - bytes) / 16);
    return range <= Math.max(SPARSENESS * rows, spare) ? range : undefined;
  }

  /** From the last batch to the first, so that chains come out in the order of the rows. */
  async #visitKeys(
    visit: (arena: Arena, keys: ReturnType<typeof keysOf>, start: number, count: number) => void,
  ): Promise<void> {
    const arena = this.#scratch;
    const { account, limits, pause } = this.#context;
    const { batch } = this.#rows;
    using evaluator = new Evaluator(account, this.#side.schema);
    for (const { start, count } of [...splitRows(arena, batch, limits)].reverse()) {
      const evaluation = evaluator.over(arena, sliceBatch(arena, batch, start, count));
      visit(arena, keysOf(arena, evaluation, this.#side, count), start, count);
      arena.reset();
      await pause();
    }
  }
}
