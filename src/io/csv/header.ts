// Pure functions that tell which of a file's first lines is its header, and which delimiter makes a table of them.
import type { Cell } from './split.js';

/** A row that is not empty. */
export interface HeadRow {
  readonly cells: readonly Cell[];
  /** Where in the window it starts and ends. */
  readonly start: number;
  readonly end: number;
  readonly followsBlank: boolean;
}

/** The first rows of a file, as one delimiter splits them. */
export interface Head {
  readonly delimiter: string;
  readonly rows: readonly HeadRow[];
}

/** More lines than this above the header call for `skipRows`. */
const LONGEST_TITLE = 20;
/** A title may have a label and a value, such as `Exported:,2026-01-31`. */
const TITLE_CELLS = 2;
const VALUE = /^([+-]?\.?\d[\d\s.,:/TZe+-]*|true|false)$/i;
/** A title is a comment, three words or more, or words with a year or after a colon. It asks no question. */
const TITLE = /^#(?!$| of )|^(?!#|.*\?$)(?:\S+\s+\S+\s+\S|.*(?:\s\d{4}|:\s))/;
/** What a column may be called. It is no word for a missing value. */
const NAME = /^(?!(?:na|nan|null|none|unknown|missing|total)$)[\p{L}_][\p{L}\d_]*(?: [\p{L}(][\p{L})]*)?$/iu;

export function isFilled({ text, isQuoted }: Cell): boolean {
  return text.trim() !== '' || isQuoted;
}

const hasText = ({ text, isQuoted }: Cell): boolean => (isQuoted ? text : text.trim()) !== '';
const filledCount = ({ cells }: HeadRow): number => cells.filter(hasText).length;
const reachOf = ({ cells }: HeadRow): number => cells.findLastIndex(hasText) + 1;
const isValue = (cell: Cell | undefined): boolean => cell !== undefined && VALUE.test(cell.text.trim());

export const textsOf = ({ cells }: HeadRow): string[] => cells.map(({ text }) => text.trim());
/** Quotes that are left inside a field show that the row was cut in the wrong places. */
export const isTorn = ({ cells }: HeadRow): boolean =>
  cells.some(({ text, isQuoted }) => !isQuoted && text.includes('"'));
export const isComment = ({ cells: [first] }: HeadRow): boolean => first!.text.startsWith('#') && !first!.isQuoted;
/** Whether every delimiter has a space after it, as the commas of a sentence do. */
const isProse = ({ cells }: HeadRow): boolean =>
  cells.length > 1 && cells.slice(1).every(({ text, isQuoted }) => /^ \S/.test(text) && !isQuoted);

/** Whether a row has only words, one of which stands over a column that has mostly numbers, dates or truth values. */
function headsValues({ cells }: HeadRow, body: readonly HeadRow[]): boolean {
  const hasValues = (column: number): boolean => {
    const filled = body.map((row) => row.cells[column]).filter((cell) => cell?.text.trim());
    return filled.filter(isValue).length > filled.length / 2;
  };
  return !cells.some(isValue) && cells.some(({ text }, column) => text.trim() !== '' && hasValues(column));
}

/** Whether there are names, and the row has them all. */
export function hasNames(row: HeadRow, names: readonly string[]): boolean {
  if (names.length === 0) return false;
  const written = new Set(textsOf(row).map((text) => text.toLowerCase()));
  return names.every((name) => written.has(name.toLowerCase()));
}

/** The most common number of fields, or the greatest of those that are as common. */
export function usualWidth(rows: readonly HeadRow[]): number {
  const widths = rows.map(({ cells }) => cells.length);
  const share = (width: number): number => widths.filter((other) => other === width).length;
  return [...new Set(widths)].sort((left, right) => share(right) - share(left) || right - left)[0] ?? 0;
}

/** The heads that make the best table: the most rows of one width, and then the widest. One column gives none. */
export function bestHeads(heads: readonly Head[]): Head[] {
  const hasWhole = heads.some(({ rows: [first] }) => first?.cells.some(({ isQuoted }) => isQuoted) && !isTorn(first));
  const scored = heads.flatMap((head) => {
    const [first] = head.rows;
    if (hasWhole && first && isTorn(first)) return [];
    const usual = usualWidth(head.rows);
    // Rows that are mostly too short must be reported, not taken for one column.
    const width = usual > 1 ? usual : (first?.cells.length ?? 0);
    const score = head.rows.filter(({ cells }) => cells.length === width).length;
    const isTable = width > 1 && (first!.cells.length > 1 || score > 1);
    return isTable ? [{ head, width, score }] : [];
  });
  const [best] = scored.sort((left, right) => right.score - left.score || right.width - left.width);
  return scored.filter(({ score, width }) => score === best?.score && width === best.width).map(({ head }) => head);
}

/**
 * The place of the header among the rows, or undefined if the first could be either a title or the header. A title is
 * passed over only on evidence, since the price of a mistake is a lost row.
 */
