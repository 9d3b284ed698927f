// A table's text goes out dictionary-encoded. Where a column has few distinct values, a dictionary of just those lets
// the operators after the join work once for each value, and not once for each build row or each pair.

import { Arena } from '../../memory/arena.js';
import { BINARY } from '../../types/data-type.js';
import { type Column, holdColumn, makeEncoded, withValidity } from '../column/column.js';
import { slice } from '../column/take.js';
import type { Context } from '../context.js';
import { KeyTable } from '../keys/key-table.js';

/** A dictionary is kept while it has at most this many entries, and no more than this `share` of the rows. */
const ENTRIES = { most: 4096, share: 1 / 2 };
/** Fewer rows are a small dictionary as they are, and longer values are seldom repeated. */
const WORTH_ENCODING = { rows: 16, averageBytes: 64 };
/** Hashing more values than this takes the calling thread too long. Rows that come encoded need no hashing. */
const MOST_HASHED = 250_000;
/** Values are entered this many at a time, so that little is wasted on a column that has too many. */
const VALUES_AT_ONCE = 2048;

/**
 * The pieces of a column of text, which has `bytes` of it, as codes of one dictionary of its distinct values. They live
 * in `memory`. It gives nothing if the values are not few.
 */
export async function encodeText(
  context: Context,
  memory: Arena,
  pieces: readonly Column[],
  bytes: number,
): Promise<Column[] | undefined> {
  const rows = pieces.reduce((sum, { length }) => sum + length, 0);
  const hashed = pieces.reduce((sum, piece) => sum + (piece.dictionary ?? piece).length, 0);
  if (rows < WORTH_ENCODING.rows || bytes > WORTH_ENCODING.averageBytes * rows || hashed > MOST_HASHED)
    return undefined;
  using held = new Arena(context.account);
  using arena = new Arena(context.account);
  const { kernels } = arena;
  using table = new KeyTable(context.account, [BINARY]);
  const codes = [];
  for (const piece of pieces) {
    // A null row has bytes that are safe to read, and a dictionary has no nulls.
    const values = piece.dictionary ?? withValidity(piece, 0);
    const ids = held.allocate(4 * values.length);
    for (let start = 0; start < values.length; start += VALUES_AT_ONCE) {
      const count = Math.min(VALUES_AT_ONCE, values.length - start);
      kernels.copy(ids + 4 * start, table.intern(arena, [slice(arena, values, start, count)], count), 4 * count);
      arena.reset();
      if (table.size > Math.min(ENTRIES.most, ENTRIES.share * rows)) return undefined;
    }
    const own = piece.dictionary ? held.allocate(4 * piece.length) : ids;
    if (piece.dictionary) kernels.take(4, own, ids, piece.values, piece.length);
    codes.push(own);
    await context.pause();
  }
  const [dictionary] = table.columns;
  return codes.map((own, at) =>
    holdColumn(memory, makeEncoded(pieces[at]!.length, pieces[at]!.validity, own, dictionary!)),
  );
}
