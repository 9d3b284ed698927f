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
