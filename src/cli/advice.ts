// The library's messages give advice in JavaScript, such as `skipFooter: 1`. This rewords it for the command line.

import { type Flag, LIBRARY_FLAGS } from './flags.js';

const BY_OPTION = new Map(LIBRARY_FLAGS.toReversed().map((flag) => [flag.option, flag]));
const anyOf = (names: readonly string[]): string => `(?:${names.join('|').replaceAll('.', '\\.')})`;
const OPTION = anyOf([...BY_OPTION.keys()]);
/** The names that are no plain words, and so always mean the option. */
const UNMISTAKABLE = anyOf([...BY_OPTION.keys()].filter((option) => /[A-Z.]/.test(option)));

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const SCALAR = String.raw`(?:'(?:[^'\\]|\\.)*'|${QUOTED}|true|false|Infinity|\d+)`;
const PAIR = String.raw`(?:[\w$]+|${SCALAR}): ${SCALAR}`;
const VALUE = String.raw`(?:${SCALAR}|\[(?:${SCALAR}(?:, )?)*\]|\{ (?:${PAIR},? )+\})`;

type Rewording = readonly [pattern: string, reword: (...groups: string[]) => string];

const flagFor = (option: string): string => `--${BY_OPTION.get(option)!.name}`;

/** At each place in a message, the first of these that matches is applied. */
const REWORDINGS: readonly Rewording[] = [
  [
    'Give credentials in the "s3" option, or set "anonymous"',
    () => 'Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or pass --anonymous',
  ],
  [String.raw`Region is missing\.`, () => 'Region is missing. Pass --region, or set AWS_REGION.'],
  ['any endpoint and credentials in the "s3" option', () => 'any endpoint with --endpoint'],
  [String.raw`make them null with \.derive\(.*\)`, () => 'partition by another column'],
  [
    String.raw`select\(\) ((?:only )?the (?:other )?columns(?: that you need| and fields)?)`,
    (what) => `choose ${what} with --columns`,
  ],
  ['Read it with scanDelta', () => "Give the table's own folder, by itself, with --format delta"],
  ['Read it with scanIceberg', () => "Give the table's own folder, by itself, with --format iceberg"],
  [String.raw`Plain files are read by scanParquet, and \w+ by \w+`, () => 'Check --format'],
  ['with writeDelta', () => 'with --to delta'],
  [String.raw`\bscan(Csv|Ndjson|Parquet|Arrow|Xlsx|Lines)\b(?!\()`, (format) => `--format ${format.toLowerCase()}`],
  // Two settings in a row lose the comma between them, so that they can be pasted together.
  [
    String.raw`\b(${OPTION}): (${VALUE})(?:,(?= ${OPTION}: ))?`,
    (option, value) => setting(BY_OPTION.get(option)!, value),
  ],
  [`(?:the|an?) (${OPTION}) option`, flagFor],
  [String.raw`\b(${UNMISTAKABLE})\b`, flagFor],
  // These are plain words too, and mean the option only in these phrases.
  [String.raw`((?<= in )schema|(?<=Pass )sheet|(?<=Set )mode|(?<= as )delimiter)\b`, flagFor],
  ['[Tt]he (mode)(?= ")', flagFor],
  [`^(${OPTION})(?= must | is for )`, flagFor],
  // The user's own text stays as it is.
  [`(${QUOTED})`, (text) => text],
];

const PATTERNS = REWORDINGS.map(([pattern]) => new RegExp(pattern, 'y'));
const ANY = new RegExp(REWORDINGS.map(([pattern]) => `(?:${pattern})`).join('|'), 'g');

/** A message of the library, with flags in the place of options and functions. */
export function inTermsOfFlags(message: string): string {
  let result = '';
  let end = 0;
  for (const { index } of message.matchAll(ANY)) {
    for (const [place, pattern] of PATTERNS.entries()) {
      pattern.lastIndex = index;
      const [whole, ...groups] = pattern.exec(message) ?? [];
      if (whole === undefined) continue;
      result += message.slice(end, index) + REWORDINGS[place]![1](...groups);
      end = index + whole.length;
      break;
    }
  }
  result += message.slice(end);
  return / --schema\b(?! \S+=)/.test(result) ? `${result} (A column is declared as in --schema zip=string.)` : result;
}

/** The flags that give an option the value that a JavaScript literal spells. */
function setting({ name, kind }: Flag, literal: string): string {
  if (literal === 'true') return `--${name}`;
  if (literal === 'false' || literal === '[]') return `--no-${name}`;
  const parts = literal.match(new RegExp(`${SCALAR}|[\\w$]+`, 'g'))!.map(textOf);
  const values =
    kind === 'pairs' ? parts.flatMap((part, place) => (place % 2 ? [`${parts[place - 1]}=${part}`] : [])) : parts;
  return values.map((value) => `--${name}${value.startsWith('-') ? '=' : ' '}${shellWord(value)}`).join(' ');
}

/** An escape such as `\x01` stays as it is, since flags read it too. */
function textOf(scalar: string): string {
  if (scalar.startsWith('"')) return JSON.parse(scalar);
  return scalar.startsWith("'") ? scalar.slice(1, -1).replace(/\\(['\\])/g, '$1') : scalar;
}

/** Text as one word for a shell. A lone comma or point is quoted too, or it would read as punctuation. */
function shellWord(text: string): string {
  return /^[\w-][\w=/-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
