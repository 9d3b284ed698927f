import fc from 'fast-check';

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** Divides, rounding half away from zero. */
export function roundedQuotient(numerator: bigint, denominator: bigint): bigint {
  const quotient = (2n * magnitude(numerator) + magnitude(denominator)) / (2n * magnitude(denominator));
  return numerator < 0n !== denominator < 0n ? -quotient : quotient;
}

/** Integers in `bits` bits and a sign, of every length alike, and often beside a power of two or ten. */
export function integersOfAnySize(bits: number): fc.Arbitrary<bigint> {
  const limit = 1n << BigInt(bits);
  const near = fc
    .tuple(fc.constantFrom(2n, 10n), fc.nat(bits), fc.bigInt(-1n, 1n), fc.constantFrom(-1n, 1n))
    .map(([base, power, step, sign]) => sign * (base ** BigInt(base === 2n ? power : power >> 2) + step));
  const spread = fc.tuple(fc.bigInt(-limit, limit), fc.nat(bits)).map(([value, shift]) => value >> BigInt(shift));
  return fc.noBias(fc.oneof(near, spread)).filter((value) => value >= -limit && value < limit);
}
