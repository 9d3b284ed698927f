// JavaScript converts between text and doubles exactly. This builds the same for singles and halves on top of that.

type Width = 16 | 32 | 64;

/** Every decimal of up to `safeDigits` digits survives a trip through a normal float of the format. */
const FORMATS = {
  16: { fractionBits: 10, leastNormal: 2 ** -14, overflow: 2 ** 16, safeDigits: 3 },
  32: { fractionBits: 23, leastNormal: 2 ** -126, overflow: 2 ** 128, safeDigits: 6 },
} as const;

type Format = (typeof FORMATS)[keyof typeof FORMATS];

/** Enough to tell any two singles apart. */
const MAX_DIGITS = 9;
/** `toPrecision` goes no further. */
const MAX_PRECISION = 100;

const scratch = new DataView(new ArrayBuffer(8));

/** The greatest power of two that is not above the magnitude, or else the format's least normal float. */
function binadeOf(magnitude: number, format: Format): number {
  scratch.setFloat64(0, Math.max(magnitude, format.leastNormal));
  scratch.setUint32(0, scratch.getUint32(0) & 0x7ff00000);
  scratch.setUint32(4, 0);
  return scratch.getFloat64(0);
}

/** Negative, zero or positive, as the numeral is below, at or above `multiple` times `unit`, a power of two. */
function compareExactly(numeral: string, multiple: number, unit: number): number {
  const [significand = '', exponent = '0'] = numeral.split(/e/i);
  const [whole, fraction = ''] = significand.split('.');
  const power = Number(exponent) - fraction.length;
  const left = BigInt(`${whole}${fraction}`) * 10n ** BigInt(Math.max(power, 0)) * BigInt(Math.max(1 / unit, 1));
  const right = BigInt(multiple) * 10n ** BigInt(Math.max(-power, 0)) * BigInt(Math.max(unit, 1));
  return Number(left - right);
}

/** The float of the given width that is nearest to a decimal numeral without a sign, with ties to even. */
export function nearestFloat(numeral: string, bits: Width): number {
  const double = Number(numeral);
  if (bits === 64) return double;
  const format = FORMATS[bits];
  if (double >= format.overflow) return Infinity;
  const step = binadeOf(double, format) / (1 << format.fractionBits);
  const below = Math.floor(double / step);
  // A double halfway between two floats has itself been rounded, so only the numeral knows which of them is nearer.
  const side = double / step - below - 0.5 || compareExactly(numeral, 2 * below + 1, step / 2) || (below % 2) - 0.5;
  const nearest = (side > 0 ? below + 1 : below) * step;
  return nearest < format.overflow ? nearest : Infinity;
}

/** The fewest digits that read back as the same float of the given width, laid out as JavaScript does. */
export function shortestText(value: number, bits: Width): string {
  if (Object.is(value, -0)) return '-0';
  if (bits === 64 || value === 0 || !Number.isFinite(value)) return String(value);
  if (value < 0) return `-${shortestText(-value, bits)}`;
  const format = FORMATS[bits];
  // A power of two has a nearer neighbour below than above, so the numbers that read as it are centred a little higher.
  const aims = value === binadeOf(value, format) ? [value, value * (1 + 2 ** -(format.fractionBits + 3))] : [value];
  for (let digits = value < format.leastNormal ? 1 : format.safeDigits; digits <= MAX_DIGITS; digits++) {
    for (const aim of aims) {
      const numeral = aim.toPrecision(digits);
      if (nearestFloat(numeral, bits) === value) return String(Number(numeral));
    }
  }
  return String(value);
}

/** Whether the double nearest to a numeral gives its digits back: at its shortest, or as `%.17g` and the like print. */
export function keepsDigits(numeral: string, value: number): boolean {
  const shortest = String(value);
  if (shortest === numeral) return true;
  const digits = significantDigits(numeral);
  if (digits === significantDigits(shortest)) return true;
  const isPrintable = digits.length > 0 && digits.length <= MAX_PRECISION;
  return isPrintable && digits === significantDigits(value.toPrecision(digits.length));
}

/** The digits from the first that is not 0 to the last. */
function significantDigits(numeral: string): string {
  return /[1-9](\d*[1-9])?/.exec(numeral.split(/e/i)[0]!.replace('.', ''))?.[0] ?? '';
}
