// Packing a batch writes out the values of its dictionaries for every row. A column with a small one can be packed as
// its codes, with the entries as their child. That takes less room, and its readers can work on the codes.

import { StorageType } from '../../kernels/codes.js';
import type { Heap } from '../../memory/heap.js';
import { type Batch, type Column, makeColumn, makeEncoded, offsetSpan } from '../column/column.js';

/** A dictionary is copied with each batch, so it is kept only if it takes no more than this for each row. */
const BYTES_PER_ROW = 2;

/** The result is good for nothing but to be packed. */
export function wrapDictionaries(heap: Heap, { length, columns }: Batch): Batch {
  const wrap = (column: Column): Column => {
    const { dictionary, validity, values } = column;
    if (!dictionary || 4 * dictionary.length + offsetSpan(heap, dictionary) > BYTES_PER_ROW * length) return column;
    return makeColumn(StorageType.I32, length, validity, values, 0, undefined, [dictionary]);
  };
  return { length, columns: columns.map(wrap) };
}

function unwrap(column: Column): Column {
  const { storage, length, validity, values, children } = column;
  return storage === StorageType.I32 && children[0] ? makeEncoded(length, validity, values, children[0]) : column;
}

export function* unwrapDictionaries(batches: Iterable<Batch>): Generator<Batch, void> {
  for (const { length, columns } of batches) yield { length, columns: columns.map(unwrap) };
}
