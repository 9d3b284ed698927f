import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import type { AsOfDirection } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import { splitRows } from '../column/batch-limits.js';
import { both, countBits } from '../column/bitmap.js';
import { type Batch, bitmapBytes, type Column, makeColumn, withValidity } from '../column/column.js';
import { nullColumn } from '../column/operand.js';
import { slice, sliceBatch, take } from '../column/take.js';
import type { Context } from '../context.js';
import { Evaluator } from '../expression/evaluator.js';
import { encodeSortKeys, type KeyPart } from '../keys/sort-keys.js';
import type { JoinInput } from './keys.js';

/** Rows in order, with their sort keys. A key is marked null if any of its parts is, but has its bytes even so. */
export interface KeyedBatch {
  readonly rows: Batch;
  readonly keys: Column;
}

/** The last key is matched by nearness, and those before it make the group. */
export interface AsOfSpec {
  readonly left: JoinInput;
  readonly right: JoinInput;
  readonly parts: readonly KeyPart[];
  readonly direction: AsOfDirection;
  /** Columns of either side, by name. */
  readonly output: Schema;
}

/** For each of some left rows, the number of a right row, and a bit that says whether that is its match. */
export interface Nearest {
  readonly rows: Address;
  readonly found: Address;
}

/** Puts left rows beside the nearest of some right rows. */
export class AsOfMatcher extends Composite {
  readonly #context: Context;
  readonly #spec: AsOfSpec;
  readonly #evaluator: Evaluator;
  readonly #arenas: { search: Arena; output: Arena };
  /** For each output column, its place among the left side's columns and then the right side's. */
  readonly #sources: number[];

  constructor(context: Context, spec: AsOfSpec) {
    super();
    const all = [...spec.left.schema, ...spec.right.schema];
    this.#context = context;
    this.#spec = spec;
    this.#evaluator = this.own(new Evaluator(context.account, spec.left.schema));
    this.#arenas = { search: this.own(new Arena(context.account)), output: this.own(new Arena(context.account)) };
    this.#sources = spec.output.map(({ name }) => all.findIndex((field) => field.name === name));
  }

  match(piece: KeyedBatch, candidates: KeyedBatch | undefined): Generator<Batch, void> {
    return this.pair(piece.rows, candidates?.rows, () => this.#search(piece, candidates!));
  }

  /** `search` is called only if there are candidates. */
  *pair(left: Batch, candidates: Batch | undefined, search: () => Nearest): Generator<Batch, void> {
    const { search: arena, output } = this.#arenas;
    const { length } = left;
    arena.reset();
    if (!candidates?.length) {
      const nulls = this.#spec.right.schema.map(({ type }) => nullColumn(arena, type, length));
      yield this.#beside(left, nulls);
      return;
    }
    const { rows, found } = search();
    const bits = countBits(arena, found, length) < length && makeColumn(StorageType.Bit, length, 0, found);
    // One wide right row may be the nearest to all.
    for (const { start, count } of splitRows(arena, candidates, this.#context.limits, { rows, count: length })) {
      const matched = bits ? slice(output, bits, start, count).values : 0;
      const taken = { rows: rows + 4 * start, count };
      const columns = candidates.columns.map((column, position) => {
        if (!this.#sources.includes(left.columns.length + position)) return column;
        const values = take(output, column, taken);
        return withValidity(values, both(output, values.validity, matched, count));
      });
      yield this.#beside(sliceBatch(output, left, start, count), columns);
      output.reset();
    }
  }

  #search({ rows: batch, keys }: KeyedBatch, { keys: candidates }: KeyedBatch): Nearest {
    const { left, parts, direction } = this.#spec;
    const arena = this.#arenas.search;
    const { length } = batch;
    const evaluation = this.#evaluator.over(arena, batch);
    const groupValues = left.keys.slice(0, -1).map((key) => evaluation.evaluate(key));
    const groups = encodeSortKeys(arena, parts.slice(0, -1), groupValues, length);
    const [rows, found] = [arena.allocate(4 * length), arena.filled(bitmapBytes(length), 0)];
    const sought = [keys.values, keys.offsets, groups.offsets, keys.validity, length] as const;
    const among = [candidates.values, candidates.offsets, candidates.length] as const;
    arena.kernels.nearestRows(rows, found, direction === 'forward', ...sought, ...among);
    return { rows, found };
  }

  #beside({ length, columns }: Batch, others: readonly Column[]): Batch {
    const all = [...columns, ...others];
    return { length, columns: this.#sources.map((source) => all[source]!) };
  }
}
