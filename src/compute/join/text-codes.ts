// A table's text goes out dictionary-encoded. Where a column has few distinct values, a dictionary of just those lets
// the operators after the join work once for each value, and not once for each build row or each pair.

import { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { BINARY } from '../../types/data-type.js';
import { countBits } from '../column/bitmap.js';
import { type Column, holdColumn, int32Column, makeEncoded, offsetSpan, withValidity } from '../column/column.js';
import { slice } from '../column/take.js';
import type { Context } from '../context.js';
import { compareWithZero } from '../elementwise/compare.js';
import { findKeys, type KeyIndex, KeyTable } from '../keys/key-table.js';
import { type StepRunner, spansOf, type TableSpan } from './steps.js';

/** A dictionary is kept while it has at most this many entries, and no more than this `share` of the rows. */
const ENTRIES = { most: 4096, share: 1 / 2 };
/** Fewer rows are a small dictionary as they are, and longer values are seldom repeated. */
const WORTH_ENCODING = { rows: 16, averageBytes: 64 };
/** Values are entered this many at a time, so that little is wasted on a column that has too many. */
const ROWS_AT_ONCE = 2048;

interface Lookup {
  readonly index: KeyIndex;
  readonly column: Column;
  readonly codes: Address;
}

/** A build step: writes the codes of some rows. It gives the span back if one of its values has no code yet. */
export function lookUpText(_: Context, arena: Arena, { index, column, codes }: Lookup, span: TableSpan): TableSpan[] {
  const { start, count } = span;
  const ids = findKeys(arena, index, [slice(arena, column, start, count)], count);
  if (countBits(arena, compareWithZero(arena, 'lt', int32Column(ids, count), count).values, count) > 0) return [span];
  arena.kernels.copy(codes + 4 * start, ids, 4 * count);
  return [];
}

/** A column of byte strings as codes of its distinct values in `memory`, if they are few and there is room. */
export async function encodeText(context: Context, memory: Arena, text: Column, steps: StepRunner): Promise<Column> {
  const { account } = context;
  const { length, validity } = text;
  if (length < WORTH_ENCODING.rows || offsetSpan(account.heap, text) > WORTH_ENCODING.averageBytes * length)
    return text;
  if (account.used + 4 * length > account.allowance / 2 || context.constantHash) return text;
  using arena = new Arena(account);
  using held = new Arena(account);
  const table = new KeyTable(account, [BINARY]);
  // A null row has bytes that are safe to read, and a dictionary has no nulls.
  const column = withValidity(text, 0);
  const codes = held.allocate(4 * length);
  const most = Math.min(ENTRIES.most, ENTRIES.share * length);

  async function enter(spans: readonly TableSpan[]): Promise<boolean> {
    for (const { start, count } of spans) {
      for (let row = start; row < start + count; row += ROWS_AT_ONCE) {
        const rows = Math.min(ROWS_AT_ONCE, start + count - row);
        arena.kernels.copy(codes + 4 * row, table.intern(arena, [slice(arena, column, row, rows)], rows), 4 * rows);
        arena.reset();
        if (table.size > most) return false;
        await context.pause();
      }
    }
    return true;
  }

  try {
    // The first rows usually have all the values, and then the others only need to be looked up.
    const spans = spansOf(context, length);
    if (!(await enter(steps.shared ? spans.slice(0, 1) : spans))) return text;
    const missed = steps.shared
      ? await steps.run(lookUpText, { index: table.index, column, codes }, spans.slice(1))
      : [];
    if (!(await enter(missed.flat()))) return text;
    return holdColumn(memory, makeEncoded(length, validity, codes, table.columns[0]!));
  } finally {
    table.free();
  }
}
