import { type Column, widthOf } from '../../../compute/column/column.js';
import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Span } from '../../../memory/heap.js';
import { MIB } from '../../../memory/sizes.js';
import { ThriftWriter } from './thrift-writer.js';

const HASH_BYTES = 8;
const BLOCK_BYTES = 32;
/** What the format's table gives for one false positive in a hundred. */
const BITS_PER_VALUE = 10.5;
/** Readers refuse larger filters. */
const MOST_BYTES = 128 * MIB;

/** The hashes of stored values. They wait for the end of the chunk, since their number sets the filter's size. */
export function hashValues(arena: Arena, { storage, length, values, offsets }: Column): Span {
  const address = arena.allocate(HASH_BYTES * length);
  if (storage === StorageType.Bytes) arena.kernels.xxh64Strings(address, values, offsets, length);
  else arena.kernels.xxh64Fixed(address, values, widthOf(storage), length);
  return { address, length: HASH_BYTES * length };
}

/** A filter that holds the hashes, after its header. Some readers need its size to be a power of two. */
export function bloomFilter(arena: Arena, hashes: readonly Span[]): Span {
  const { heap, kernels } = arena;
  const count = hashes.reduce((sum, { length }) => sum + length, 0) / HASH_BYTES;
  const size = Math.min(2 ** Math.ceil(Math.log2(Math.max(BLOCK_BYTES, (count * BITS_PER_VALUE) / 8))), MOST_BYTES);
  const writer = new ThriftWriter().i32(1, size);
  // The algorithm, the hash and the compression are unions with one member each.
  for (const field of [2, 3, 4]) writer.struct(field, () => writer.struct(1));
  const header = writer.finish();
  const address = arena.filled(header.length + size, 0);
  heap.write(address, header);
  for (const some of hashes) {
    kernels.bloomInsert(address + header.length, size / BLOCK_BYTES, some.address, some.length / HASH_BYTES);
  }
  return { address, length: header.length + size };
}
