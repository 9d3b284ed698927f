import { copyBack, copyPadded } from './inline/bytes';

/**
 * Decodes one LZ4 block to `out`; the bytes from `target` to there are earlier output that it may copy from. Returns the
 * bytes produced, or -1 if the block is malformed or needs more than `room`.
 */
export function lz4Decode(target: usize, out: usize, room: usize, source: usize, length: usize): f64 {
  const sourceEnd = source + length;
  const outStart = out;
  const outEnd = out + room;
  while (source < sourceEnd) {
    const token = u32(load<u8>(source++));
    let literal = u64(token >> 4);
    for (let more = literal === 15; more; more = load<u8>(source++) === 255) {
      if (source === sourceEnd) return -1;
      literal += u64(load<u8>(source));
    }
    if (literal > u64(min(sourceEnd - source, outEnd - out))) return -1;
    copyPadded(out, source, usize(literal));
    source += usize(literal);
    out += usize(literal);
    if (source === sourceEnd) return f64(out - outStart);

    if (sourceEnd - source < 2) return -1;
    const distance = usize(load<u16>(source));
    source += 2;
    let size = u64(token & 15) + 4;
    for (let more = size === 19; more; more = load<u8>(source++) === 255) {
      if (source === sourceEnd) return -1;
      size += u64(load<u8>(source));
    }
    if (distance - 1 >= out - target || size > u64(outEnd - out)) return -1;
    copyBack(out, distance, usize(size));
    out += usize(size);
  }
  return -1;
}
