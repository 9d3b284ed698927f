// Random JSON text, with the freedom in spelling that JSON.stringify never takes, and ways to damage it.
import fc from 'fast-check';

const space = fc.constantFrom('', '', '', '', ' ', '\t', '\n', ' \r\n  ');
const letter = fc.constantFrom(
  ...['a', 'b', ' ', '{', '}', '[', ']', ',', ':', 'é', '€', '😀', 'a longer stretch of plain text'],
  ...['\\"', '\\\\', '\\/', '\\n', '\\t', '\\b', '\\f', '\\r', '\\u0061', '\\u0000', '\\u20AC', '\\ud83d\\ude00', '}{'],
);

export const jsonString = fc.array(letter, { maxLength: 5 }).map((letters) => `"${letters.join('')}"`);
export const jsonInteger = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.maxSafeInteger()).map(String);
export const jsonNumber = fc.oneof(
  jsonInteger,
  fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map(String),
  fc.nat(1e9).map((digits) => String(digits / 7777)),
  fc.constantFrom('-0', '0.0', '1.50', '1E2', '2e+3', '25e-2', '1e300', '0e0'),
);
const key = fc.oneof(fc.constantFrom('"a"', '"b"', '"\\u0061"', '""', '"é"'), jsonString);

const spaced = (text: fc.Arbitrary<string>) => fc.tuple(space, text, space).map((parts) => parts.join(''));

export const jsonArrayOf = (item: fc.Arbitrary<string>) =>
  fc.tuple(fc.array(spaced(item), { maxLength: 4 }), space).map(([items, gap]) => `[${items.join() || gap}]`);

/** An object of some of the members, in any order, and perhaps more than once. */
export const jsonObjectOf = (...members: [key: fc.Arbitrary<string>, value: fc.Arbitrary<string>][]) =>
  fc
    .array(fc.oneof(...members.map(([key, value]) => fc.tuple(spaced(key), spaced(value)))), { maxLength: 6 })
    .map((pairs) => `{${pairs.map((pair) => pair.join(':'))}}`);

export function jsonValue(depth: number): fc.Arbitrary<string> {
  const scalar = fc.oneof(jsonString, jsonNumber, fc.constantFrom('null', 'true', 'false'));
  if (depth === 0) return scalar;
  const inner = jsonValue(depth - 1);
  return fc.oneof(scalar, jsonArrayOf(inner), jsonObjectOf([key, inner]));
}

export const jsonObject = jsonObjectOf([key, jsonValue(2)]);

/** Text in which a few characters have been dropped, replaced or added. */
export function mutated(text: fc.Arbitrary<string>): fc.Arbitrary<string> {
  const added = fc.constantFrom('', '', ...'"\\{}[],:.-+e0 1\nutnf/\0\x1f\x7f\u00a0');
  const edit = fc.tuple(fc.noBias(fc.nat(9999)), fc.nat(2), added);
  return fc.tuple(text, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([text, edits]) => {
    const letters = [...text];
    for (const [place, dropped, letter] of edits) letters.splice(place % (letters.length + 1), dropped, letter);
    return letters.join('');
  });
}

/** The ways in which a file may hold some objects. */
export const LAYOUTS: Record<string, (rows: string[]) => string> = {
  lines: (rows) => rows.join('\n'),
  'nothing between the objects': (rows) => rows.join(''),
  'blank lines and byte order marks': (rows) => `${rows.join(' \r\n\r\n\ufeff')}\r\n`,
  'an array on one line': (rows) => `[${rows}]`,
  'an indented array': (rows) => `\n[\n  ${rows.join(' ,\n  ')}\n]\n`,
  'arrays that were joined': (rows) => rows.map((row) => `[${row}]`).join('\n\ufeff'),
};

/**
 * What `JSON.parse` should give. In Node 24 it takes an escaped key for another that it has seen in that place, such as
 * `"\u0061"` for `"\\"`. So each key is parsed by itself, and stands in the text as hex.
 */
export function parseByNode(text: string) {
  JSON.parse(text);
  const masked = text.replace(/("(?:[^"\\]|\\.)*")(\s*:)?/gs, (all, string, colon) =>
    colon ? `"k${Buffer.from(JSON.parse(string), 'utf16le').toString('hex')}":` : all,
  );
  const unmask = (key: string) => Buffer.from(key.slice(1), 'hex').toString('utf16le');
  return JSON.parse(masked, (_, value) =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [unmask(key), item]))
      : value,
  );
}
