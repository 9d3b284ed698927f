// A date in a workbook is a number whose format shows it as one.

/** What a number format says of the numbers that have it. */
export interface NumberFormat {
  readonly kind: 'number' | 'date' | 'time' | 'timestamp' | 'duration';
  readonly showsDecimals?: boolean;
  /** The length to which zeros pad a whole number, as in a postal code. */
  readonly digits?: number;
}

export const GENERAL: NumberFormat = { kind: 'number' };

/** The formats that a workbook uses without defining them. Those from 27 to 36 and from 50 on are Asian. */
const BUILT_IN: readonly (readonly [NumberFormat, readonly number[]])[] = [
  [{ kind: 'number', showsDecimals: true }, [2, 4, 7, 8, 9, 10, 11, 12, 13, 39, 40, 43, 44, 48]],
  [{ kind: 'date' }, [14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81]],
  [{ kind: 'time' }, [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 75, 76, 78, 80]],
  [{ kind: 'timestamp' }, [22, 77]],
  [{ kind: 'duration' }, [46, 79]],
];
/** Excel's limit. */
const LONGEST_CODE = 255;

export function builtInFormat(id: number): NumberFormat {
  return BUILT_IN.find(([, ids]) => ids.includes(id))?.[0] ?? GENERAL;
}

export function parseFormat(code: string): NumberFormat {
  const withoutLiterals = code.slice(0, LONGEST_CODE).replace(/"[^"]*"|[\\_*]./g, '');
  if (/\[(?:h+|m+|s+)\]/i.test(withoutLiterals)) return { kind: 'duration' };
  // Brackets hold colours, conditions and locales. The first section is for positive numbers.
  const marks = withoutLiterals.replace(/\[[^\]]*\]|general|standard|boolean|am\/pm|a\/p/gi, '').split(';')[0]!;
  // Some writers leave a currency unquoted, as in `0.00 USD`. A time has zeros only for a fraction of a second.
  if (/[0#?]/.test(marks.replace(/s[.,]0+/i, 's'))) {
    if (/^00+$/.test(code)) return { kind: 'number', digits: marks.length };
    return { kind: 'number', showsDecimals: /\.[0#?]|%/.test(marks) };
  }
  const hasTime = /[hs]/i.test(marks);
  // Beside hours or seconds, `m` is for minutes.
  const hasDate = /[dy]/i.test(marks) || (!hasTime && /m/i.test(marks));
  if (hasTime) return { kind: hasDate ? 'timestamp' : 'time' };
  return hasDate ? { kind: 'date' } : GENERAL;
}
