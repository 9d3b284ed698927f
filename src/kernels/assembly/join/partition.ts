import { fill } from '../column/memory';
import { isValid } from '../shared/inline/bits';
import { lengthAt, orderRows, setU32, u32At } from '../shared/inline/bytes';
import { keyWord } from '../shared/inline/key-words';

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

/** Writes how many of some ascending bounds lie at or below each sort key. `words` is room for a u64 for each bound. */
export function keysToPartitions(
  target: usize,
  keys: usize,
  offsets: usize,
  count: u32,
  bounds: usize,
  boundOffsets: usize,
  boundCount: u32,
  words: usize,
): void {
  for (let bound: u32 = 0; bound < boundCount; bound++)
    store<u64>(words + (bound << 3), keyWord(bounds + u32At(boundOffsets, bound), lengthAt(boundOffsets, bound)));
  for (let row: u32 = 0; row < count; row++) {
    const word = keyWord(keys + u32At(offsets, row), lengthAt(offsets, row));
    let below: u32 = 0;
    for (let left = boundCount; left > 0; left >>= 1) {
      const middle = below + ((left - 1) >> 1);
      const other = load<u64>(words + (middle << 3));
      let isPast = u32(word > other);
      if (word === other) isPast = u32(orderRows(keys, offsets, row, bounds, boundOffsets, middle) >= 0);
      below += ((left + 1) >> 1) & (0 - isPast);
    }
    setU32(target, row, below);
  }
}
