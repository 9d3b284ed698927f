// Functions of a regular expression. Kernels deal with the texts that they can, and JavaScript's `RegExp` gets the rest.
import { StorageType } from '../../../kernels/codes.js';
import { MatchUse } from '../../../kernels/text-codes.js';
import { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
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
import { type MatchTask, runProgram } from '../../regexp/run-program.js';
import { listsAt, stringsAt, textsAt } from '../../text/js-strings.js';
import type { Implementation, Invocation } from '../implementation.js';
import { containing } from './search.js';

/** `split` and `extractAll` go through all matches, with the `g` flag or without. As `String`'s does, `split` ignores `y`. */
function flagsOf({ fn, options: { flags = '' } }: BoundCall): string {
  if (fn === 'split') return `${flags.replace(/[gy]/g, '')}g`;
  return fn === 'extractAll' ? `${flags.replace('g', '')}g` : flags;
}

const matchers = new WeakMap<BoundCall, RegExpMatcher>();

/** This thread's matcher for a call with a regular expression. */
export function matcherOf(node: BoundCall): RegExpMatcher {
  if (!matchers.has(node))
    matchers.set(node, new RegExpMatcher(node.options.source!, flagsOf(node), node.fn !== 'matches'));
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

/** The replacement of a call of `replace` with a regular expression, if it is the same in every row. */
export const replacementOf = remembered((node): readonly ReplacementPart[] | undefined => {
  if (node.op !== 'call' || node.args[1]!.op !== 'literal') return undefined;
  return parseReplacement(String(node.args[1]!.value), matcherOf(node).groups);
});

function taskOf(node: BoundCall): MatchTask | undefined {
  const { group = 0 } = node.options;
  if (node.fn === 'split') return { use: MatchUse.Split, parts: [] };
  if (node.fn === 'replace') {
    const parts = replacementOf(node);
    return parts && { use: MatchUse.Replace, parts };
  }
  return {
    use: node.fn === 'extract' ? MatchUse.Extract : MatchUse.ExtractAll,
    parts: [{ kind: 'group', value: group }],
  };
}

/** A call whose valid rows are left to JavaScript. Those of them that are not `likely` have no match. */
interface Remainder extends Invocation {
  readonly texts: Column;
  readonly likely: Address;
}

/** A function of the matches in each text, given how JavaScript computes it for the rows that the kernel leaves. */
function ofMatches(computeRemainder: (remainder: Remainder) => Column): Implementation {
  return (invocation) => {
    const { arena, node, length, validity } = invocation;
    const { matcher, texts, candidates } = candidatesOf(invocation);
    const task = taskOf(node);
    if (!matcher.program || !task)
      return computeRemainder({ ...invocation, texts, likely: matcher.narrow(arena, texts, candidates) });
    const { column, undecided } = runProgram(arena, matcher.program, task, withValidity(texts, validity), candidates);
    const likely = matcher.narrow(arena, texts, undecided);
    if (countBits(arena, undecided, length) === 0) return column;
    const remainder = computeRemainder({ ...invocation, validity: undecided, texts, likely });
    return choose(arena, undecided, remainder, column, length);
  };
}

/** The rows that may have a match, and their texts. */
function likelyRows({ arena, node, length, texts, likely }: Remainder) {
  const selection = selectBits(arena, likely, length);
  return { regExp: matcherOf(node).regExp, selection, strings: stringsAt(arena, texts, selection) };
}

export const extract = ofMatches((remainder) => {
  const { arena, node, length } = remainder;
  const { group = 0 } = node.options;
  const { regExp, selection, strings } = likelyRows(remainder);
  const found = searchEach(node.fn, regExp, strings, (text) => {
    const match = regExp.exec(text);
    return match ? groupOf(match, group) : undefined;
  });
  return textsAt(arena, length, selection, found);
});

export const extractAll = ofMatches((remainder) => {
  const { arena, node, length, validity } = remainder;
  const { group = 0 } = node.options;
  const { regExp, selection, strings } = likelyRows(remainder);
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
});

/** The replacement for each of the selected rows, by its place among them. */
function replacementsAt(
  { arena, node, args }: Remainder,
  rows: Selection,
): (index: number) => readonly ReplacementPart[] {
  const parts = replacementOf(node);
  if (parts) return () => parts;
  const { groups } = matcherOf(node);
  const replacements = stringsAt(arena, args[1]!, rows);
  return (index) => parseReplacement(replacements[index]!, groups);
}

export const replaceMatches = ofMatches((remainder) => {
  const { arena, node, length, validity, texts } = remainder;
  const { regExp, selection, strings } = likelyRows(remainder);
  if (selection.count === 0) return withValidity(texts, validity);
  const partsAt = replacementsAt(remainder, selection);
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, strings, (index) => 1 + partsAt(index).length);
  const replaced = searchEach(node.fn, regExp, strings, (text, index) => replaceIn(text, regExp, partsAt(index)));
  const results = textsAt(arena, length, selection, replaced);
  if (selection.count === countBits(arena, validity, length)) return results;
  return withValidity(choose(arena, results.validity, results, texts, length), validity);
});

export const splitAtMatches = ofMatches(({ arena, node, length, validity, texts, likely }) => {
  const { regExp, groups } = matcherOf(node);
  const selection = selectBits(arena, validity, length);
  const strings = stringsAt(arena, texts, selection);
  const bits =
    likely === 0 ? undefined : arena.heap.bytes(takeBits(arena, likely, selection), bitmapBytes(selection.count));
  // The texts that are ruled out never meet the pattern, which may take longest to fail.
  const searched = bits ? strings.map((text, index) => (bits[index >> 3]! & (1 << (index & 7)) ? text : '')) : strings;
  using reserved = new Arena(arena.account);
  reserveResults(reserved, node.fn, regExp, searched, () => 1 + groups.count);
  const lists = searchEach(node.fn, regExp, searched, (text, index) =>
    text === strings[index] ? text.split(regExp) : [strings[index]],
  );
  return listsAt(arena, length, validity, selection, lists);
});
