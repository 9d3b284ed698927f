// A delimiter that is not recognised would silently give one column. These are too common in text to be taken without
// being asked for, so they are only named.
import { literalOf } from '../text/null-words.js';
import { columnAt, isTyped, kindOf } from './cell-kinds.js';
import { type Head, type HeadRow, isComment, isTorn, textsOf, usualWidth } from './header.js';
import { looksLikeData } from './header-doubts.js';

/** Such as Hive's `\x01`. */
const CONTROL = /(?![\t\n\r\0])(?=\p{ASCII})\p{Cc}/u;
const MARKS = ['~', '^', ':', '!', '#', '*', ' '];
/** What divides columns, but cannot be passed as a delimiter. */
const UNSUPPORTED = [
  [/[¦§¬þ│]/, 'a character that is not ASCII'],
  [/ +/, 'runs of spaces'],
] as const;
/** As in `Full name`. */
const PHRASE = /^\p{Lu}\p{Ll}*(?: [\p{Ll}(][\p{L})]*)+[.?!:]?$/u;
const IDENTIFIER = /^\p{L}+(?:_[\p{L}\d]+)+$/u;
/** Names and sentences seldom have this many words in each of this many lines. */
const LEAST_WORDS = 4;
const LEAST_LINES = 5;
const MOST_LINES = 0.8;
const ONE_COLUMN = "If the file has only one column, pass delimiter: ','.";

/** The start of a file, which can be split in more ways than one. */
export interface FirstLines {
  /** As the best of the recognised delimiters splits it. */
  readonly head: Head;
  /** Its first lines that are not blank. */
  readonly lines: readonly string[];
  headWith(delimiter: string): Head & { readonly isBroken: boolean };
}

/** What to tell the caller, if another delimiter makes a table of the lines. */
export function otherDelimiterProblem(start: FirstLines, wantsHeader: boolean): string | undefined {
  const top = start.lines.findIndex((line) => !line.startsWith('#'));
  const lines = start.lines.slice(Math.max(0, top));
  const [first = ''] = lines;
  const row = start.head.rows.find((row) => !isComment(row));
  const isUndivided = !row || (row.cells.length === 1 && usualWidth(start.head.rows) === 1);
  const isOneValue = !['word', 'code'].includes(kindOf(lines.at(-1) ?? '', []));
  const marks = (isUndivided || isTorn(row)) && !isOneValue ? MARKS.filter((mark) => first.includes(mark)) : [];
  const control = CONTROL.exec(first)?.[0];

  for (const delimiter of control === undefined ? marks : [control, ...marks]) {
    const { rows: all, isBroken } = start.headWith(delimiter);
    const uncommented = top > 0 ? all.filter((row) => !isComment(row)) : all;
    // A torn line must not hide the delimiter of the others.
    const rows = uncommented.filter(({ cells }) => cells.length === uncommented[0]!.cells.length);
    const isMost =
      rows.length === uncommented.length || rows.length >= Math.max(LEAST_LINES, uncommented.length * MOST_LINES);
    // No text has a control character in every line by chance.
    const isSure =
      delimiter === control &&
      lines.length > 1 &&
      lines.slice(0, -1).every((line) => line.includes(control)) &&
      (lines.length > 2 || lines[1]!.includes(control));
    if (!isSure && !(isMost && isEven(rows.map(textsOf)) && isTable(rows, delimiter, first))) continue;
    const isUnquoted = isSure && isBroken;
    const [header, ...body] = isUnquoted ? lines.map((line) => line.split(delimiter)) : rows.map(textsOf);
    const options = [`delimiter: ${literalOf(delimiter)}`];
    if (isUnquoted) options.push('quote: false');
    if (top > 0) options.push("comment: '#'");
    if (wantsHeader && header && looksLikeData(header, body, [])) options.push('header: false');
    const name = delimiter === ' ' ? 'a space' : literalOf(delimiter);
    return `the lines split evenly on ${name}. To read them so, pass ${options.join(', ')}. ${ONE_COLUMN}`;
  }
  if (marks.length === 0 && (!isUndivided || isOneValue)) return undefined;
  for (const [pattern, name] of UNSUPPORTED) {
    const rows = lines.map((line) => line.trim().split(pattern));
    const isAligned = lines.some((line) => line.trim().includes('  ')) && !PHRASE.test(first) && hasValues(rows);
    if (!isUndivided || rows.length < 2 || !isEven(rows) || (name === 'runs of spaces' && !isAligned)) continue;
    return `the lines split evenly on ${name}, but a delimiter is one ASCII character. Read them with scanLines, and split each. ${ONE_COLUMN}`;
  }
  return undefined;
}

function isEven([first, ...later]: readonly (readonly string[])[]): boolean {
  const isWide = first !== undefined && first.filter((text) => text !== '').length > 1;
  return isWide && later.every(({ length }) => length === first.length);
}

/** Whether some column below the first row has only numbers, dates or the like. */
function hasValues([first, ...body]: readonly (readonly string[])[]): boolean {
  return first!.some((_, place) => isTyped(columnAt(body, place, []).kind));
}

/** Whether rows of one width are more than text in which the delimiter happens to come evenly. */
function isTable(rows: readonly HeadRow[], delimiter: string, firstLine: string): boolean {
  if (CONTROL.test(delimiter)) return rows.length > 1 || !/[,;\t|]/.test(firstLine);
  if (rows.length < 2) return false;
  // A mark with a space after it is punctuation.
  if (delimiter !== ' ') return !firstLine.includes(`${delimiter} `) && !rows.some(isTorn);
  const texts = rows.map(textsOf);
  const header = texts[0]!;
  if (PHRASE.test(firstLine) || texts.some((row) => row.slice(0, -1).includes('') && header.includes(''))) return false;
  const isQuoted = header.some((_, place) => rows.slice(1).every(({ cells }) => cells[place]!.isQuoted));
  const isLarge = header.length >= LEAST_WORDS && rows.length >= LEAST_LINES && !/[.?!]$/.test(texts[1]!.at(-1)!);
  return isQuoted || isLarge || header.some((name) => IDENTIFIER.test(name)) || hasValues(texts);
}
