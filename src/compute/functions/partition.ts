import { StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { PartitionFunction } from '../../plan/calls/partition.js';
import { type DataType, TICKS_PER_SECOND } from '../../types/data-type.js';
import { type Column, makeColumn, offsetSpan, stringBuffers } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';
import { flatten, toStorage } from '../column/take.js';
import { floorDivide } from '../elementwise/arithmetic.js';
import type { Implementation } from './implementation.js';

/** The bucket that Iceberg puts each value in. */
export function bucketsOf(arena: Arena, column: Column, type: DataType, buckets: number): Column {
  const { kernels } = arena;
  const { length, validity } = column;
  const target = arena.allocate(4 * length);
  if (column.storage === StorageType.Bytes) kernels.bucketStrings(target, ...stringBuffers(column), buckets, length);
  else if (type.kind === 'decimal') {
    const { values } = toStorage(arena, column, StorageType.I128);
    kernels.bucketDecimals(target, values, arena.allocate(16), buckets, length);
  } else {
    const ticks = toStorage(arena, column, StorageType.I64);
    const isFiner = 'unit' in type && type.unit === 'ns';
    const { values } = isFiner ? floorDivide(arena, ticks, TICKS_PER_SECOND.ns / TICKS_PER_SECOND.us) : ticks;
    kernels.bucketIntegers(target, values, buckets, length);
  }
  return makeColumn(StorageType.I32, length, validity, target);
}

export const PARTITION_IMPLEMENTATIONS: Readonly<Record<PartitionFunction, Implementation>> = {
  bucket: ({ arena, node, args: [values] }) => bucketsOf(arena, values, node.args[0]!.type, node.options.width!),
  periods: ({ arena, node, args: [ticks] }) => floorDivide(arena, ticks, node.options.width!),
  firstBytes({ arena, node, args, length, validity }) {
    const source = flatten(arena, args[0]);
    const [values, offsets] = [arena.allocate(offsetSpan(arena.heap, source)), allocateOffsets(arena, length)];
    arena.kernels.truncateStrings(values, offsets, source.values, source.offsets, node.options.width!, length);
    return makeColumn(StorageType.Bytes, length, validity, values, offsets);
  },
};
