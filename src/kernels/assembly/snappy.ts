import { copyPadded } from './inline/bytes';

/** Copies from `distance` bytes back, where the source may run into what is being written. */
// @inline
function copyBack(target: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    for (let at: usize = 0; at < length; at += 16) v128.store(target + at, v128.load(target + at - distance));
  } else if (distance >= 8) {
    for (let at: usize = 0; at < length; at += 8) store<u64>(target + at, load<u64>(target + at - distance));
  } else {
    for (let at: usize = 0; at < length; at++) store<u8>(target + at, load<u8>(target + at - distance));
  }
}

/** Decodes a Snappy block. Returns false unless it is well formed and gives exactly `targetLength` bytes. */
export function snappyDecode(target: usize, targetLength: usize, source: usize, sourceLength: usize): bool {
  const sourceEnd = source + sourceLength;
  const targetEnd = target + targetLength;
  let claimed: u64 = 0;
  for (let shift: u64 = 0; ; shift += 7) {
    if (source === sourceEnd || shift > 28) return false;
    const byte = load<u8>(source++);
    claimed |= u64(byte & 127) << shift;
    if (byte < 128) break;
  }
  if (claimed !== u64(targetLength)) return false;

  let out = target;
  while (source < sourceEnd) {
    const tag = u32(load<u8>(source));
    const next = load<u32>(source, 1);
    const kind = tag & 3;
    let length = usize(tag >> 2) + 1;
    if (kind === 0) {
      source++;
      if (length > 60) {
        const extra = length - 60;
        length = usize(next & (u32.MAX_VALUE >> u32(32 - (extra << 3)))) + 1;
        source += extra;
        if (source > sourceEnd || length === 0) return false;
      }
      if (length > sourceEnd - source || length > targetEnd - out) return false;
      v128.store(out, v128.load(source));
      if (length > 16) copyPadded(out + 16, source + 16, length - 16);
      source += length;
    } else {
      let distance = usize(next);
      if (kind === 1) {
        length = ((tag >> 2) & 7) + 4;
        distance = ((tag >> 5) << 8) | (next & 255);
        source += 2;
      } else if (kind === 2) {
        distance &= 0xffff;
        source += 3;
      } else source += 5;
      if (distance - 1 >= out - target || length > targetEnd - out) return false;
      if (length <= 16 && distance >= length) v128.store(out, v128.load(out - distance));
      else copyBack(out, distance, length);
    }
    out += length;
  }
  return source === sourceEnd && out === targetEnd;
}
