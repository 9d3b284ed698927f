import { splitRows } from '../../compute/column/batch-limits.js';
import { selectBits } from '../../compute/column/bitmap.js';
import type { Batch, Batches, Column } from '../../compute/column/column.js';
import { bitAt } from '../../compute/column/scalars.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { slice, sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { formatColumn } from '../../compute/text/format.js';
import { RunMarker } from '../../compute/window/run-marker.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import type { Field, Schema } from '../../types/data-type.js';
import { formatFolder } from '../store/hive.js';

/** Spark refuses a whole table that has a folder `key=`, and Hive's folder for it would turn the text into null. */
function emptyKey(name: string): SpillwayError {
  const key = quote(name);
  return new SpillwayError(
    'INVALID_VALUE',
    `The partition key ${key} is empty text in some rows, which cannot name a folder. Give those rows another value, or ` +
      `make them null with .derive({ ${key}: when(col(${key}).neq(''), col(${key})) }).`,
  );
}

function folderAt(arena: Arena, keys: readonly Field[], columns: readonly Column[], row: number): string {
  const names = keys.map(({ name, type }, index) => {
    const text = formatColumn(arena, slice(arena, columns[index]!, row, 1), type);
    const isNull = text.validity !== 0 && !bitAt(arena.heap, text.validity, 0);
    const value = isNull ? null : decodeStrings(arena, text)[0]!;
    if (value === '') throw emptyKey(name);
    return formatFolder(name, value);
  });
  return names.join('/');
}

/** The rows of a batch at which a partition begins. */
function beginnings(arena: Arena, marker: RunMarker, keys: readonly Column[], length: number): number[] {
  const { rows, count } = selectBits(arena, marker.mark(arena, keys, length), length);
  return [...arena.heap.view(Uint32Array, rows, count)];
}

/** A partition's folder, and the place of its first row among all rows. */
export interface PartitionStart {
  readonly folder: string;
  readonly row: number;
}

/**
 * Cuts rows that are sorted by `keys` into batches of one partition each, within the context's limits and without the
 * keys' columns. `enter` hears of each partition just before its first batch is given out.
 */
export async function* partitionPieces(
  input: Batches,
  { account, limits }: Context,
  schema: Schema,
  keys: readonly Field[],
  enter: (start: PartitionStart) => void,
): Batches {
  using arena = new Arena(account);
  const types = keys.map(({ type }) => type);
  using marker = new RunMarker(account, types);
  let before = 0;
  for await (const { length, columns } of input) {
    const keyColumns = keys.map((key) => columns[schema.indexOf(key)]!);
    const rest: Batch = { length, columns: columns.filter((_, index) => !keys.includes(schema[index]!)) };
    const starts = keys.length === 0 ? [] : beginnings(arena, marker, keyColumns, length);
    let next = 0;
    for (const { start, count } of splitRows(arena, rest, limits)) {
      for (let row = start; row < start + count; ) {
        if (starts[next] === row)
          enter({ folder: folderAt(arena, keys, keyColumns, starts[next++]!), row: before + row });
        const end = Math.min(starts[next] ?? length, start + count);
        yield sliceBatch(arena, rest, row, end - row);
        arena.reset();
        row = end;
      }
    }
    before += length;
  }
}
