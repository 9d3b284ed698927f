// Table formats write 64-bit ids as JSON numbers, which `JSON.parse` would round.
import { parse, stringify } from 'lossless-json';
import { SpillwayError } from '../../errors/spillway-error.js';

/** Each level of a nested column takes three levels of JSON. Code that walks a parsed value may recurse this deep. */
const MAX_DEPTH = 512;
/** Every integer beyond 2^53 has at least this many digits. Text without them goes to the much faster `JSON.parse`. */
const LONG_NUMBER = /\d{16}/;
/** Making a bigint takes more than linear time, so a number that is longer than any double is refused. */
const MAX_NUMBER_LENGTH = 1100;

/** Parses JSON. Integers beyond 2^53 become bigints, and a key named `__proto__` is an ordinary key. */
export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = LONG_NUMBER.test(text)
      ? parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue })
      : JSON.parse(text);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    // The parser's own message is left out because it quotes the text, which may hold credentials.
    const position = /at position \d+/.exec(String(error));
    throw new SpillwayError('CORRUPT_DATA', `The text is not valid JSON${position ? ` ${position}` : ''}.`);
  }
  checkDepth(value, MAX_DEPTH);
  return value;
}

/** Like `JSON.stringify`, but a bigint is written as a number with all its digits. */
export function stringifyJson(value: unknown): string {
  return stringify(value) ?? 'null';
}

function parseNumber(text: string): number | bigint {
  if (text.length > MAX_NUMBER_LENGTH) throw new SyntaxError('A number is too long.');
  const number = Number(text);
  return Number.isSafeInteger(number) || /[.e]/i.test(text) ? number : BigInt(text);
}

function checkDepth(value: unknown, levelsLeft: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (levelsLeft === 0) throw tooDeep();
  for (const child of Object.values(value)) checkDepth(child, levelsLeft - 1);
}

function tooDeep(): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `The JSON is nested more than ${MAX_DEPTH} levels deep.`);
}
