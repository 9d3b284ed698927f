// A table that was copied from a chat or a README often comes between the lines of a Markdown code fence.
import type { TextWindow } from '../text/window.js';

const OPENING = /^\s*(?:`{3,}|~{3,}) ?[a-z]* *(?=[\r\n])/i;
const CLOSING = /^(?:`{3,}|~{3,}) *$/;
/** An opening line lies within this many bytes. */
const LONGEST_OPENING = 64;

/** How many lines a fence takes at each end of a file. */
export interface Fence {
  readonly above: number;
  readonly below: number;
}

/** The fence round the file whose start is in the window, if it has one. `footer` is what the caller said of its end. */
export function findFence(window: TextWindow, footer: number | undefined): Fence | undefined {
  const opening = OPENING.exec(window.bytes.toString('latin1', 0, LONGEST_OPENING))?.[0];
  if (opening === undefined) return undefined;
  const above = window.lineAt(opening.length);
  if (footer !== undefined) return { above, below: footer };
  // The last line is dropped only once it has been seen, since a file that is cut short ends in a row.
  const lines = window.bytes.toString('latin1', opening.length).split(/[\r\n]/);
  const filled = lines.filter((line) => line.trim() !== '');
  const closing = filled.findLastIndex((line) => CLOSING.test(line));
  if (window.isLast && (closing < 0 || closing === filled.length - 1)) return { above, below: closing < 0 ? 0 : 1 };
  const below = window.isLast ? `skipFooter: ${filled.length - closing}` : 'skipFooter: 1';
  const advice = `To leave out the line that closes it${window.isLast ? ' and those below' : ''}, pass ${below}.`;
  throw window.error('CORRUPT_DATA', opening.length, `the table is inside a Markdown code fence. ${advice}`);
}
