export function getBit(bits: usize, index: u32): bool {
  return ((u32(load<u8>(bits + (index >> 3))) >> (index & 7)) & 1) !== 0;
}

export function setBit(bits: usize, index: u32): void {
  const at = bits + (index >> 3);
  store<u8>(at, u32(load<u8>(at)) | (1 << (index & 7)));
}

export function putBit(bits: usize, index: u32, value: bool): void {
  const at = bits + (index >> 3);
  store<u8>(at, (u32(load<u8>(at)) & ~(1 << (index & 7))) | (u32(value) << (index & 7)));
}

/** A validity bitmap at address 0 stands for a column without nulls. */
export function isValid(validity: usize, index: u32): bool {
  return validity === 0 || getBit(validity, index);
}

/**
 * A bit for each of up to 64 rows from `first` on that is not null. A loop over these has one branch to mispredict, where
 * a test of each row has one for each null.
 */
export function validRows(validity: usize, first: u32, count: u32): u64 {
  const all = u64.MAX_VALUE >> u64(64 - min<u32>(64, count - first));
  return validity === 0 ? all : all & load<u64>(validity + (first >> 3));
}

/** The bits from `index` on to the end of their byte, in every byte of a vector. */
export function bitsInBytes(bits: usize, index: u32): v128 {
  return i8x16.splat(<i8>(u32(load<u8>(bits + (index >> 3))) >> (index & 7)));
}

/** Each lane's own bit among those of `bitsInBytes`, for lanes of 4 or 8 bytes. */
export function laneBits<T>(): v128 {
  return sizeof<T>() === 4
    ? i32x4(0x01010101, 0x02020202, 0x04040404, 0x08080808)
    : i32x4(0x01010101, 0x01010101, 0x02020202, 0x02020202);
}

/** All ones in each lane whose bit is set. */
export function laneMask(bytes: v128, own: v128): v128 {
  return i8x16.eq(v128.and(bytes, own), own);
}

/** Sets each bit that has an odd number of set bits at or below it. */
export function oddUpTo(bits: u64): u64 {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}
