// Functions of a regular expression. Kernels rule out the texts without a match, and JavaScript's `RegExp` gets the rest.
import { StorageType } from '../../../kernels/codes.js';
import { Arena } from '../../../memory/arena.js';
import type { BoundCall } from '../../../plan/bound/plan.js';
import { groupsOf } from '../../../plan/functions/regexp-groups.js';
import { both, countBits, selectBits } from '../../column/bitmap.js';
import { bitmapBytes, type Column, makeColumn, withValidity } from '../../column/column.js';
import { decodeRows } from '../../column/strings.js';
import { flatten, takeBits } from '../../column/take.js';
import { choose } from '../../elementwise/choose.js';
import { forEachMatch, PIECE_BYTES, reserveResults } from '../../regexp/all-matches.js';
import { searchEach } from '../../regexp/backtracking.js';
import { RegExpMatcher } from '../../regexp/matcher.js';
import type { Invocation } from '../implementation.js';
import { listsAt, textsAt } from './from-strings.js';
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
  return { regExp: matcher.regExp, texts, selection, strings: decodeRows(arena, texts, selection) };
}

function groupOf(match: RegExpExecArray, group: number | string): string | undefined {
  return typeof group === 'number' ? match[group] : match.groups![group];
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
  reserveResults(reserved, node.fn, regExp, strings, (_, count) => count * PIECE_BYTES);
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

/** How many times a replacement copies a part of the match, and how many times the text on one side of it. */
export function referencesIn(replacement: string): { groups: number; sides: number } {
  const references = { groups: 0, sides: 0 };
  for (let at = replacement.indexOf('$'); at >= 0; at = replacement.indexOf('$', at + 2)) {
    const next = replacement[at + 1];
    if (next !== '$') references[next === '`' || next === "'" ? 'sides' : 'groups']++;
  }
  return references;
}

export function replaceMatches(invocation: Invocation): Column {
  const { arena, node, args, length, validity } = invocation;
  const { regExp, texts, selection, strings } = likelyRows(invocation);
  if (selection.count === 0) return withValidity(texts, validity);
  const replacements = decodeRows(arena, args[1]!, selection);
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, strings, (index, count, matched) => {
    const { groups, sides } = referencesIn(replacements[index]!);
    return count * (PIECE_BYTES + replacements[index]!.length + sides * strings[index]!.length) + groups * matched;
  });
  const replaced = searchEach(node.fn, regExp, strings, (text, index) => text.replace(regExp, replacements[index]!));
  const results = textsAt(arena, length, selection, replaced);
  if (selection.count === countBits(arena, validity, length)) return results;
  return withValidity(choose(arena, results.validity, results, texts, length), validity);
}

export function splitAtMatches(invocation: Invocation): Column {
  const { arena, node, length, validity } = invocation;
  const { matcher, texts, candidates } = candidatesOf(invocation);
  const { regExp } = matcher;
  const selection = selectBits(arena, validity, length);
  const strings = decodeRows(arena, texts, selection);
  const pieces = 1 + groupsOf(regExp).count;
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, strings, (_, count) => count * pieces * PIECE_BYTES);
  const likely = takeBits(arena, matcher.narrow(arena, texts, candidates), selection);
  const bits = likely === 0 ? undefined : arena.heap.bytes(likely, bitmapBytes(selection.count));
  const lists = searchEach(node.fn, regExp, strings, (text, index) =>
    !bits || bits[index >> 3]! & (1 << (index & 7)) ? text.split(regExp) : [text],
  );
  return listsAt(arena, length, validity, selection, lists);
}
