// The right side of an as-of join, where it fits in memory. A left row finds its group in a hash table, and then its
// match by a binary search, so the left side needs no sort.

import { StorageType } from '../../kernels/codes.js';
import { Arena } from '../../memory/arena.js';
import { Composite } from '../../memory/freeable.js';
import type { Address } from '../../memory/heap.js';
import { Region } from '../../memory/region.js';
import { KIB } from '../../memory/sizes.js';
import { splitRows } from '../column/batch-limits.js';
import { ColumnBuilder } from '../column/builder.js';
import { type Batch, bitmapBytes, type Column, int32Column } from '../column/column.js';
import { codesOf, sliceBatch, take } from '../column/take.js';
import type { Context } from '../context.js';
import type { EvalContext } from '../expression/eval-context.js';
import { Evaluator } from '../expression/evaluator.js';
import { findKeys, type KeyIndex, KeyTable } from '../keys/key-table.js';
import { encodeSortKeys } from '../keys/sort-keys.js';
import type { AsOfSpec, Nearest } from './as-of-matcher.js';
import { keysOf } from './keys.js';

/** The first row of a group, and the first beyond it. */
const SPAN = 8;

/** It is plain data, so any thread can search it. */
export interface AsOfIndex {
  /** They are sorted by their keys. */
  readonly rows: Batch;
  readonly groups: KeyIndex;
  /** The rows of each group that have no null key. */
  readonly spans: Address;
  /** The sort key of each row's last key, and the first eight bytes of those as u64. */
  readonly times: Column;
  readonly words: Address;
}

/** Holds the memory of an index, other than its rows. */
export class AsOfIndexer extends Composite {
  async index(context: Context, { right, parts }: AsOfSpec, rows: Batch): Promise<AsOfIndex> {
    const { account } = context;
    const types = parts.slice(0, -1).map(({ type }) => type);
    const groups = this.own(new KeyTable(account, types, context.constantHash));
    const times = this.own(new ColumnBuilder(account, StorageType.Bytes));
    const [spans, words] = [this.own(new Region(account)), this.own(new Region(account))];
    words.renew(8 * rows.length);
    using arena = new Arena(account);
    using evaluator = new Evaluator(account, right.schema);
    let known = 0;
    for (const { start, count } of splitRows(arena, rows, context.limits)) {
      const { kernels } = arena;
      const evaluation = evaluator.over(arena, sliceBatch(arena, rows, start, count));
      const { columns, validity } = keysOf(arena, evaluation, right, count);
      const ids = types.length > 0 ? groups.intern(arena, columns.slice(0, -1), count) : 0;
      const size = SPAN * Math.max(1, groups.size);
      kernels.fill(spans.grow(size, known) + known, 0, size - known);
      known = size;
      kernels.extendSpans(spans.address, ids, validity, start, count);
      const keys = encodeSortKeys(arena, parts.slice(-1), columns.slice(-1), count);
      kernels.firstWords(words.address + 8 * start, keys.values, keys.offsets, count);
      times.append(arena, keys);
      arena.reset();
      await context.pause();
    }
    return { rows, groups: groups.index, spans: spans.address, times: times.column, words: words.address };
  }
}

/** The match of each of some left rows. The index must have a row. */
export function findNearest(
  arena: Arena,
  evaluation: EvalContext,
  { left, parts, direction }: AsOfSpec,
  { groups, spans, times, words }: AsOfIndex,
  length: number,
): Nearest {
  const { columns, validity } = keysOf(arena, evaluation, left, length);
  const ids = columns.length > 1 ? findGroups(arena, groups, columns.slice(0, -1), length) : 0;
  const keys = encodeSortKeys(arena, parts.slice(-1), columns.slice(-1), length);
  const [rows, found] = [arena.allocate(4 * length), arena.filled(bitmapBytes(length), 0)];
  const sought = [ids, keys.values, keys.offsets, validity, length] as const;
  arena.kernels.searchSpans(
    rows,
    found,
    arena.allocate(KIB),
    direction === 'forward',
    ...sought,
    spans,
    words,
    times.values,
    times.offsets,
  );
  return { rows, found };
}

/** As `findKeys`. The entries of a small dictionary are looked up in place of its rows. */
function findGroups(arena: Arena, groups: KeyIndex, keys: readonly Column[], length: number): Address {
  const dictionary = keys.length === 1 ? keys[0]!.dictionary : undefined;
  if (!dictionary || dictionary.length >= length) return findKeys(arena, groups, keys, length);
  const ids = int32Column(findKeys(arena, groups, [dictionary], dictionary.length), dictionary.length);
  return take(arena, ids, codesOf(keys[0]!)).values;
}
