// Functions of a regular expression. Kernels rule out the texts without a match, and JavaScript's `RegExp` gets the rest.
import { StorageType } from '../../../kernels/codes.js';
import { Arena } from '../../../memory/arena.js';
import { remembered } from '../../../plan/bound/expressions.js';
import type { BoundCall } from '../../../plan/bound/plan.js';
import { both, countBits, selectBits } from '../../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, type Selection, withValidity } from '../../column/column.js';
import { flatten, takeBits } from '../../column/take.js';
import { choose } from '../../elementwise/choose.js';
import { forEachMatch, groupOf, reserveResults } from '../../regexp/all-matches.js';
import { searchEach } from '../../regexp/backtracking.js';
import { RegExpMatcher } from '../../regexp/matcher.js';
import { parseReplacement, type ReplacementPart, replaceIn } from '../../regexp/replacement.js';
import { listsAt, stringsAt, textsAt } from '../../text/js-strings.js';
import type { Invocation } from '../implementation.js';
import { containing } from './search.js';

/** `split` and `extractAll` go through all matches, with the `g` flag or without. As `String`'s does, `split` ignores `y`. */
function flagsOf({ fn, options: { flags = '' } }: BoundCall): string {
  if (fn === 'split') return `${flags.replace(/[gy]/g, '')}g`;
  return fn === 'extractAll' ? `${flags.replace('g', '')}g` : flags;
}

const matchers = new WeakMap<BoundCall, RegExpMatcher>();

/** This thread's matcher for a call with a regular expression. */
export function matcherOf(node: BoundCall): RegExpMatcher {
  if (!matchers.has(node)) matchers.set(node, new RegExpMatcher(node.options.source!, flagsOf(node)));
  return matchers.get(node)!;
}

/** The first argument without a dictionary, and its rows that have the text that every match must hold. */
function candidatesOf({ arena, node, args, length, validity }: Invocation) {
  const matcher = matcherOf(node);
  const texts = flatten(arena, args[0]);
  const candidates = both(arena, validity, matcher.required ? containing(arena, texts, matcher.required) : 0, length);
  return { matcher, texts, candidates };
}

export function matches(invocation: Invocation): Column {
  const { arena, length, validity } = invocation;
  const { matcher, texts, candidates } = candidatesOf(invocation);
  return makeColumn(StorageType.Bit, length, validity, matcher.test(arena, texts, candidates));
}

/** The rows that may have a match, and their texts. */
function likelyRows(invocation: Invocation) {
  const { arena, length } = invocation;
  const { matcher, texts, candidates } = candidatesOf(invocation);
  const selection = selectBits(arena, matcher.narrow(arena, texts, candidates), length);
  return { regExp: matcher.regExp, texts, selection, strings: stringsAt(arena, texts, selection) };
}

export function extract(invocation: Invocation): Column {
  const { arena, node, length } = invocation;
  const { group = 0 } = node.options;
  const { regExp, selection, strings } = likelyRows(invocation);
  const found = searchEach(node.fn, regExp, strings, (text) => {
    const match = regExp.exec(text);
    return match ? groupOf(match, group) : undefined;
  });
  return textsAt(arena, length, selection, found);
}

export function extractAll(invocation: Invocation): Column {
  const { arena, node, length, validity } = invocation;
  const { group = 0 } = node.options;
  const { regExp, selection, strings } = likelyRows(invocation);
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, strings, () => 1);
  const lists = searchEach(node.fn, regExp, strings, (text) => {
    if (group === 0) return text.match(regExp) ?? [];
    const found: string[] = [];
    forEachMatch(regExp, text, (match) => {
      const part = groupOf(match, group);
      if (part !== undefined) found.push(part);
    });
    return found;
  });
  return listsAt(arena, length, validity, selection, lists);
}

/** The replacement of a call of `replace` with a regular expression, if it is the same in every row. */
export const replacementOf = remembered((node): readonly ReplacementPart[] | undefined => {
  if (node.op !== 'call' || node.args[1]!.op !== 'literal') return undefined;
  return parseReplacement(String(node.args[1]!.value), matcherOf(node).groups);
});

/** The replacement for each of the selected rows, by its place among them. */
function replacementsAt(
  { arena, node, args }: Invocation,
  rows: Selection,
): (index: number) => readonly ReplacementPart[] {
  const parts = replacementOf(node);
  if (parts) return () => parts;
  const { groups } = matcherOf(node);
  const replacements = stringsAt(arena, args[1]!, rows);
  return (index) => parseReplacement(replacements[index]!, groups);
}

export function replaceMatches(invocation: Invocation): Column {
  const { arena, node, length, validity } = invocation;
  const { regExp, texts, selection, strings } = likelyRows(invocation);
  if (selection.count === 0) return withValidity(texts, validity);
  const partsAt = replacementsAt(invocation, selection);
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, strings, (index) => 1 + partsAt(index).length);
  const replaced = searchEach(node.fn, regExp, strings, (text, index) => replaceIn(text, regExp, partsAt(index)));
  const results = textsAt(arena, length, selection, replaced);
  if (selection.count === countBits(arena, validity, length)) return results;
  return withValidity(choose(arena, results.validity, results, texts, length), validity);
}

export function splitAtMatches(invocation: Invocation): Column {
  const { arena, node, length, validity } = invocation;
  const { matcher, texts, candidates } = candidatesOf(invocation);
  const { regExp, groups } = matcher;
  const selection = selectBits(arena, validity, length);
  const strings = stringsAt(arena, texts, selection);
  const likely = takeBits(arena, matcher.narrow(arena, texts, candidates), selection);
  const bits = likely === 0 ? undefined : arena.heap.bytes(likely, bitmapBytes(selection.count));
  // The texts that are ruled out never meet the pattern, which may take longest to fail.
  const searched = bits ? strings.map((text, index) => (bits[index >> 3]! & (1 << (index & 7)) ? text : '')) : strings;
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, searched, () => 1 + groups.count);
  const lists = searchEach(node.fn, regExp, searched, (text, index) =>
    text === strings[index] ? text.split(regExp) : [strings[index]],
  );
  return listsAt(arena, length, validity, selection, lists);
}
