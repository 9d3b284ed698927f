// Unsigned 128-bit arithmetic. A function cannot return two words, so results are left in `Wide`, whose fields are
// WebAssembly globals and so belong to one thread.

export namespace Wide {
  // biome-ignore-start lint/style/useConst: assigned through the namespace
  export let low: u64 = 0;
  export let high: u64 = 0;
  export let restLow: u64 = 0;
  export let restHigh: u64 = 0;
  // biome-ignore-end lint/style/useConst: assigned through the namespace
}

export function below(aLow: u64, aHigh: u64, bLow: u64, bHigh: u64): bool {
  return aHigh < bHigh || (aHigh === bHigh && aLow < bLow);
}

export function setSigned(low: u64, high: u64, negate: bool): void {
  Wide.low = negate ? 0 - low : low;
  Wide.high = negate ? ~high + u64(low === 0) : high;
}

/** Loads the magnitude of the i128 at `at`, and tells whether it was negative. */
export function loadMagnitude(at: usize): bool {
  const negative = load<i64>(at, 8) < 0;
  setSigned(load<u64>(at), load<u64>(at, 8), negative);
  return negative;
}

export function storeSigned(at: usize, negative: bool): void {
  setSigned(Wide.low, Wide.high, negative);
  store<u64>(at, Wide.low);
  store<u64>(at, Wide.high, 8);
}

export function addSmall(value: u64): void {
  Wide.low += value;
  Wide.high += u64(Wide.low < value);
}

function upperProduct(a: u64, b: u64): u64 {
  const middle = (a >> 32) * u64(u32(b)) + ((u64(u32(a)) * u64(u32(b))) >> 32);
  const carry = (u64(u32(a)) * (b >> 32) + u64(u32(middle))) >> 32;
  return (a >> 32) * (b >> 32) + (middle >> 32) + carry;
}

/** Multiplies, and tells whether the product is below 2^127. */
export function multiply(aLow: u64, aHigh: u64, bLow: u64, bHigh: u64): bool {
  const upper = upperProduct(aLow, bLow);
  const high = upper + aHigh * bLow + bHigh * aLow;
  Wide.low = aLow * bLow;
  Wide.high = high;
  if (i64(high) < 0) return false;
  if ((aHigh | bHigh) === 0) return true;
  if (aHigh !== 0 && bHigh !== 0) return false;
  return high >= upper && upperProduct(aHigh | bHigh, aHigh === 0 ? aLow : bLow) === 0;
}

/** Adds to the remainder modulo the divisor, and tells whether it wrapped. Both must be below the divisor. */
export function addToRest(low: u64, high: u64, divisorLow: u64, divisorHigh: u64): bool {
  Wide.restLow += low;
  Wide.restHigh += high + u64(Wide.restLow < low);
  if (below(Wide.restLow, Wide.restHigh, divisorLow, divisorHigh)) return false;
  Wide.restHigh -= divisorHigh + u64(Wide.restLow < divisorLow);
  Wide.restLow -= divisorLow;
  return true;
}

/** One step of long division: brings `bit` down into the remainder, and shifts the next bit into the quotient. */
export function divideStep(bit: u64, divisorLow: u64, divisorHigh: u64): void {
  const wrapped = addToRest(Wide.restLow + bit, Wide.restHigh + u64(Wide.restLow + bit < bit), divisorLow, divisorHigh);
  Wide.high = (Wide.high << 1) | (Wide.low >> 63);
  Wide.low = (Wide.low << 1) | u64(wrapped);
}

/** Divides `Wide` in place, and leaves the remainder beside it. */
export function divide(divisorLow: u64, divisorHigh: u64): void {
  Wide.restHigh = 0;
  if ((Wide.high | divisorHigh) === 0) {
    Wide.restLow = Wide.low % divisorLow;
    Wide.low /= divisorLow;
  } else if (divisorHigh === 0 && divisorLow >> 32 === 0) {
    const middle = ((Wide.high % divisorLow) << 32) | (Wide.low >> 32);
    const last = ((middle % divisorLow) << 32) | u64(u32(Wide.low));
    Wide.high /= divisorLow;
    Wide.low = ((middle / divisorLow) << 32) | (last / divisorLow);
    Wide.restLow = last % divisorLow;
  } else {
    Wide.restLow = 0;
    for (let step = 0; step < 128; step++) divideStep(Wide.high >> 63, divisorLow, divisorHigh);
  }
}
