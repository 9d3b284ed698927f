// JSON whose numbers lose no digits. `JSON.parse` does the parsing, and numerals that it would round are read again.
import { MAX_VARIANT_DEPTH } from '../../kernels/codes.js';
import { significantDigits } from '../text/values.js';

/** A number as it was written, where a `number` would not say all that the text did. */
export class Numeral {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  /** The same digits without an exponent, unless that would take more zeros than any decimal has. */
  get plain(): string {
    const [, sign, whole = '', fraction = '', exponent = '0'] = PARTS.exec(this.text)!;
    if (Math.abs(Number(exponent)) > MAX_ZEROS) return this.text;
    const point = whole.length + Number(exponent);
    const digits = '0'.repeat(Math.max(0, 1 - point)) + (whole + fraction).padEnd(point, '0');
    const at = Math.max(1, point);
    return `${sign}${digits.slice(0, at)}${at < digits.length ? '.' : ''}${digits.slice(at)}`;
  }

  /** Having this keeps it from being taken for a record. */
  toJSON(): string {
    return this.text;
  }
}

const PARTS = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;
const MAX_ZEROS = 100;
/** No integer type has more digits, and `BigInt` is slow on very many. */
const INTEGER = /^-?\d{1,40}$/;
/** A numeral with neither sixteen digits nor an exponent of two is safe. */
const MAY_ROUND = /\d[\d.]{15}|\d[eE][+-]?\d\d/;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/**
 * As `JSON.parse`, but an integer past 2^53 is a bigint, and any other number that a double would change is a
 * `Numeral`. With `showsFloats`, so is a whole number that is written as a float, like `1.0`.
 */
export function parseJson(text: string, showsFloats = false): unknown {
  const value: unknown = JSON.parse(text);
  if (!showsFloats && !MAY_ROUND.test(text)) return value;
  const quoted = quoteNumerals(text, showsFloats);
  return quoted === undefined ? value : restore(value, JSON.parse(quoted), 0);
}

function isPlain(numeral: string, showsFloats: boolean): boolean {
  const value = Number(numeral);
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return false;
  const shortest = String(value);
  if (shortest === numeral) return true;
  return !(showsFloats && Number.isInteger(value)) && significantDigits(shortest) === significantDigits(numeral);
}

/** Valid JSON with quotes around each numeral that is not plain, or undefined if all are. */
function quoteNumerals(text: string, showsFloats: boolean): string | undefined {
  const tokens = /"|-?\d[\d.eE+-]*/g;
  let [result, copied] = ['', 0];
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === '"') tokens.lastIndex = endOfString(text, tokens.lastIndex);
    else if (!isPlain(token[0], showsFloats)) {
      result += `${text.slice(copied, token.index)}"${token[0]}"`;
      copied = tokens.lastIndex;
    }
  }
  return copied === 0 ? undefined : result + text.slice(copied);
}

function endOfString(text: string, start: number): number {
  let at = start;
  for (let code = text.charCodeAt(at); code !== QUOTE; code = text.charCodeAt(at)) at += code === BACKSLASH ? 2 : 1;
  return at + 1;
}

/** Where `value` has a number and `quoted` has text, that text is the numeral. No column is deeper than this goes. */
function restore(value: unknown, quoted: unknown, depth: number): unknown {
  if (typeof value === 'number' && typeof quoted === 'string')
    return INTEGER.test(quoted) && !Number.isSafeInteger(value) ? BigInt(quoted) : new Numeral(quoted);
  if (typeof value !== 'object' || value === null || depth > MAX_VARIANT_DEPTH + 1) return value;
  const [parts, twins] = [value, quoted] as Record<string, unknown>[];
  for (const key of Object.keys(value)) parts![key] = restore(parts![key], twins![key], depth + 1);
  return value;
}
