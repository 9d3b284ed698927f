// JavaScript source as a tree of tokens. The source is a function's own, so it is known to be valid.

export interface Token {
  readonly kind: 'word' | 'keyword' | 'string' | 'value' | 'mark' | 'group';
  /** For a group, what opens it: `(`, `[`, `{`, or a template's backtick. A string's has no quotes. */
  readonly text: string;
  /** What a group holds. A template holds a `(` group for each substitution. */
  readonly items: readonly Token[];
}

export type Tokens = readonly Token[];

/** The words that are no operand. After a `.` they are names like any other. */
const KEYWORDS = new Set(
  `await case catch class const delete do else for function if in instanceof let new of return switch throw typeof var
  void while yield`.split(/\s+/),
);
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

const GAP = /\s+|\/\/.*|\/\*[\s\S]*?\*\//y;
const WORD = /#?[\p{ID_Start}$_\\][\p{ID_Continue}$\\]*/uy;
const NUMBER = /\.?\d[\w.]*/y;
const STRING = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^'\\]*(?:\\[\s\S][^'\\]*)*'/y;
const REGULAR_EXPRESSION = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/\w*/y;
const TEMPLATE_TEXT = /[^`\\$]*(?:(?:\\[\s\S]|\$(?!\{))[^`\\$]*)*(?:`|\$\{)/y;
const MARK = /=>|\.\.\.|\?\.(?!\d)|\+\+|--|[=!]==?|(?:\|\||&&|\?\?|\*\*|<<|>>>?|[-+*/%&|^<>])=?|[\s\S]/y;

export const isMark = (token: Token | undefined, ...texts: string[]): boolean =>
  (token?.kind === 'mark' || token?.kind === 'keyword') && texts.includes(token.text);

export const isGroup = (token: Token | undefined, ...texts: string[]): token is Token & { kind: 'group' } =>
  token?.kind === 'group' && texts.includes(token.text);

/** The parts between the marks, at this level only. */
export function splitAt(tokens: Tokens, ...marks: string[]): Tokens[] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (isMark(token, ...marks)) parts.push([]);
    else parts.at(-1)!.push(token);
  }
  return parts;
}

/** The tokens at every depth, each with those beside it. */
export function* allTokens(tokens: Tokens): Generator<[token: Token, index: number, level: Tokens]> {
  for (const levels = [tokens]; levels.length > 0; ) {
    const level = levels.pop()!;
    for (const [index, token] of level.entries()) {
      yield [token, index, level];
      if (token.kind === 'group') levels.push(token.items);
    }
  }
}

/** The tokens of a source, or undefined if its brackets do not match, as when a `/` was misjudged. */
export function tokenize(source: string): Tokens | undefined {
  const open: { readonly items: Token[]; readonly closer: string }[] = [{ items: [], closer: '' }];
  let at = 0;
  const read = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const text = pattern.exec(source)?.[0];
    at += text?.length ?? 0;
    return text;
  };
  const add = (kind: Token['kind'], text: string, items: Token[] = []): void =>
    void open.at(-1)!.items.push({ kind, text, items });
  const enter = (text: string, closer: string): void => {
    const items: Token[] = [];
    add('group', text, items);
    open.push({ items, closer });
  };

  while (at < source.length) {
    const { items, closer } = open.at(-1)!;
    if (closer === '`') {
      const text = read(TEMPLATE_TEXT);
      if (text === undefined) return undefined;
      if (text.endsWith('`')) open.pop();
      else enter('(', '}');
      continue;
    }
    if (read(GAP)) continue;
    const word = read(WORD);
    const string = word ? undefined : read(STRING);
    if (word) add(KEYWORDS.has(word) && !isMark(items.at(-1), '.', '?.') ? 'keyword' : 'word', word);
    else if (string) add('string', string.slice(1, -1));
    else if (read(NUMBER) || (expectsOperand(items) && read(REGULAR_EXPRESSION))) add('value', '');
    else {
      const mark = read(MARK)!;
      if (mark === closer) open.pop();
      else if (')]}'.includes(mark)) return undefined;
      else if (mark === '`' || mark in CLOSERS) enter(mark, CLOSERS[mark] ?? mark);
      else add('mark', mark);
    }
  }
  return open.length === 1 ? open[0]!.items : undefined;
}

/** Whether a `/` after these tokens would open a regular expression, and not divide. */
function expectsOperand(tokens: Tokens): boolean {
  const last = tokens.at(-1);
  if (isGroup(last, '(')) return isMark(tokens.at(-2), 'if', 'for', 'while');
  if (!last || isGroup(last, '{')) return true;
  return last.kind === 'keyword' || (last.kind === 'mark' && !isMark(last, '++', '--'));
}

/** An expression without the brackets around it, and without the counters that a coverage tool puts before a comma. */
export function unwrapped(expression: Tokens): Tokens {
  const last = splitAt(expression, ',').at(-1)!;
  return last.length === 1 && isGroup(last[0], '(') ? unwrapped(last[0].items) : last;
}

/** The body of the function or `catch` clause whose parameters are at an index, if they are. */
export function innerFunctionAt(tokens: Tokens, index: number): { body: Tokens; end: number } | undefined {
  const hasArrow = isMark(tokens[index + 1], '=>');
  const start = index + (hasArrow ? 2 : 1);
  const hasParameters = isGroup(tokens[index], '(') && !isMark(tokens[index - 1], 'if', 'for', 'while', 'switch');
  const hasBlock = isGroup(tokens[start], '{');
  if (!hasArrow && !(hasParameters && hasBlock)) return undefined;
  let end = start + 1;
  while (!hasBlock && end < tokens.length && !isMark(tokens[end], ',', ';')) end++;
  return { body: tokens.slice(start, end), end };
}
