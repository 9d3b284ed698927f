// Makes texts, or lists of them, from the matches of a regular expression.
// A part is three u32: a `MatchPart`, and then a group's number, or where a text starts and ends.
import { MatchPart, MatchUse } from '../../text-codes';
import { isValid, setBit } from '../shared/inline/bits';
import { copyPadded, setU32, u32At } from '../shared/inline/bytes';
import { nextCharacter } from '../shared/inline/strings';
import { findMatch, Outcome, SLOTS, startText } from '../shared/text/backtracker';

const PART_BYTES: u32 = 12;

/** The scratch that `useMatches` needs for so many groups, counting the whole match. */
export function matchScratchBytes(groups: u32): u32 {
  return u32(SLOTS) + 8 * groups;
}

/** Copies some bytes to `size` bytes into the target if they fit, and returns the size after them. */
// @inline
function append(target: usize, capacity: u32, size: u64, start: usize, end: usize): u64 {
  const after = size + u64(end - start);
  if (after <= u64(capacity)) copyPadded(target + usize(size), start, end - start);
  return after;
}

// @inline
function appendGroup(target: usize, capacity: u32, size: u64, slots: usize, group: u32): u64 {
  const end = u32At(slots, 2 * group + 1);
  return end === 0 ? size : append(target, capacity, size, u32At(slots, 2 * group), end);
}

/** Ends an item of a list if there is room for its offset, and returns the number of items. */
// @inline
function endPiece(pieceEnds: usize, capacity: u32, pieces: u64, size: u64): u64 {
  if (pieces < u64(capacity)) setU32(pieceEnds, u32(pieces) + 1, u32(size));
  return pieces + 1;
}

/**
 * Writes the result for each valid row, and its offset to `rowEnds`. `totals` gets the number of bytes and of items as
 * f64, and the results are whole only if those are within the capacities. It sets the bits, which start out clear, of the
 * rows in which a group was `found`, and of those that are `undecided`.
 */
export function useMatches(
  target: usize,
  capacity: u32,
  pieceEnds: usize,
  pieceCapacity: u32,
  rowEnds: usize,
  totals: usize,
  program: usize,
  groups: u32,
  isAnchored: bool,
  isGlobal: bool,
  use: MatchUse,
  parts: usize,
  partCount: u32,
  scratch: usize,
  found: usize,
  undecided: usize,
  validity: usize,
  candidates: usize,
  values: usize,
  offsets: usize,
  count: u32,
): void {
  const slots = scratch + SLOTS;
  let size: u64 = 0;
  let pieces: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const start = values + u32At(offsets, row);
    const end = values + u32At(offsets, row + 1);
    const sizeBefore = size;
    const piecesBefore = pieces;
    /** Where the text after the latest match starts. */
    let rest = start;
    let outcome = Outcome.Failed;
    if (isValid(validity, row) && isValid(candidates, row))
      outcome = startText(program, scratch, start, end) ? Outcome.Matched : Outcome.Undecided;
    let isSplitAway = false;

    for (let from = start; outcome === Outcome.Matched && from <= end; ) {
      outcome = findMatch(program, groups, isAnchored, scratch, start, from, end);
      if (outcome !== Outcome.Matched) break;
      const matchStart = usize(u32At(slots, 0));
      const matchEnd = usize(u32At(slots, 1));
      from = matchEnd > matchStart ? matchEnd : nextCharacter(matchEnd, end);
      if (use === MatchUse.Split) {
        // An empty match splits nothing at either end of a piece, and leaves no piece of an empty text.
        isSplitAway = start === end;
        if (matchEnd === rest || matchStart === end) continue;
        size = append(target, capacity, size, rest, matchStart);
        pieces = endPiece(pieceEnds, pieceCapacity, pieces, size);
        for (let group: u32 = 1; group < groups; group++) {
          size = appendGroup(target, capacity, size, slots, group);
          pieces = endPiece(pieceEnds, pieceCapacity, pieces, size);
        }
      } else if (use === MatchUse.Replace) {
        size = append(target, capacity, size, rest, matchStart);
        for (let part = parts; part < parts + PART_BYTES * partCount; part += PART_BYTES) {
          const kind = load<i32>(part);
          if (kind === MatchPart.Text) size = append(target, capacity, size, u32At(part, 1), u32At(part, 2));
          else if (kind === MatchPart.Group) size = appendGroup(target, capacity, size, slots, u32At(part, 1));
          else if (kind === MatchPart.Before) size = append(target, capacity, size, start, matchStart);
          else size = append(target, capacity, size, matchEnd, end);
        }
      } else if (u32At(slots, 2 * u32At(parts, 1) + 1) !== 0) {
        size = appendGroup(target, capacity, size, slots, u32At(parts, 1));
        if (use === MatchUse.Extract) setBit(found, row);
        else pieces = endPiece(pieceEnds, pieceCapacity, pieces, size);
      }
      rest = matchEnd;
      if (!isGlobal || use === MatchUse.Extract) break;
    }

    if (outcome === Outcome.Undecided) {
      setBit(undecided, row);
      size = sizeBefore;
      pieces = piecesBefore;
    } else if (isValid(validity, row) && (use === MatchUse.Replace || use === MatchUse.Split)) {
      size = append(target, capacity, size, rest, end);
      if (use === MatchUse.Split && !isSplitAway) pieces = endPiece(pieceEnds, pieceCapacity, pieces, size);
    }
    setU32(rowEnds, row + 1, u32(use >= MatchUse.ExtractAll ? pieces : size));
  }
  store<f64>(totals, f64(size));
  store<f64>(totals, f64(pieces), 8);
}
