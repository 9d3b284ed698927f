/**
 * Copies `source` into `target` at `offset`. Into shared memory, `set` is several times slower unless both sides happen
 * to be aligned alike; `Buffer.fill` is a plain memory copy either way.
 */
export function copyBytes(source: Uint8Array, target: Uint8Array, offset = 0): void {
  if (source.length === 0) return; // `fill` refuses an empty pattern.
  Buffer.from(target.buffer, target.byteOffset + offset, source.length).fill(source);
}
