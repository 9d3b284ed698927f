// What numbers of any type are worth, in bigints alone, as a reference for comparisons.

/** A multiple of 10^-38 times 2^-1074, or a float beyond all of those. */
export type Worth = bigint;

const UNIT = 10n ** 38n * 2n ** 1074n;
const INFINITY = UNIT * 2n ** 1024n;

/** The worth of text such as `-1.50` or `2e-7`. */
export function worthOfDigits(text: string): Worth {
  const [digits = '', exponent = '0'] = text.split('e');
  const power = Number(exponent) - (digits.split('.')[1]?.length ?? 0);
  const scaled = BigInt(digits.replace('.', '')) * UNIT;
  return power < 0 ? scaled / 10n ** BigInt(-power) : scaled * 10n ** BigInt(power);
}

/** A float that is not whole stands for the decimal of 15 digits that rounds to it, if there is one. NaN is last. */
export function worthOfFloat(value: number): Worth {
  if (Number.isNaN(value)) return 2n * INFINITY;
  if (!Number.isFinite(value)) return value < 0 ? -INFINITY : INFINITY;
  const digits = value.toPrecision(15);
  if (!Number.isInteger(value) && Number(digits) === value) return worthOfDigits(digits);
  let [whole, halvings] = [value, 0n];
  for (; !Number.isInteger(whole); whole *= 2) halvings++;
  return (BigInt(whole) * UNIT) >> halvings;
}

export function order(left: Worth, right: Worth): number {
  return Number(left > right) - Number(left < right);
}
