// Which of a file's first lines is its header, and which delimiter makes a table of them. Pure functions of those lines.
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

export function isFilled({ text, isQuoted }: Cell): boolean {
  return text.trim() !== '' || isQuoted;
}

const filledCount = ({ cells }: HeadRow): number => cells.filter(({ text }) => text.trim() !== '').length;
const reachOf = ({ cells }: HeadRow): number => cells.findLastIndex(({ text }) => text.trim() !== '') + 1;
const isValue = (cell: Cell | undefined): boolean => cell !== undefined && VALUE.test(cell.text.trim());

/** The most common number of fields, or the greatest of those that are as common. */
export function usualWidth(rows: readonly HeadRow[]): number {
  const widths = rows.map(({ cells }) => cells.length);
  const share = (width: number): number => widths.filter((other) => other === width).length;
  return [...new Set(widths)].sort((left, right) => share(right) - share(left) || right - left)[0] ?? 0;
}

/** The heads that make the best table: the most rows of one width, and then the widest. None, if there is one column. */
export function bestHeads(heads: readonly Head[]): Head[] {
  const scored = heads.flatMap((head) => {
    const [first] = head.rows;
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
 * The place of the header among the rows, or undefined if the first could be either a title or the header. A title
 * stops short of the table's last column. It is passed over only on evidence, since the price of a mistake is a lost row.
 */
export function findHeader({ rows, delimiter }: Head, declared: readonly string[]): number | undefined {
  const [first] = rows;
  if (!first) return 0;
  const names = declared.map((name) => name.toLowerCase());
  const hasDeclared = ({ cells }: HeadRow): boolean =>
    names.length > 0 && names.every((name) => cells.some(({ text }) => text.trim().toLowerCase() === name));
  const usual = usualWidth(rows);
  const reach = Math.max(...rows.filter(({ cells }) => cells.length === usual).map(reachOf));
  const place = rows.findIndex(
    (row) => reachOf(row) >= reach && !(row.cells[0]!.text.startsWith('# ') && row !== rows.at(-1)),
  );
  if (place <= 0 || hasDeclared(first)) return 0;

  const [title, header, body] = [rows.slice(0, place), rows[place]!, rows.slice(place + 1)];
  const isComment = title.every(({ cells }) => cells[0]!.text.startsWith('#'));
  const isSetOff = header.followsBlank && !body[0]?.followsBlank;
  const isShort = title.every((row) => filledCount(row) <= TITLE_CELLS);
  const isPlain = title.every((row) => filledCount(row) === 1);
  const looksLikeNames = !header.cells.some(isValue);
  const headsValues = header.cells.some((_, column) => body.some(({ cells }) => isValue(cells[column])));
  // A lone column of text may hold any other delimiter unquoted.
  const isUnlikeOneColumn = delimiter === ',' || first.cells.length > 1;
  const isEvident =
    isSetOff ||
    hasDeclared(header) ||
    (looksLikeNames && ((headsValues && (isShort || isComment)) || isComment || (isPlain && isUnlikeOneColumn)));
  if (isEvident && place <= LONGEST_TITLE) return place;
  return filledCount(first) > 1 ? 0 : undefined;
}
