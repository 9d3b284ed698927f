// Going through all the matches in a text, and keeping what JavaScript makes of them within the budget.
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { searchEach } from './backtracking.js';

/** About what JavaScript takes for an item of a list, or for one part of a replaced text. */
const PIECE_BYTES = 48;
/** A slice of ordinary texts has far fewer pieces, so its results need not be charged. */
const UNCHARGED_PIECES = 1_000_000;
/** Many more would end the process, whose own heap is limited whatever the budget. */
const MOST_PIECES = 16_000_000;

export function groupOf(match: RegExpExecArray, group: number | string): string | undefined {
  return typeof group === 'number' ? match[group] : match.groups![group];
}

/** Calls `visit` with each match of a pattern with the `g` flag, or with the first of one without. */
export function forEachMatch(regExp: RegExp, text: string, visit: (match: RegExpExecArray) => void): void {
  for (let match = regExp.exec(text); match; match = regExp.global ? regExp.exec(text) : null) {
    visit(match);
    if (match[0] !== '') continue;
    const isPair = text.codePointAt(regExp.lastIndex)! > 0xffff && /[uv]/.test(regExp.flags);
    regExp.lastIndex += isPair ? 2 : 1;
  }
}

/**
 * Takes as much of the budget as the results for some texts will take of JavaScript's memory, if that is much.
 * `piecesOf` gives the number of strings that each match in a text adds to them.
 */
export function reserveResults(
  arena: Arena,
  caller: string,
  regExp: RegExp,
  texts: readonly string[],
  piecesOf: (index: number) => number,
): void {
  const { global } = regExp;
  const most = texts.reduce((sum, { length }, index) => sum + (global ? length + 1 : 1) * piecesOf(index), 0);
  if (most <= UNCHARGED_PIECES) return;
  const counts = searchEach(caller, regExp, texts, (text) => {
    let count = 0;
    forEachMatch(regExp, text, () => count++);
    return count;
  });
  const pieces = counts.reduce((sum, count, index) => sum + count * piecesOf(index), 0);
  if (pieces > MOST_PIECES) {
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `${caller}() would cut a text into ${pieces} pieces; with a regular expression, the limit is ${MOST_PIECES}.`,
    );
  }
  if (pieces > UNCHARGED_PIECES) arena.allocate(PIECE_BYTES * pieces);
}
