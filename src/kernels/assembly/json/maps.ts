import { lengthAt, setU32, u32At } from '../shared/inline/bytes';
import { sameBytes } from '../shared/variant/keys';
import { makeSpan } from '../shared/variant/layout';
import { xxh64 } from '../shared/xxh64';

// @inline
function keyAt(data: usize, offsets: usize, entry: u32): u64 {
  return makeSpan(data + u32At(offsets, entry), lengthAt(offsets, entry));
}

/**
 * Lists the entries that count in each map: for each key the last, in the place of the first. It writes the maps' new
 * offsets to `keptOffsets`, and returns how many entries are kept. `table` is `mask + 1` words of zeros, which is at
 * least twice the entries of any map. A slot holds a place in `kept` plus one, and is free if that is an earlier map's.
 */
export function keepLastEntries(
  kept: usize,
  keptOffsets: usize,
  offsets: usize,
  count: u32,
  keys: usize,
  keyOffsets: usize,
  table: usize,
  mask: u32,
): u32 {
  let total: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const first = total;
    for (let entry = u32At(offsets, row); entry < u32At(offsets, row + 1); entry++) {
      const key = keyAt(keys, keyOffsets, entry);
      let slot = u32(xxh64(usize(key), lengthAt(keyOffsets, entry))) & mask;
      while (
        u32At(table, slot) > first &&
        !sameBytes(key, keyAt(keys, keyOffsets, u32At(kept, u32At(table, slot) - 1)))
      )
        slot = (slot + 1) & mask;
      if (u32At(table, slot) <= first) setU32(table, slot, ++total);
      setU32(kept, u32At(table, slot) - 1, entry);
    }
    setU32(keptOffsets, row + 1, total);
  }
  return total;
}
