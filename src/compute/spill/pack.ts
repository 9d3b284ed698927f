// A batch in one block, so that it can be held, written and read as a whole:
//
//   | room for a spill file's link | rows | columns | each column's description | buffers, aligned to 16 |
//   description, as u32:  | storage type | length | validity | values | offsets | children |  then its children's
//
// Buffers are given by their place in the block, or 0.

import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import type { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import { LINK_SIZE } from '../../memory/spill-file.js';
import { type Batch, bitmapBytes, bytesOf, type Column, makeColumn } from '../column/column.js';
import { flatten, trimList } from '../column/take.js';

const DESCRIPTION = 24;

const aligned = (bytes: number): number => Math.ceil(bytes / 16) * 16;

/** A column with nothing but its own values, and after it its children likewise. */
function compact(arena: Arena, column: Column): Column[] {
  const own = column.storage === StorageType.List ? trimList(arena, column) : flatten(arena, column);
  return [own, ...own.children.flatMap((child) => compact(arena, child))];
}

/** Copies a batch into a new block of `owner`. `size` is the bytes used. */
export function pack(arena: Arena, batch: Batch, owner: Account | Arena): { block: Address; size: number } {
  const { heap, kernels } = arena;
  const columns = batch.columns.flatMap((column) => compact(arena, column));
  let size = aligned(LINK_SIZE + 8 + DESCRIPTION * columns.length);
  const place = (present: Address, bytes: number): number => {
    if (present === 0) return 0;
    size += aligned(bytes);
    return size - aligned(bytes);
  };
  const plans = columns.map(({ storage, length, validity, values, offsets }) => {
    const first = storage === StorageType.Bytes ? heap.u32(offsets) : 0;
    const bytes = storage === StorageType.Bytes ? heap.u32(offsets + 4 * length) - first : bytesOf(storage, length);
    return {
      first,
      bytes,
      validity: place(validity, bitmapBytes(length)),
      values: place(values, bytes),
      offsets: place(offsets, 4 * (length + 1)),
    };
  });
  const block = owner.allocate(size);
  const words = heap.view(Uint32Array, block + LINK_SIZE, 2 + 6 * columns.length);
  words.set([batch.length, batch.columns.length]);
  for (const [position, { storage, length, validity, values, offsets, children }] of columns.entries()) {
    const plan = plans[position]!;
    words.set([storage, length, plan.validity, plan.values, plan.offsets, children.length], 2 + 6 * position);
    if (validity !== 0) kernels.copy(block + plan.validity, validity, bitmapBytes(length));
    if (values !== 0) kernels.copy(block + plan.values, values + plan.first, plan.bytes);
    if (offsets !== 0) kernels.shift(block + plan.offsets, offsets, -plan.first, length + 1);
  }
  return { block, size };
}

/** The batch in a block. Nothing is copied. */
export function unpack(heap: Heap, block: Address): Batch {
  let next = block + LINK_SIZE + 8;
  function readColumns(count: number): Column[] {
    const columns: Column[] = [];
    while (columns.length < count) {
      const at = next;
      next += DESCRIPTION;
      const buffer = (field: number): Address => heap.u32(at + field) && block + heap.u32(at + field);
      const children = readColumns(heap.u32(at + 20));
      columns.push(makeColumn(heap.u32(at), heap.u32(at + 4), buffer(8), buffer(12), buffer(16), undefined, children));
    }
    return columns;
  }
  return { length: heap.u32(block + LINK_SIZE), columns: readColumns(heap.u32(block + LINK_SIZE + 4)) };
}
