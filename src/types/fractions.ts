/** An exact number. The denominator is positive. */
export interface Fraction {
  readonly numerator: bigint;
  readonly denominator: bigint;
}

/** Three digits of exponent cover every double, and keep a short text from standing for an enormous integer. */
const NUMERIC_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** Ten to the given power. */
export function powerOfTen(exponent: number): bigint {
  return 10n ** BigInt(exponent);
}

/** The exact value of text such as `-1.50` or `2e-7`, over the least power of ten that will do. */
export function parseNumeric(text: string): Fraction | undefined {
  const match = NUMERIC_TEXT.exec(text);
  if (!match) return undefined;
  const [, sign, whole, digits = '', exponent = '0'] = match;
  // Taking many zeros off by division would take time by the square of their number.
  let end = digits.length;
  while (end > 1 && digits[end - 1] === '0') end--;
  const fraction = digits.slice(0, end);
  let numerator = BigInt(`${sign}${whole}${fraction}`);
  let scale = fraction.length - Number(exponent);
  for (; scale > 0 && numerator % 10n === 0n; scale--) numerator /= 10n;
  return { numerator: numerator * powerOfTen(Math.max(-scale, 0)), denominator: powerOfTen(Math.max(scale, 0)) };
}

/** The greatest integer that is not above the value. */
export function floor({ numerator, denominator }: Fraction): bigint {
  return numerator / denominator - (numerator % denominator < 0n ? 1n : 0n);
}

/** The least integer that is not below the value. */
export function ceiling({ numerator, denominator }: Fraction): bigint {
  return -floor({ numerator: -numerator, denominator });
}

/** How many decimal digits the integer has. */
export function digitCount(value: bigint): number {
  return String(value < 0n ? -value : value).length;
}
