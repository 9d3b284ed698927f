// An as-of join of two inputs that are sorted by group and then by time. Each batch of right rows serves the left rows
// whose answer no later batch can change. Looking backward, its last row is kept for those that come before the next.
// So it holds a batch of each side and one row, however large a group is.
import { BatchBuilder } from '../../compute/batch-builder.js';
import { both } from '../../compute/bitmap.js';
import { type Batch, type Batches, bitmapBytes, type Column, makeColumn, withValidity } from '../../compute/column.js';
import type { Context } from '../../compute/context.js';
import { Evaluator } from '../../compute/expression/evaluator.js';
import { nullColumn } from '../../compute/expression/operand.js';
import type { Side } from '../../compute/join/table.js';
import { encodeSortKeys, type KeyPart } from '../../compute/sort-keys.js';
import { splitRows } from '../../compute/split.js';
import { slice, sliceBatch, takeBatch } from '../../compute/take.js';
import { Lane } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import type { Direction } from '../../plan/bound.js';
import type { Schema } from '../../plan/types.js';
import type { Bound, Keyed, SortedCursor } from './sorted-cursor.js';

/** The last key is matched by nearness, and those before it make the group. */
export interface AsOfSpec {
  readonly left: Side;
  readonly right: Side;
  readonly parts: readonly KeyPart[];
  readonly direction: Direction;
  /** Columns of either side, by name. */
  readonly output: Schema;
}

export async function* joinAsOf(left: SortedCursor, right: SortedCursor, context: Context, spec: AsOfSpec): Batches {
  const matcher = new Matcher(context, spec);
  const last = new BatchBuilder(context.account);
  const scratch = new Arena(context.account);
  let carried: Keyed | undefined;

  async function* serve(candidates: Keyed | undefined, bound?: Bound): Batches {
    for await (const piece of left.takeAll(bound)) {
      yield* matcher.match(piece, candidates);
      await context.pause();
    }
  }

  function keepLast({ rows, keys }: Keyed): Keyed {
    last.clear();
    last.append(scratch, sliceBatch(scratch, { ...rows, columns: [...rows.columns, keys] }, rows.length - 1, 1));
    scratch.reset();
    const { columns } = last.batch;
    return { rows: { length: 1, columns: columns.slice(0, -1) }, keys: columns.at(-1)! };
  }

  try {
    while ((await left.hasRows()) && (await right.hasRows())) {
      const { nextKey, lastKey } = right;
      const candidates = right.take();
      if (spec.direction === 'forward') yield* serve(candidates, { key: lastKey, inclusive: true });
      else {
        yield* serve(carried, { key: nextKey, inclusive: false });
        yield* serve(candidates, { key: lastKey, inclusive: false });
        carried = keepLast(candidates);
      }
    }
    yield* serve(carried);
  } finally {
    matcher.free();
    last.free();
    scratch.clear();
  }
}

/** Puts left rows beside the nearest of some right rows. */
class Matcher {
  readonly #context: Context;
  readonly #spec: AsOfSpec;
  readonly #evaluator: Evaluator;
  readonly #arenas: { search: Arena; output: Arena };
  /** For each output column, its place among the left side's columns and then the right side's. */
  readonly #sources: number[];

  constructor(context: Context, spec: AsOfSpec) {
    const all = [...spec.left.schema, ...spec.right.schema];
    this.#context = context;
    this.#spec = spec;
    this.#evaluator = new Evaluator(context.account, spec.left.schema);
    this.#arenas = { search: new Arena(context.account), output: new Arena(context.account) };
    this.#sources = spec.output.map(({ name }) => all.findIndex((field) => field.name === name));
  }

  *match(piece: Keyed, candidates: Keyed | undefined): Generator<Batch, void> {
    const { search, output } = this.#arenas;
    const { length } = piece.rows;
    search.reset();
    if (!candidates) {
      const nulls = this.#spec.right.schema.map(({ type }) => nullColumn(search, type, length));
      yield this.#beside(piece.rows, nulls);
      return;
    }
    const { rows, found } = this.#search(piece, candidates);
    // One wide right row may be the nearest to all.
    for (const { start, count } of splitRows(search, candidates.rows, this.#context.limits, { rows, count: length })) {
      const matched = slice(output, found, start, count).values;
      const { columns } = takeBatch(output, candidates.rows, { rows: rows + 4 * start, count });
      yield this.#beside(
        sliceBatch(output, piece.rows, start, count),
        columns.map((column) => withValidity(column, both(output, column.validity, matched, count))),
      );
      output.reset();
    }
  }

  free(): void {
    this.#evaluator.free();
    this.#arenas.search.clear();
    this.#arenas.output.clear();
  }

  #search({ rows: batch, keys }: Keyed, { keys: candidates }: Keyed): { rows: number; found: Column } {
    const { left, parts, direction } = this.#spec;
    const arena = this.#arenas.search;
    const { length } = batch;
    const frame = this.#evaluator.over(arena, batch);
    const groupValues = left.keys.slice(0, -1).map((key) => frame.evaluate(key));
    const groups = encodeSortKeys(arena, parts.slice(0, -1), groupValues, length);
    const [rows, found] = [arena.allocate(4 * length), arena.filled(bitmapBytes(length), 0)];
    const sought = [keys.values, keys.offsets, groups.offsets, keys.validity, length] as const;
    const among = [candidates.values, candidates.offsets, candidates.length] as const;
    arena.kernels.nearestRows(rows, found, direction === 'forward', ...sought, ...among);
    return { rows, found: makeColumn(Lane.Bit, length, 0, found) };
  }

  #beside({ length, columns }: Batch, others: readonly Column[]): Batch {
    const all = [...columns, ...others];
    return { length, columns: this.#sources.map((source) => all[source]!) };
  }
}
