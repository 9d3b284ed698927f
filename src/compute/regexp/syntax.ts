// Reads the structure of a regular expression that JavaScript has already accepted. What a class or an escape matches is
// left to JavaScript, and a pattern with any form that is not known here is not read at all.

/** A test of the characters on either side of a place. */
export type Assertion = 'textStart' | 'textEnd' | 'lineStart' | 'lineEnd' | 'boundary' | 'noBoundary';

export type RegExpNode =
  /** `source` matches one character. `text` is that character, if there is only one. */
  | { readonly kind: 'character'; readonly source: string; readonly text?: string }
  | { readonly kind: 'assertion'; readonly assertion: Assertion }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly RegExpNode[] }
  | {
      readonly kind: 'repeat';
      readonly part: RegExpNode;
      readonly least: number;
      readonly most: number;
      readonly isLazy: boolean;
    }
  /** A capturing group. They are numbered from 1, in the order in which they open. */
  | { readonly kind: 'group'; readonly part: RegExpNode; readonly number: number; readonly name: string | undefined }
  /** A lookaround or a back reference, of which nothing is known. */
  | { readonly kind: 'opaque' };

/** This bounds the depth of recursion. */
const LONGEST_SOURCE = 2000;

const GROUP = /\((?:\?:|\?<([\w$]+)>|(?!\?))/y;
const LOOKAROUND = /\(\?<?[=!]/y;
const BACK_REFERENCE = /\\\d+/y;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(,(\d*))?\})\??/y;
const CLASS = /\.|\\[dDwWsSfnrtv]|\\x[\da-fA-F]{2}|\\u(?![dD])[\da-fA-F]{4}|\[(?:[^\]\\]|\\.)*\]/sy;
const UNICODE_CLASS = /\\[pPu]\{[^}]*\}/y;
const ESCAPED = /\\([ -/:-@[-`{-~])/y;
const PLAIN = /[^\\^$.*+?()[\]{}|\p{Surrogate}]/uy;

/** The structure of a pattern, or undefined if it cannot be read for sure. */
export function parseRegExp(source: string, flags: string): RegExpNode | undefined {
  if (source.length > LONGEST_SOURCE || /[^dgimsuy]/.test(flags)) return undefined;
  const [isUnicode, isMultiline] = [flags.includes('u'), flags.includes('m')];
  let at = 0;
  let groups = 0;

  function accept(token: RegExp | string): readonly string[] | undefined {
    if (typeof token !== 'string') token.lastIndex = at;
    const match = typeof token === 'string' ? source.startsWith(token, at) && [token] : token.exec(source);
    if (match) at += match[0]!.length;
    return match || undefined;
  }

  function choice(): RegExpNode | undefined {
    const options: RegExpNode[] = [];
    do {
      const parts: RegExpNode[] = [];
      while (at < source.length && source[at] !== '|' && source[at] !== ')') {
        const part = atom();
        if (!part) return undefined;
        parts.push(repeated(part));
      }
      options.push({ kind: 'sequence', parts });
    } while (accept('|'));
    return options.length === 1 ? options[0] : { kind: 'choice', parts: options };
  }

  function repeated(part: RegExpNode): RegExpNode {
    const match = accept(QUANTIFIER);
    if (!match) return part;
    const [token, low, comma, high] = match;
    const repeat = { kind: 'repeat', part, isLazy: token!.length > 1 && token!.endsWith('?') } as const;
    if (low !== undefined) return { ...repeat, least: Number(low), most: Number(comma ? high || Infinity : low) };
    return { ...repeat, least: token![0] === '+' ? 1 : 0, most: token![0] === '?' ? 1 : Infinity };
  }

  function atom(): RegExpNode | undefined {
    if (accept(LOOKAROUND)) return choice() && accept(')') && { kind: 'opaque' };
    const opening = accept(GROUP);
    if (opening) {
      const number = opening[0] === '(?:' ? undefined : ++groups;
      const part = choice();
      return part && accept(')') && (number === undefined ? part : { kind: 'group', part, number, name: opening[1] });
    }
    if (accept(BACK_REFERENCE)) return { kind: 'opaque' };
    if (accept('^')) return { kind: 'assertion', assertion: isMultiline ? 'lineStart' : 'textStart' };
    if (accept('$')) return { kind: 'assertion', assertion: isMultiline ? 'lineEnd' : 'textEnd' };
    if (accept('\\b')) return { kind: 'assertion', assertion: 'boundary' };
    if (accept('\\B')) return { kind: 'assertion', assertion: 'noBoundary' };
    const several = accept(CLASS) ?? (isUnicode ? accept(UNICODE_CLASS) : undefined);
    if (several) return { kind: 'character', source: several[0]! };
    const single = accept(ESCAPED) ?? accept(PLAIN);
    const text = single?.at(-1);
    // Without the `u` flag, a quantifier takes only the second half of a pair of surrogates.
    if (text === undefined || (text.length > 1 && !isUnicode)) return undefined;
    return { kind: 'character', source: single![0]!, text: flags.includes('i') ? undefined : text };
  }

  const root = choice();
  if (!root || !flags.includes('y')) return root;
  return { kind: 'sequence', parts: [{ kind: 'assertion', assertion: 'textStart' }, root] };
}

/** Whether every match is tied to this end of the text. */
export function isAnchored(node: RegExpNode | undefined, end: 'textStart' | 'textEnd'): boolean {
  if (node?.kind === 'group') return isAnchored(node.part, end);
  if (node?.kind === 'sequence') return isAnchored(node.parts.at(end === 'textStart' ? 0 : -1), end);
  if (node?.kind === 'choice') return node.parts.every((part) => isAnchored(part, end));
  return node?.kind === 'assertion' && node.assertion === end;
}

/** The fewest characters that a match can have. */
export function leastLength(node: RegExpNode): number {
  if (node.kind === 'group') return leastLength(node.part);
  if (node.kind === 'repeat') return node.least * leastLength(node.part);
  if (node.kind === 'choice') return Math.min(...node.parts.map(leastLength));
  if (node.kind === 'sequence') return node.parts.reduce((sum, part) => sum + leastLength(part), 0);
  return node.kind === 'character' ? 1 : 0;
}

/** The longest plain text found that every match must hold. It may be empty. */
export function requiredText(node: RegExpNode): string {
  if (node.kind === 'character') return node.text ?? '';
  if (node.kind === 'group') return requiredText(node.part);
  if (node.kind === 'repeat') return node.least > 0 ? requiredText(node.part) : '';
  if (node.kind !== 'sequence') return '';
  let [longest, run] = ['', ''];
  for (const part of node.parts) {
    run = part.kind === 'character' && part.text !== undefined ? run + part.text : '';
    const text = run || requiredText(part);
    if (text.length > longest.length) longest = text;
  }
  return longest;
}
