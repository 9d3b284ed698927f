// An LZ4 block is a run of:  | token | more of the literal's length | literal | distance | more of the copy's length |
// The last stops after its literal. Any part may be longer than a piece of input or output, so decoding can pause in
// each.
//
// The state:  | the last call's bytes in | its bytes out | unfinished? | phase | token | distance | length left: u64 |
import { copyBack, copyPadded } from '../shared/inline/bytes';

const CONSUMED = 0;
const PRODUCED = 4;
const UNFINISHED = 8;
const PHASE = 12;
const TOKEN = 16;
const DISTANCE = 20;
const LEFT = 24;

enum Phase {
  Token,
  LiteralLength,
  Literal,
  Distance,
  CopyLength,
  Copy,
}

/** Readies a decoder's 32 bytes of state. */
export function startLz4(state: usize): void {
  store<u32>(state, Phase.Token, PHASE);
}

/**
 * Decodes for as long as there are input and room, from `out` on; the bytes from `target` to there are earlier output.
 * Returns false at a copy that reaches back beyond those.
 */
export function lz4Decode(state: usize, target: usize, out: usize, room: usize, source: usize, length: usize): bool {
  const start = source;
  const sourceEnd = source + length;
  const outStart = out;
  const outEnd = out + room;
  let phase = load<Phase>(state, PHASE);
  let token = load<u32>(state, TOKEN);
  let distance = load<usize>(state, DISTANCE);
  let left = load<u64>(state, LEFT);
  while (true) {
    if (phase === Phase.Token) {
      if (source === sourceEnd) break;
      token = u32(load<u8>(source++));
      left = u64(token >> 4);
      phase = left === 15 ? Phase.LiteralLength : Phase.Literal;
    }
    for (; phase === Phase.LiteralLength && source < sourceEnd; source++) {
      left += u64(load<u8>(source));
      if (load<u8>(source) !== 255) phase = Phase.Literal;
    }
    if (phase === Phase.Literal) {
      const size = usize(min(left, u64(min(sourceEnd - source, outEnd - out))));
      copyPadded(out, source, size);
      source += size;
      out += size;
      left -= u64(size);
      if (left === 0) phase = Phase.Distance;
    }
    if (phase === Phase.Distance && sourceEnd - source >= 2) {
      distance = usize(load<u16>(source));
      source += 2;
      left = u64(token & 15) + 4;
      phase = left === 19 ? Phase.CopyLength : Phase.Copy;
    }
    for (; phase === Phase.CopyLength && source < sourceEnd; source++) {
      left += u64(load<u8>(source));
      if (load<u8>(source) !== 255) phase = Phase.Copy;
    }
    if (phase !== Phase.Copy) break;
    if (distance - 1 >= out - target) return false;
    const size = usize(min(left, u64(outEnd - out)));
    copyBack(out, distance, size);
    out += size;
    left -= u64(size);
    if (left > 0) break;
    phase = Phase.Token;
  }
  store<usize>(state, source - start, CONSUMED);
  store<usize>(state, out - outStart, PRODUCED);
  store<u32>(state, u32(phase !== Phase.Distance), UNFINISHED);
  store<Phase>(state, phase, PHASE);
  store<u32>(state, token, TOKEN);
  store<usize>(state, distance, DISTANCE);
  store<u64>(state, left, LEFT);
  return true;
}
