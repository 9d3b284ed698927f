import { type ParseArgsConfig, parseArgs } from 'node:util';
import { didYouMean, isPlainObject } from '../errors/messages.js';
import { quote } from '../errors/spillway-error.js';
import type { Flag, FlagGroup, FlagKind } from './flags.js';
import type { ReadFormat } from './formats.js';
import { UsageError } from './usage-error.js';

type Options = Record<string, unknown>;

/** The words after the command's name: its locations, and the values of its flags. */
export class Arguments {
  readonly locations: string[] = [];
  readonly #values = new Map<Flag, unknown>();

  /** Refuses a flag that is in none of `groups`. Of a flag that is given twice, the last counts, unless it gathers. */
  constructor(words: readonly string[], groups: readonly FlagGroup[]) {
    const spellings = new Map<string, Flag>();
    const options: NonNullable<ParseArgsConfig['options']> = {};
    for (const flag of groups.flatMap(({ flags }) => flags)) {
      spellings.set(flag.name, flag);
      options[flag.name] = { type: flag.value ? 'string' : 'boolean', ...(flag.short && { short: flag.short }) };
      if (flag.negated !== undefined) spellings.set(`no-${flag.name}`, flag);
    }
    // Not strict, so that the messages are ours, and can name the flag that was meant.
    for (const token of parseArgs({ args: [...words], options, strict: false, tokens: true }).tokens) {
      if (token.kind === 'positional') this.locations.push(token.value);
      if (token.kind !== 'option') continue;
      const { name, rawName, value, inlineValue } = token;
      const flag = spellings.get(name);
      if (!flag) {
        const known = [...spellings.keys()].map((spelling) => `--${spelling}`);
        throw new UsageError(`There is no option ${quote(rawName)}. ${didYouMean(rawName, known) ?? ''}`.trimEnd());
      }
      if (name !== flag.name || !flag.value) {
        if (value !== undefined) throw new UsageError(`${rawName} takes no value.`);
        this.#values.set(flag, name === flag.name || flag.negated);
      } else if (value === undefined || (!inlineValue && value.startsWith('--'))) {
        throw new UsageError(`${rawName} needs a value, as in --${name} <${flag.value}>.`);
      } else this.#values.set(flag, PARSERS[flag.kind](value, flag, this.#values.get(flag)));
    }
  }

  /** The given flags of a group as the library's options. With `format`, one that is for other formats is refused. */
  optionsOf<Result = Options>({ flags }: FlagGroup, format?: ReadFormat): Result {
    const options: Options = {};
    for (const flag of flags.filter((each) => this.#values.has(each))) {
      if (format && flag.formats && !flag.formats.includes(format)) {
        throw new UsageError(`--${flag.name} applies only to ${flag.formats.join(', ')}, and not to ${format}.`);
      }
      const [outer, inner] = flag.option.split('.') as [string, string?];
      const value = this.#values.get(flag);
      options[outer] = inner ? { ...(options[outer] as Options), [inner]: value } : value;
    }
    return options as Result;
  }
}

type Parser = (text: string, flag: Flag, earlier: unknown) => unknown;

const listOf = (earlier: unknown): unknown[] => (Array.isArray(earlier) ? earlier : []);
const numberIfDigits = (text: string): string | number => (/^\d+$/.test(text) ? Number(text) : text);

const PARSERS: Record<FlagKind, Parser> = {
  switch: () => true,
  boolean: () => true,
  text: (text) => text,
  number(text, { name }) {
    if (/^(?:\d+|Infinity)$/.test(text)) return Number(text);
    throw new UsageError(`--${name} needs a whole number, not ${quote(text)}.`);
  },
  'number or text': numberIfDigits,
  character(text) {
    if (text === '\\t' || text === 'tab') return '\t';
    return /^\\x[\da-f]{2}$/i.test(text) ? String.fromCharCode(Number.parseInt(text.slice(2), 16)) : text;
  },
  names: (text, _, earlier) => [
    ...listOf(earlier),
    ...text.split(/(?<!\\),/).map((name) => name.replaceAll('\\,', ',')),
  ],
  list: (text, _, earlier) => [...listOf(earlier), text],
  pairs: (text, flag, earlier) => ({ ...(earlier as Options), ...parsePairs(text, flag) }),
};

function parsePairs(text: string, { name, value, option }: Flag): Readonly<Options> {
  if (text.startsWith('{')) {
    try {
      const parsed: unknown = JSON.parse(text);
      if (isPlainObject(parsed)) return parsed;
    } catch {
      // It may yet be a pair, whose name starts with a brace.
    }
  }
  // A name is likelier to hold an equals sign than a type is, and a number format is likelier than a name.
  const split = option === 'formats' ? text.indexOf('=') : text.lastIndexOf('=');
  if (split < 0) throw new UsageError(`--${name} needs ${value}, or an object as JSON, not ${quote(text)}.`);
  const right = text.slice(split + 1);
  return { [text.slice(0, split)]: option === 'fieldIds' ? numberIfDigits(right) : right };
}
