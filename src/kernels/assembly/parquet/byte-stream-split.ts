/** Joins `count` values of `width` bytes whose first bytes are at `source`, and each next one `stride` further on. */
export function joinStreams(target: usize, source: usize, stride: usize, width: u32, count: u32): void {
  let byte: u32 = 0;
  for (; width - byte >= 4; byte += 4) {
    const from = source + byte * stride;
    for (let row: u32 = 0; row < count; row++) {
      const low = u32(load<u8>(from + row)) | (u32(load<u8>(from + stride + row)) << 8);
      const high = u32(load<u8>(from + 2 * stride + row)) | (u32(load<u8>(from + 3 * stride + row)) << 8);
      store<u32>(target + row * width + byte, low | (high << 16));
    }
  }
  for (; byte < width; byte++) {
    for (let row: u32 = 0; row < count; row++)
      store<u8>(target + row * width + byte, load<u8>(source + byte * stride + row));
  }
}
