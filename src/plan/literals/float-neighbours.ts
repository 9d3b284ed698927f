const FORMATS = {
  16: { precision: 11, minExponent: -14, max: 65_504 },
  32: { precision: 24, minExponent: -126, max: 3.4028234663852886e38 },
  64: { precision: 53, minExponent: -1022, max: Number.MAX_VALUE },
} as const;

type Bits = keyof typeof FORMATS;

/** The nearest floats of this width at or below and at or above the value. They are the same if it is one. */
export function floatNeighbours(value: number | bigint, bits: Bits): readonly [below: number, above: number] {
  const doubleAtOrBelow = (exact: number | bigint) => (typeof exact === 'bigint' ? roundIntegerDown(exact) : exact);
  return [roundDown(doubleAtOrBelow(value), bits), -roundDown(doubleAtOrBelow(-value), bits)];
}

function roundIntegerDown(value: bigint): number {
  const length = (value < 0n ? -value : value).toString(2).length;
  const excess = BigInt(Math.max(length - FORMATS[64].precision, 0));
  return Math.min(Number((value >> excess) << excess), Number.MAX_VALUE);
}

function roundDown(value: number, bits: Bits): number {
  if (bits === 64 || value === 0 || !Number.isFinite(value)) return value;
  const { precision, minExponent, max } = FORMATS[bits];
  if (value > max) return max;
  if (value < -max) return -Infinity;
  let exponent = Math.floor(Math.log2(Math.abs(value)));
  // Just below a power of two, the logarithm rounds up to it.
  if (2 ** exponent > Math.abs(value)) exponent--;
  const spacing = 2 ** (Math.max(exponent, minExponent) - precision + 1);
  return Math.floor(value / spacing) * spacing;
}
