// Parses a glob into a tree. Braces stay choices in it, and are never expanded.
import { SpillwayError } from '../../errors/spillway-error.js';

export type GlobPart =
  /** A slash is always a literal of its own. */
  | { readonly kind: 'literal'; readonly text: string }
  /** `?` or `[…]`. `named` has the characters that it lists one by one. */
  | { readonly kind: 'character'; readonly pattern: RegExp; readonly named: string }
  | { readonly kind: 'star' }
  /** `**` with the slash after it: any number of whole folders. */
  | { readonly kind: 'folders' }
  /** `{1..12}`, or with a `width` above 0, `{01..12}`. */
  | { readonly kind: 'numbers'; readonly least: number; readonly most: number; readonly width: number }
  /** Plain words are looked up by length, so that a long list of them costs no more than a short one. */
  | {
      readonly kind: 'choice';
      readonly words: ReadonlySet<string>;
      readonly lengths: readonly number[];
      readonly others: readonly Glob[];
    };

export type Glob = readonly GlobPart[];

const MAX_LENGTH = 65_536;
const MAX_NESTING = 100;
/** Even so many wildcards take only a moment over the longest path. */
const MAX_WILDCARDS = 4096;

/** An escape, a set of characters, a range in braces, a run of stars, plain text, or any other character. */
const TOKEN =
  /\\(?<escaped>.)|\[(?<set>[!^]?\]?(?:\[:[a-z]{1,6}:\]|\\[^/]|(?!\[:[a-z]{1,6}:\])[^\\\]/]){0,256})\]|\{(?<from>\d{1,15}|[a-z])\.\.(?<to>\d{1,15}|[a-z])\}|\*+|[^\\[{},*?/]+|./gisu;
/** `**.csv` is short for `**` followed by `/*.csv`. */
const ANY_DEPTH = /^\*\*(?:\.\w+)+$/;
const SET_MEMBER = /\[:(?<name>[a-z]+):\]|\\?(?<first>.)(?:-\\?(?<last>.))?/gsu;

const POSIX_CLASSES: ReadonlyMap<string, string> = new Map([
  ['alnum', 'a-zA-Z\\d'],
  ['alpha', 'a-zA-Z'],
  ['ascii', '\\x00-\\x7f'],
  ['blank', ' \\t'],
  ['cntrl', '\\x00-\\x1f\\x7f'],
  ['digit', '\\d'],
  ['graph', '!-~'],
  ['lower', 'a-z'],
  ['print', ' -~'],
  ['punct', '!-/:-@[-`{-~'],
  ['space', '\\s'],
  ['upper', 'A-Z'],
  ['word', '\\w'],
  ['xdigit', 'a-fA-F\\d'],
]);

/** Braces that are open, or the glob itself. */
interface Group {
  readonly alternatives: GlobPart[][];
  parts: GlobPart[];
}

/** Brackets and braces that are not closed, and braces without a comma, are plain text. */
export function parseGlob(glob: string): Glob {
  if (glob.length > MAX_LENGTH) throw tooLarge(`is over ${MAX_LENGTH} characters long`);
  if (glob.split(/\*+|[?[{]/).length - 1 > MAX_WILDCARDS) throw tooLarge(`has over ${MAX_WILDCARDS} wildcards`);
  const open: Group[] = [{ alternatives: [], parts: [] }];

  function closeAsText(closing: string): void {
    const { alternatives, parts } = open.pop()!;
    const outer = open.at(-1)!.parts;
    for (const [index, alternative] of [...alternatives, parts].entries()) {
      for (const part of [literal(index === 0 ? '{' : ','), ...alternative]) append(outer, part);
    }
    if (closing) append(outer, literal(closing));
  }

  const tokens = new RegExp(TOKEN);
  for (let match = tokens.exec(glob); match; match = tokens.exec(glob)) {
    const [token] = match;
    const { escaped, set, from, to } = match.groups!;
    const group = open.at(-1)!;
    const { parts } = group;
    if (token === '{') {
      if (open.push({ alternatives: [], parts: [] }) > MAX_NESTING) throw tooLarge(`nests ${MAX_NESTING} braces`);
    } else if (token === ',' && open.length > 1) {
      group.alternatives.push(parts);
      group.parts = [];
    } else if (token === '}' && open.length > 1) {
      if (group.alternatives.length === 0) closeAsText('}');
      else open.at(-2)!.parts.push(choice([...open.pop()!.alternatives, parts]));
    } else if (token.startsWith('*')) {
      const [before = '/', after = ''] = [glob[match.index - 1], glob[tokens.lastIndex]];
      const [starts, ends] = open.length > 1 ? ['/{,', '/},'] : ['/', '/'];
      const isLevel = token === '**' && starts.includes(before) && (ends.includes(after) || after === '{');
      const spansFolders = isLevel || ANY_DEPTH.test(glob);
      if (spansFolders) parts.push({ kind: 'folders' });
      if (spansFolders && after === '/') tokens.lastIndex++;
      else parts.push({ kind: 'star' });
    } else if (token === '?') parts.push({ kind: 'character', pattern: /[^/]/uy, named: '' });
    // Names such as `data[1]` are common, so a set also stands for its own text.
    else if (set) parts.push(choice([[literal(token)], [characterIn(set)]]));
    else append(parts, (from && to && range(from, to)) || literal(escaped ?? token));
  }
  while (open.length > 1) closeAsText('');
  return open[0]!.parts;
}

const literal = (text: string): GlobPart => ({ kind: 'literal', text });

function wordOf(part: GlobPart | undefined): string | undefined {
  return part?.kind === 'literal' && part.text !== '/' ? part.text : undefined;
}

function append(parts: GlobPart[], part: GlobPart): void {
  const [before, added] = [wordOf(parts.at(-1)), wordOf(part)];
  if (before === undefined || added === undefined) parts.push(part);
  else parts[parts.length - 1] = literal(before + added);
}

function choice(alternatives: readonly Glob[]): GlobPart {
  const words = new Set<string>();
  const others: Glob[] = [];
  for (const parts of alternatives) {
    const word = parts.length === 0 ? '' : parts.length === 1 ? wordOf(parts[0]) : undefined;
    if (word === undefined) others.push(parts);
    else words.add(word);
  }
  return { kind: 'choice', words, lengths: [...new Set(Array.from(words, ({ length }) => length))], others };
}

function characterIn(set: string): GlobPart {
  const isNegated = /^[!^]./su.test(set);
  const code = (character: string): number => character.codePointAt(0)!;
  let [members, named] = ['', ''];
  for (const { groups } of set.slice(Number(isNegated)).matchAll(SET_MEMBER)) {
    const { name, first, last = first } = groups!;
    if (name !== undefined) members += POSIX_CLASSES.get(name) ?? '';
    else if (code(first!) <= code(last!))
      members += `\\u{${code(first!).toString(16)}}-\\u{${code(last!).toString(16)}}`;
    if (first === last && !isNegated) named += first ?? '';
  }
  return { kind: 'character', pattern: new RegExp(`(?!/)[${isNegated ? '^' : ''}${members}]`, 'uy'), named };
}

function range(from: string, to: string): GlobPart | undefined {
  const bounds = [Number(from), Number(to)];
  if (bounds.every(Number.isNaN)) return characterIn([from, to].sort().join('-'));
  if (bounds.some(Number.isNaN)) return undefined;
  const width = /^0./.test(from) || /^0./.test(to) ? Math.max(from.length, to.length) : 0;
  return { kind: 'numbers', least: Math.min(...bounds), most: Math.max(...bounds), width };
}

function tooLarge(problem: string): SpillwayError {
  return new SpillwayError('LIMIT_EXCEEDED', `The glob ${problem}. Pass an array of paths or of shorter globs.`);
}
