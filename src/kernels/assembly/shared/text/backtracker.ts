// Runs the program of a regular expression, which tries the ways to match one after another. It leaves a text undecided
// rather than take more steps than it has been given, or judge a character that its first byte does not tell enough of.
//
// A program is:  | for each byte, whether a text with it is undecided | for each byte, whether a match may start there |
//                | instructions: u32 op, u32 operand | sets: an `InSet` for each byte |
// Operands that are places count from the program's start.
// The scratch is:  | i64 steps left | 8 unused bytes | the stack | a u32 address for each slot, or 0 |
// An entry of the stack is:  | instruction to go on at | position | earliest position that a run may go back to |
//                       or:  | 0 | address to put back | where the slot is |
import { InSet, RegExpOp } from '../../../text-codes';
import { nextCharacter, previousCharacter } from '../inline/strings';
import { Char, charAt, isLetter } from './characters';
import { isDigit } from './cursor';

export enum Outcome {
  Failed,
  Matched,
  Undecided,
}

const STARTS: usize = 256;
const INSTRUCTIONS: usize = 512;
const STACK: usize = 16;
const ENTRY_BYTES: usize = 12;
export const SLOTS: usize = STACK + 512 * ENTRY_BYTES;
/** Ordinary patterns take a few steps for each byte. JavaScript, which can be stopped, gets those that take more. */
const STEPS_PER_BYTE: i64 = 32;

/** Starts on a text, and says whether the program can judge all its characters. */
// @inline
export function startText(program: usize, scratch: usize, start: usize, end: usize): bool {
  store<i64>(scratch, STEPS_PER_BYTE * (i64(end - start) + STEPS_PER_BYTE));
  for (let block = start; block < end; block += 16) {
    for (let high = i8x16.bitmask(v128.load(block)); high !== 0; high &= high - 1) {
      const at = block + ctz(high);
      if (at < end && load<u8>(program + load<u8>(at)) !== 0) return false;
    }
  }
  return true;
}

// @inline
function isWord(char: i32): bool {
  return isLetter(char) || isDigit(char) || char === Char.Underscore;
}

// @inline
function isLineEdge(char: i32): bool {
  return char < 0 || char === Char.LineFeed || char === Char.Return;
}

// @inline
function holds(assertion: RegExpOp, start: usize, at: usize, end: usize): bool {
  if (assertion === RegExpOp.TextStart) return at === start;
  if (assertion === RegExpOp.TextEnd) return at === end;
  const before = at > start ? i32(load<u8>(at - 1)) : -1;
  if (assertion === RegExpOp.LineStart) return isLineEdge(before);
  if (assertion === RegExpOp.LineEnd) return isLineEdge(charAt(at, end));
  return (isWord(before) !== isWord(charAt(at, end))) === (assertion === RegExpOp.Boundary);
}

// @inline
function push(top: usize, first: usize, second: usize, third: usize): usize {
  store<u32>(top, first);
  store<u32>(top, second, 4);
  store<u32>(top, third, 8);
  return top + ENTRY_BYTES;
}

/** Looks for a match that starts at `at`. If there is none, the slots are as they were. */
// @inline
function matchAt(program: usize, scratch: usize, start: usize, at: usize, end: usize): Outcome {
  const bottom = scratch + STACK;
  let top = bottom;
  let next = program + INSTRUCTIONS;
  let steps = load<i64>(scratch);
  let outcome = Outcome.Undecided;
  while (--steps > 0 && top < scratch + SLOTS) {
    const op = load<i32>(next);
    const operand = load<u32>(next, 4);
    next += 8;
    if (op === RegExpOp.Character) {
      const byte = u32(load<u8>(at));
      const membership = at < end ? i32(load<u8>(program + operand + byte)) : InSet.No;
      if (membership === InSet.Yes) {
        at = byte < 0x80 ? at + 1 : nextCharacter(at, end);
        continue;
      }
      if (membership === InSet.Unknown) break;
    } else if (op === RegExpOp.Run) {
      const set = program + operand;
      const from = at;
      while (at < end && i32(load<u8>(set + load<u8>(at))) === InSet.Yes) at++;
      if (at < end && i32(load<u8>(set + load<u8>(at))) === InSet.Unknown) break;
      steps -= i64(at - from);
      if (at > from) top = push(top, next, previousCharacter(at, from), from);
      continue;
    } else if (op === RegExpOp.Save || op === RegExpOp.Clear) {
      const slot = scratch + SLOTS + (operand << 2);
      top = push(top, 0, load<u32>(slot), slot);
      store<u32>(slot, op === RegExpOp.Save ? at : 0);
      continue;
    } else if (op === RegExpOp.Match) {
      store<u32>(scratch, at, SLOTS + 4);
      outcome = Outcome.Matched;
      break;
    } else if (op <= RegExpOp.Jump) {
      if (op !== RegExpOp.Jump) top = push(top, op === RegExpOp.TryNext ? program + operand : next, at, at);
      if (op !== RegExpOp.TryNext) next = program + operand;
      continue;
    } else if (holds(op, start, at, end)) continue;

    for (; top > bottom && load<u32>(top - ENTRY_BYTES) === 0; top -= ENTRY_BYTES)
      store<u32>(load<u32>(top - 4), load<u32>(top - 8));
    if (top === bottom) {
      outcome = Outcome.Failed;
      break;
    }
    next = load<u32>(top - ENTRY_BYTES);
    at = load<u32>(top - 8);
    const earliest = usize(load<u32>(top - 4));
    if (at > earliest) store<u32>(top - 8, previousCharacter(at, earliest));
    else top -= ENTRY_BYTES;
  }
  store<i64>(scratch, steps);
  return outcome;
}

/** Looks for the first match that starts at or after `from`. A group that takes no part in it has 0 as its end. */
export function findMatch(
  program: usize,
  groups: u32,
  isAnchored: bool,
  scratch: usize,
  start: usize,
  from: usize,
  end: usize,
): Outcome {
  for (let group: u32 = 1; group < groups; group++) store<u32>(scratch + (group << 3), 0, SLOTS + 4);
  for (let at = from; at <= (isAnchored ? start : end); at++) {
    if (!isAnchored) while (at < end && load<u8>(program + load<u8>(at), STARTS) === 0) at++;
    const outcome = matchAt(program, scratch, start, at, end);
    if (outcome === Outcome.Failed) continue;
    store<u32>(scratch, at, SLOTS);
    return outcome;
  }
  return Outcome.Failed;
}
