import { splitRows } from '../../compute/column/batch-limits.js';
import type { Batch, Batches, Column } from '../../compute/column/column.js';
import { bitAt, scalarAt } from '../../compute/column/scalars.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { slice, sliceBatch } from '../../compute/column/take.js';
import type { Context } from '../../compute/context.js';
import { formatColumn } from '../../compute/text/format.js';
import { RunMarker } from '../../compute/window/run-marker.js';
import { quote, SpillwayError } from '../../errors/spillway-error.js';
import { Arena } from '../../memory/arena.js';
import type { Scalar } from '../../plan/literals/scalars.js';
import type { Field, Schema } from '../../types/data-type.js';
import { formatFolder } from '../store/hive.js';

/** Spark refuses a whole table that has a folder `key=`, and Hive's folder for it would turn the text into null. */
export function emptyKey(name: string): SpillwayError {
  const key = quote(name);
  return new SpillwayError(
    'INVALID_VALUE',
    `The partition key ${key} is empty text in some rows, which cannot name a folder. Give those rows another value, or ` +
      `make them null with .derive({ ${key}: when(col(${key}).neq(''), col(${key})) }).`,
  );
}

/** A partition's values, its folder, and the place of its first row among all rows. */
export interface PartitionStart {
  readonly values: readonly Scalar[];
  readonly folder: string;
  readonly row: number;
}

/** The keys of a result's partitions, and what names their folders if that is not Hive's layout. */
export interface PartitionFolders {
  readonly keys: readonly Field[];
  readonly folderOf?: ((values: readonly Scalar[]) => string) | undefined;
}

function hiveFolder(arena: Arena, keys: readonly Field[], row: readonly Column[]): string {
  const names = keys.map(({ name, type }, index) => {
    const text = formatColumn(arena, row[index]!, type);
    const isNull = text.validity !== 0 && !bitAt(arena.heap, text.validity, 0);
    const value = isNull ? null : decodeStrings(arena, text)[0]!;
    if (value === '') throw emptyKey(name);
    return formatFolder(name, value);
  });
  return names.join('/');
}

/**
 * Cuts rows that are sorted by `keys` into batches of one partition each, within the context's limits and without the
 * keys' columns. `enter` hears of each partition just before its first batch is given out.
 */
export async function* partitionPieces(
  input: Batches,
  { account, limits }: Context,
  schema: Schema,
  { keys, folderOf }: PartitionFolders,
  enter: (start: PartitionStart) => void,
): Batches {
  using arena = new Arena(account);
  const types = keys.map(({ type }) => type);
  using marker = new RunMarker(account, types);
  let before = 0;
  for await (const { length, columns } of input) {
    const keyColumns = keys.map((key) => columns[schema.indexOf(key)]!);
    const rest: Batch = { length, columns: columns.filter((_, index) => !keys.includes(schema[index]!)) };
    const starts = keys.length === 0 ? [] : marker.starts(arena, keyColumns, length);
    let next = 0;
    for (const { start, count } of splitRows(arena, rest, limits)) {
      for (let row = start; row < start + count; ) {
        if (starts[next] === row) {
          const first = keyColumns.map((column) => slice(arena, column, row, 1));
          const values = first.map((column, index) => scalarAt(arena.heap, column, types[index]!, 0));
          enter({ values, folder: folderOf?.(values) ?? hiveFolder(arena, keys, first), row: before + row });
          next++;
        }
        const end = Math.min(starts[next] ?? length, start + count);
        yield sliceBatch(arena, rest, row, end - row);
        arena.reset();
        row = end;
      }
    }
    before += length;
  }
}
