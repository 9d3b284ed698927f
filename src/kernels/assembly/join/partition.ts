import { fill } from '../column/memory';
import { isValid } from '../shared/inline/bits';
import { setU32, u32At } from '../shared/inline/bytes';

/** Turns hashes into partitions, by their top `bits`. Rows outside `validity` are spread round-robin. */
export function hashesToPartitions(target: usize, hashes: usize, validity: usize, bits: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    setU32(
      target,
      row,
      isValid(validity, row) ? u32((u64(u32At(hashes, row)) << u64(bits)) >> 32) : row & ((1 << bits) - 1),
    );
  }
}

/** Lists rows partition by partition, keeping their order within each, and writes where each partition ends. */
export function orderByPartition(rows: usize, ends: usize, partitions: usize, partitionCount: u32, count: u32): void {
  fill(ends, 0, partitionCount << 2);
  for (let row: u32 = 0; row < count; row++)
    setU32(ends, u32At(partitions, row), u32At(ends, u32At(partitions, row)) + 1);
  for (let partition: u32 = 0, total: u32 = 0; partition < partitionCount; partition++) {
    const size = u32At(ends, partition);
    setU32(ends, partition, total);
    total += size;
  }
  for (let row: u32 = 0; row < count; row++) {
    const partition = u32At(partitions, row);
    const position = u32At(ends, partition);
    setU32(ends, partition, position + 1);
    setU32(rows, position, row);
  }
}
