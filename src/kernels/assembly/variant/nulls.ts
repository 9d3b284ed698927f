import { putBit } from '../shared/inline/bits';

/** Sets a bit for each variant value other than a missing one or the Variant null, whose header is a zero byte. */
export function markPresentVariants(bits: usize, spans: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++, spans += 8) {
    putBit(bits, row, load<u32>(spans, 4) > 0 && load<u8>(load<usize>(spans)) !== 0);
  }
}
