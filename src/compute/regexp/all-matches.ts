// Going through all the matches in a text, and keeping what JavaScript makes of them within the budget.
import { constants } from 'node:buffer';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { formatSize, MIB } from '../../memory/sizes.js';
import { searchEach } from './backtracking.js';

/** About what JavaScript takes for an item of a list, or for one part of a replaced text. */
export const PIECE_BYTES = 32;
/** The results for a slice of ordinary texts cannot reach this, so they need not be measured. */
const UNCHARGED_BYTES = 32 * MIB;
/** Only in a lookaround can a group reach beyond its match. */
const LOOKAROUND = /\(\?<?=/;

/** Calls `visit` with each match of a pattern with the `g` flag, or with the first of one without. */
export function forEachMatch(regExp: RegExp, text: string, visit: (match: RegExpExecArray) => void): void {
  for (let match = regExp.exec(text); match; match = regExp.global ? regExp.exec(text) : null) {
    visit(match);
    if (match[0] !== '') continue;
    const isPair = text.codePointAt(regExp.lastIndex)! > 0xffff && /[uv]/.test(regExp.flags);
    regExp.lastIndex += isPair ? 2 : 1;
  }
}

/** A bound on the bytes of the result for one text, given its number of matches and the sum of their longest groups. */
type ResultBytes = (index: number, count: number, matched: number) => number;

function mostBytes({ global, source }: RegExp, texts: readonly string[], bytesOf: ResultBytes): number {
  const mayOverlap = LOOKAROUND.test(source);
  let most = 0;
  for (let index = 0; index < texts.length; index++) {
    const { length } = texts[index]!;
    const count = global ? length + 1 : 1;
    most += bytesOf(index, count, mayOverlap ? count * length : length);
  }
  return most;
}

/**
 * Takes as much of the budget as the results for some texts will take of JavaScript's memory, if that is much. So a text
 * with millions of matches fails as any result does that is too large, and does not end the process.
 */
export function reserveResults(
  arena: Arena,
  caller: string,
  regExp: RegExp,
  texts: readonly string[],
  bytesOf: ResultBytes,
): void {
  if (mostBytes(regExp, texts, bytesOf) <= UNCHARGED_BYTES) return;
  const sizes = searchEach(caller, regExp, texts, (text, index) => {
    let [count, matched] = [0, 0];
    forEachMatch(regExp, text, (match) => {
      count++;
      matched += match.reduce((longest, group) => Math.max(longest, group?.length ?? 0), 0);
    });
    return bytesOf(index, count, matched);
  });
  const total = sizes.reduce((sum, size) => sum + size);
  if (total > constants.MAX_STRING_LENGTH) {
    throw new SpillwayError(
      'LIMIT_EXCEEDED',
      `${caller}() would need ${formatSize(total)} at once for the matches of its regular expression; the limit is ` +
        `${formatSize(constants.MAX_STRING_LENGTH)}.`,
    );
  }
  if (total > UNCHARGED_BYTES) arena.allocate(total);
}
