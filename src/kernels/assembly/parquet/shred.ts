// Works out the levels of a nested leaf, from the top of its path down. At each node an entry has three u32: its row in
// that node's column, or ENDED once a null or an empty list has cut its path short; and its two levels so far.
import { getBit } from '../shared/inline/bits';
import { lengthAt, setU32, u32At } from '../shared/inline/bytes';

const ENDED: u32 = 0xffffffff;

/** Ends the entries whose row is null, and returns their number. The others are defined up to `present`. */
export function shredNulls(rows: usize, definitions: usize, validity: usize, count: u32, present: u32): u32 {
  let nulls: u32 = 0;
  for (let entry: u32 = 0; entry < count; entry++) {
    const row = u32At(rows, entry);
    if (row === ENDED) continue;
    if (validity === 0 || getBit(validity, row)) setU32(definitions, entry, present);
    else {
      setU32(rows, entry, ENDED);
      nulls++;
    }
  }
  return nulls;
}

/**
 * Gives each item of a list an entry of its own, defined up to `exists` and, but for the first, repeating at `depth`.
 * Returns the new number of entries.
 */
export function shredLists(
  itemRows: usize,
  itemDefinitions: usize,
  itemRepetitions: usize,
  rows: usize,
  definitions: usize,
  repetitions: usize,
  offsets: usize,
  count: u32,
  exists: u32,
  depth: u32,
): u32 {
  let made: u32 = 0;
  for (let entry: u32 = 0; entry < count; entry++) {
    const row = u32At(rows, entry);
    const length: u32 = row === ENDED ? 0 : lengthAt(offsets, row);
    const first = length === 0 ? ENDED : u32At(offsets, row);
    setU32(itemRows, made, first);
    setU32(itemDefinitions, made, length === 0 ? u32At(definitions, entry) : exists);
    setU32(itemRepetitions, made++, u32At(repetitions, entry));
    for (let item: u32 = 1; item < length; item++) {
      setU32(itemRows, made, first + item);
      setU32(itemDefinitions, made, exists);
      setU32(itemRepetitions, made++, depth);
    }
  }
  return made;
}

/** Keeps the rows of the entries that have not ended, and returns their number. */
export function dropEnded(rows: usize, count: u32): u32 {
  let kept: u32 = 0;
  for (let entry: u32 = 0; entry < count; entry++) {
    const row = u32At(rows, entry);
    setU32(rows, kept, row);
    kept += u32(row !== ENDED);
  }
  return kept;
}
