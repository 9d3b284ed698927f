// A window or an aggregate in order needs the rows with equal keys together, but no order among those keys. So its rows
// are partitioned by hash, and a driver sorts each partition by itself. That needs no merge, and a partition is small
// enough to be sorted as columns, in the cache. One that does not fit the driver's room is sorted in runs.

import { BatchBuilder } from '../../compute/column/batch-builder.js';
import { splitRows } from '../../compute/column/batch-limits.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import { takeBatch } from '../../compute/column/take.js';
import { type Context, mustSpill } from '../../compute/context.js';
import { encodeSortKeys, inputOrder, keyPartOf, SORT_BYTES_PER_ROW, sortRows } from '../../compute/keys/sort-keys.js';
import { readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundExpression, BoundSortKey } from '../../plan/bound/plan.js';
import { ascending, ORDINAL } from '../../plan/bound/sorts.js';
import { freshName } from '../../plan/fresh-name.js';
import { namesOf, type Schema } from '../../types/data-type.js';
import type { HashPartitioning } from '../hash-partitioner.js';
import { replay } from '../materialize.js';
import { project } from '../project.js';
import { areFew, type Repartitioned, repartition } from '../repartition.js';
import { bounded } from '../reshape.js';
import { sortHere } from './sort-here.js';

/** With more partitions, their blocks are so small that handling them takes longer than sorting their rows. */
const PARTITION_BITS = 6;
/** Sorting in the heap holds the rows and their keys. Keys may be as large as the rows, and their buffer doubles. */
const COPIES = 4;
/** A pass of the sort over more rows than this would hold up the event loop. */
const MOST_ROWS = 2 ** 21;

export interface PartitionedSorting {
  /** Its rows have the columns of the input, then the keys that are not among those, and then their ordinal. */
  readonly partitioning: HashPartitioning;
  /** What each of those columns is made from. */
  readonly expressions: readonly BoundExpression[];
  /** Each is one of those columns. The ordinal is the last. */
  readonly keys: readonly BoundSortKey[];
  /** How many columns the input has. */
  readonly width: number;
}

/** Keys are computed before the rows are partitioned, so that it happens once, and fails in the order of the input. */
export function partitionedSorting(input: Schema, keys: readonly BoundSortKey[], hashed: number): PartitionedSorting {
  const [schema, expressions, taken] = [[...input], input.map(columnReference), new Set(namesOf(input))];
  const columnKeys = [...keys, ascending(ORDINAL)].map((key) => {
    const { op, type, nullable } = key.expression;
    if (op === 'column') return key;
    schema.push({ name: freshName('key', taken), type, nullable });
    expressions.push(key.expression);
    return { ...key, expression: columnReference(schema.at(-1)!) };
  });
  const hashKeys = columnKeys.slice(0, hashed).map(({ expression }) => expression);
  const partitioning = { level: 0, bits: PARTITION_BITS, schema, keys: hashKeys, purpose: 'grouping' } as const;
  return { partitioning, expressions, keys: columnKeys, width: input.length };
}

/** The first phase. */
export function partitionForSort(
  input: Batches,
  context: Context,
  schema: Schema,
  { partitioning, expressions }: PartitionedSorting,
): Promise<Repartitioned> {
  const rows = bounded(project(input, context, schema, expressions), context);
  return repartition(rows, context, partitioning, (size) => areFew(size, context));
}

/** The second phase, for one partition. It puts out the columns of the input. */
export async function* sortPartition(context: Context, sorting: PartitionedSorting, rows: SpillableBatches): Batches {
  const { partitioning, keys, width } = sorting;
  if (rows.rows <= MOST_ROWS && !mustSpill(context, COPIES * rows.bytes + SORT_BYTES_PER_ROW * rows.rows))
    return yield* sortInHeap(context, sorting, rows);
  for await (const { length, columns } of sortHere(replay(context, rows, 'last'), context, partitioning.schema, keys))
    yield { length, columns: columns.slice(0, width) };
}

async function* sortInHeap(context: Context, sorting: PartitionedSorting, spillable: SpillableBatches): Batches {
  const { account, limits, pause } = context;
  const { schema } = sorting.partitioning;
  // The sort is stable and starts from the order of the input, so the keys can do without the ordinal.
  const keys = sorting.keys.slice(0, -1);
  const parts = keys.map(keyPartOf);
  const places = keys.map(({ expression }) =>
    schema.findIndex(({ name }) => expression.op === 'column' && name === expression.name),
  );
  using rows = new BatchBuilder(account);
  using keyRows = new BatchBuilder(account);
  using ordering = new Arena(account);
  using arena = new Arena(account);
  for (const { length, columns } of readSpillable(context, spillable, 'last')) {
    const values = places.map((place) => columns[place]!);
    const encoded = encodeSortKeys(arena, parts, values, length);
    // The first block's keys tell about how large all will be.
    const keyBytes = (arena.heap.u32(encoded.offsets + 4 * length) / length + 1) * spillable.rows;
    const expected = { rows: spillable.rows, dataBytes: [Math.min(keyBytes, spillable.bytes), 0] };
    keyRows.append(arena, { length, columns: [encoded, columns.at(-1)!] }, expected);
    rows.append(arena, { length, columns: columns.slice(0, sorting.width) }, spillable);
    arena.reset();
    await pause();
  }
  const [encoded, ordinals] = keyRows.batch.columns;
  const order = await sortRows(ordering, encoded!, pause, inputOrder(ordering, ordinals!));
  keyRows.free();
  const all: Batch = rows.batch;
  for (const { start, count } of splitRows(arena, all, limits, order)) {
    yield takeBatch(arena, all, { rows: order.rows + 4 * start, count });
    arena.reset();
    await pause();
  }
}
