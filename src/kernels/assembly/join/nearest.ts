// The search of an as-of join, over sort keys that hold a row's group and then its place in that group.
import { isValid, putBit } from '../shared/inline/bits';
import { lengthAt, orderBytes, setU32, u32At } from '../shared/inline/bytes';

/**
 * For each of `count` ascending keys, finds the last candidate at or before it, or if `forward` the first at or after
 * it. A row's bit in `found` says whether it has no null key and that candidate is of its group, which takes as many
 * bytes of its key as `groupOffsets` say. Every row gets the number of some candidate, so there must be one.
 */
export function nearestRows(
  rows: usize,
  found: usize,
  forward: bool,
  keys: usize,
  offsets: usize,
  groupOffsets: usize,
  validity: usize,
  count: u32,
  candidates: usize,
  candidateOffsets: usize,
  candidateCount: u32,
): void {
  let passed: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const key = keys + u32At(offsets, row);
    for (; passed < candidateCount; passed++) {
      const next = candidates + u32At(candidateOffsets, passed);
      const order = orderBytes(next, lengthAt(candidateOffsets, passed), key, lengthAt(offsets, row));
      if (order > 0 || (forward && order === 0)) break;
    }
    const exists = forward ? passed < candidateCount : passed > 0;
    const nearest: u32 = !exists ? 0 : forward ? passed : passed - 1;
    const groupSize = lengthAt(groupOffsets, row);
    const shared = min(groupSize, lengthAt(candidateOffsets, nearest));
    const inGroup = orderBytes(candidates + u32At(candidateOffsets, nearest), shared, key, groupSize) === 0;
    setU32(rows, row, nearest);
    putBit(found, row, exists && inGroup && isValid(validity, row));
  }
}