export function findHeader({ rows, delimiter }: Head, declared: readonly string[]): number | undefined {
  const [first] = rows;
  if (!first) return 0;
  const hasDeclared = (row: HeadRow): boolean => hasNames(row, declared);
  if (hasDeclared(first)) return 0;
  const usual = usualWidth(rows);
  if (usual === 1) {
    const named = rows.findIndex(hasDeclared);
    if (named > 0 && named <= LONGEST_TITLE) return named;
    if (rows.every(({ cells }) => cells.length === 1)) return findLoneHeader(rows);
  }
  const reach = Math.max(...rows.filter(({ cells }) => cells.length === usual).map(reachOf));
  // A title stops short of the table's last column, or is a sentence whose commas happen to take it there.
  const areSentences = rows.filter(isProse).length < rows.length / 2;
  const isSentence = (row: HeadRow): boolean => areSentences && isProse(row);
  const place = rows.findIndex((row) => reachOf(row) >= reach && !isSentence(row));
  if (place < 0) return 0;
  if (place === 0) return mayBeFullTitle(rows) ? undefined : 0;

  const [title, header, body] = [rows.slice(0, place), rows[place]!, rows.slice(place + 1)];
  const isSetOff = header.followsBlank && !body[0]?.followsBlank;
  const isOverValues = headsValues(header, body);
  const isRemark = title.every(isComment) && !header.cells.some(isValue);
  // Names with spaces after their delimiters look like a sentence too.
  if (title.some((row) => reachOf(row) >= reach) && !isRemark && !hasDeclared(header)) {
    if (!isOverValues) return 0;
    return isSetOff && place <= LONGEST_TITLE ? place : undefined;
  }
  // Otherwise the supposed title may be the table itself, in which one row has a note beside it.
  const titleReach = Math.max(...title.map(reachOf));
  const isUnlikeRows =
    title.every(({ cells }) => cells.length !== usual) ||
    body.filter((row) => reachOf(row) > titleReach).length > body.length / 2;
  const isShort = title.every((row) => filledCount(row) <= TITLE_CELLS);
  // A line such as `team,,` may be a header that names only one of its columns.
  const mayBeHeader = first.cells.length === usual && !TITLE.test(textsOf(first).join(''));
  const isPlain = title.every((row) => filledCount(row) === 1) && !header.cells.some(isValue) && !mayBeHeader;
  // A lone column of text may hold any other delimiter unquoted, and commas between its words.
  const isUnlikeOneColumn = (delimiter === ',' && !isProse(header)) || first.cells.length > 1;
  const isEvident =
    isSetOff ||
    isRemark ||
    hasDeclared(header) ||
    (isUnlikeRows && ((isOverValues && isShort) || (isPlain && isUnlikeOneColumn)));
  if (isEvident && place <= LONGEST_TITLE) return place;
  return filledCount(first) > 1 ? 0 : undefined;
}

/**
 * In a file of one column, a title is as wide as the rows, and a blank line may be a null. So a later name is the
 * header only if it follows a title, is set off from it, and is unlike the rows below. With only some of that, the file
 * is ambiguous.
 */
function findLoneHeader(rows: readonly HeadRow[]): number | undefined {
  const textOf = ({ cells }: HeadRow): string => cells[0]!.text.trim();
  const isName = (row: HeadRow): boolean => NAME.test(textOf(row)) && !isValue(row.cells[0]);
  // Some writers quote a blank line.
  const followsBlank = (row: HeadRow): boolean => row.followsBlank || textOf(rows[rows.indexOf(row) - 1]!) === '';
  const [first, ...later] = rows.filter((row) => textOf(row) !== '');
  const header = later.find((row) => followsBlank(row) || !TITLE.test(textOf(row)));
  const body = header ? later.slice(later.indexOf(header) + 1) : [];
  if (!first || !header || !isName(header) || body.length === 0) return 0;
  const place = rows.indexOf(header);
  const isTitle = TITLE.test(textOf(first));
  const isSetOff = (isTitle && isComment(first)) || (followsBlank(header) && !body.some(followsBlank));
  const isUnlikeRows = body.length > 1 && !body.some(isName);
  const isOverValues = isUnlikeRows && body.every(({ cells }) => isValue(cells[0]));
  if (isTitle && isSetOff && isUnlikeRows && place <= LONGEST_TITLE) return place;
  const hasWords = textOf(first).includes(' ');
  const isAmbiguous = isSetOff ? isTitle || isOverValues || (hasWords && isUnlikeRows) : isTitle && isOverValues;
  return isAmbiguous ? undefined : 0;
}

/** Whether a first row as wide as the table is marked or set off as a title is, with what looks like a header below. */
function mayBeFullTitle([first, second, ...body]: readonly HeadRow[]): boolean {
  if (!second || filledCount(first!) < 2 || filledCount(second) < filledCount(first!)) return false;
  return (isComment(first!) || (second.followsBlank && !body[0]?.followsBlank)) && headsValues(second, body);
}
