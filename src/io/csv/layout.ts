import { columnOfScalars } from '../../compute/column/scalars.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { quote } from '../../errors/spillway-error.js';
import { MAX_CSV_FIELDS, SplitMode, SplitStop } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { formatSize, KIB } from '../../memory/sizes.js';
import { STRING } from '../../types/data-type.js';
import { UniqueNames } from '../text/column-names.js';
import { LARGEST_SAMPLE } from '../text/options.js';
import { LINE_FEED, RETURN } from '../text/span.js';
import type { TextWindow } from '../text/window.js';
import { isTyped, kindOf } from './cell-kinds.js';
import { findFence } from './fence.js';
import { unescapeFormulas } from './formulas.js';
import { bestHeads, type Head, type HeadRow, hasNames, isComment, isFilled, textsOf } from './header.js';
import { placeOfHeader } from './header-place.js';
import { otherDelimiterProblem } from './other-delimiters.js';
import type { CsvReadOptions } from './read-options.js';
import { CsvRows, type Dialect, type RowShape } from './split.js';

/** What the start of a file says about the rest. */
export interface CsvLayout {
  readonly dialect: Dialect;
  readonly shape: RowShape;
  /** The name of the column at each place, if it has one. No name comes twice. */
  readonly names: readonly (string | undefined)[];
  /** The header's line. */
  readonly line: number;
  /** How many of the file's bytes come before its rows. */
  readonly start: number;
  /** The header's bytes as Latin-1, if another file that starts with them has the same names. */
  readonly plainHeader?: string | undefined;
}

const DELIMITERS = [',', ';', '\t', '|'];
/** Enough for a title, a header, and rows that outnumber both. */
const HEAD = { bytes: 64 * KIB, mostBytes: 256 * KIB, rows: 48, leastRows: 3 };
/** What lies above the first row is held with the sample. */
const MAX_SKIPPED_BYTES = LARGEST_SAMPLE;
const SKIPS_TOO_MUCH = `skipRows passes over at most ${formatSize(MAX_SKIPPED_BYTES)}. To skip data, use limit(n, { offset }).`;
const ONE_ROW = { rows: 1, bytes: 512 };
/** Excel's note of the delimiter, which it sometimes quotes. */
const SEPARATOR_LINE = /^"?sep=([^"\r\n\x80-\xff])"?[ ,;\t]*(\r\n|\r|\n)/i;

/**
 * Reads a file's header, and leaves the window at its first row. A file that has not even a header has no layout.
 * `previous` is that of another file of the table, which saves work if this one starts in the same way.
 */
export async function readLayout(
  window: TextWindow,
  arena: Arena,
  options: CsvReadOptions,
  declared: readonly string[],
  previous?: CsvLayout,
): Promise<CsvLayout | undefined> {
  const { quote: mark = '"', comment, header = true, skipRows } = options;
  await fillHead(window);
  const note = SEPARATOR_LINE.exec(window.bytes.toString('latin1', 0, 64));
  const fence = skipRows === undefined ? findFence(window, options.skipFooter) : undefined;
  // `skipRows` counts the lines that an editor shows, and so these too.
  await skipLines(window, Math.max(skipRows ?? 0, note ? 1 : 0, fence?.above ?? 0));
  await fillHead(window);
  const stated = options.delimiter ?? note?.[1];
  const mode = SplitMode.SkipBlank | SplitMode.SkipEmpty; // The header decides the mode for the rows.
  const common = { quote: mark || undefined, escape: options.escape, comment, mode };
  const footer = fence?.below ?? options.skipFooter ?? 0;
  const dialectOf = (delimiter: string): Dialect => ({ ...common, delimiter, footer });
  const layoutOf = (delimiter: string, rows: readonly HeadRow[], names: CsvLayout['names']): CsvLayout => {
    const headerRow = header ? rows[0] : undefined;
    const line = window.lineAt(rows[0]?.start ?? 0);
    const isPlain = headerRow?.start === 0 && isPlainHeader(headerRow, names);
    const plainHeader = isPlain ? window.bytes.toString('latin1', 0, headerRow.end) : undefined;
    window.checkText(headerRow?.end ?? 0);
    window.consume(headerRow?.end ?? 0);
    const dialect = { ...dialectOf(delimiter), mode: modeOf(options, headerRow, names.length) };
    const shape = shapeOf(names, rows.slice(0, header ? 2 : 1), options.ragged);
    return { dialect, shape, names, line, start: window.position, plainHeader };
  };

  if (previous && startsAs(window, previous, stated)) {
    const { delimiter, rows } = readHead(window, arena, dialectOf(previous.dialect.delimiter), 2);
    if (isPlainRow(rows[1], previous.names.length, options)) return layoutOf(delimiter, rows, previous.names);
  }
  const heads = await readHeads(window, arena, (stated === undefined ? DELIMITERS : [stated]).map(dialectOf));
  checkStart(window, heads);
  const [head = heads.find(({ rows }) => rows.length > 0) ?? heads[0]!, rival] = bestHeads(heads);
  if (stated === undefined && !(head.rows[0] && hasNames(head.rows[0], declared))) {
    const headWith = (delimiter: string) => readHead(window, arena, dialectOf(delimiter));
    const problem = otherDelimiterProblem({ head, lines: firstLines(window), headWith }, options.header === undefined);
    if (problem) throw window.error('CORRUPT_DATA', head.rows[0]?.start ?? 0, problem);
  }
  if (rival) {
    const problem = `fields may be divided by ${quote(head.delimiter)} or by ${quote(rival.delimiter)}`;
    throw window.error('CORRUPT_DATA', head.rows[0]!.start, `${problem}. Pass the right one as delimiter.`);
  }
  if (head.rows.length === 0) {
    const fault = CsvRows.of(arena, window, dialectOf(head.delimiter), ONE_ROW).faultOf(true);
    if (fault) throw fault;
    if (header || options.skipEmptyRows !== false || window.length === 0) return undefined;
  }
  if (!header) return layoutOf(head.delimiter, head.rows, namesByPlace(head.rows[0], declared));
  const rows = head.rows.slice(placeOfHeader(window, head, options, declared));
  return layoutOf(head.delimiter, rows, namesInHeader(writtenNames(arena, rows[0]!, options), rows.slice(1)));
}

async function fillHead(window: TextWindow): Promise<void> {
  if (!window.isQuiet && !window.isLast && window.length < HEAD.bytes) await window.fill(HEAD.bytes);
}

/** Whether the rows below a header have no say in its names. */
function isPlainHeader(header: HeadRow, names: CsvLayout['names']): boolean {
  const texts = textsOf(header);
  return texts.length > 1 && !isComment(header) && texts.every((text, place) => text === names[place]);
}

function startsAs(window: TextWindow, { plainHeader, dialect }: CsvLayout, stated: string | undefined): boolean {
  if (plainHeader === undefined || (stated ?? dialect.delimiter) !== dialect.delimiter) return false;
  return window.bytes.toString('latin1', 0, plainHeader.length) === plainHeader;
}

/** Whether the row below a known header is plainly data, so that the header is no title and has no second line. */
function isPlainRow(row: HeadRow | undefined, width: number, { nullValues = [] }: CsvReadOptions): boolean {
  if (row?.cells.length !== width || row.followsBlank) return false;
  return row.cells.some(({ text }) => isTyped(kindOf(text, nullValues)));
}

/** The first lines that are not blank, whatever their quotes. */
function firstLines({ bytes, isLast }: TextWindow): string[] {
  const lines = bytes.toString('utf8', 0, HEAD.bytes).split(/[\r\n]+/, HEAD.rows + 1);
  const isWhole = isLast && bytes.length <= HEAD.bytes;
  return lines.slice(0, isWhole || lines.length === 1 ? HEAD.rows : -1).filter((line) => line.trim() !== '');
}

async function skipLines(window: TextWindow, count: number): Promise<void> {
  for (let left = count; left > 0; ) {
    const { bytes } = window;
    const end = bytes.findIndex((byte) => byte === LINE_FEED || byte === RETURN);
    if (end >= 0 && (end + 1 < bytes.length || window.isLast)) {
      window.consume(end + (bytes[end] === RETURN && bytes[end + 1] === LINE_FEED ? 2 : 1));
      left--;
    } else if (window.isLast) {
      return window.consume(window.length);
    } else {
      if (window.position > MAX_SKIPPED_BYTES) throw window.error('LIMIT_EXCEEDED', 0, SKIPS_TOO_MUCH);
      await window.extend();
    }
  }
}

/** The first rows in each dialect. The window is widened until there are a few, unless they come slowly. */
async function readHeads(window: TextWindow, arena: Arena, dialects: readonly Dialect[]): Promise<Head[]> {
  while (true) {
    // A delimiter that is not there gives one column, as the first would.
    const found = dialects.filter(({ delimiter }, index) => index === 0 || window.bytes.includes(delimiter));
    const heads = found.map((dialect) => readHead(window, arena, dialect));
    const most = Math.max(...heads.map(({ rows }) => rows.length));
    const isEnough = most >= (window.isQuiet || window.length >= HEAD.mostBytes ? 1 : HEAD.leastRows);
    if (isEnough || window.isLast || heads.every(({ isBroken }) => isBroken)) return heads;
    // Only a first row that never ends is at fault here. Any later one is reported at its own line.
    if (most === 0) await window.extend();
    else await window.fill(2 * window.length);
  }
}

function readHead(window: TextWindow, arena: Arena, dialect: Dialect, most = HEAD.rows): Head & { isBroken: boolean } {
  const { delimiter } = dialect;
  const rows: HeadRow[] = [];
  let [start, followsBlank] = [0, false];
  while (rows.length < most) {
    arena.reset();
    const split = CsvRows.of(arena, window, dialect, ONE_ROW, start);
    if (split.count === 0) return { delimiter, rows, isBroken: split.stop !== SplitStop.Starved };
    const cells = split.cellsOf(0);
    const first = split.offsetOf(0);
    followsBlank ||= first > start && /[\r\n]/.test(window.bytes.toString('latin1', start, first));
    if (cells.some(isFilled)) rows.push({ cells, start: first, end: split.end, followsBlank });
    followsBlank = !cells.some(isFilled);
    start = split.end;
  }
  return { delimiter, rows, isBroken: false };
}

/** Bytes that are not text would otherwise be reported as whatever they happen to look like. */
function checkStart(window: TextWindow, heads: readonly Head[]): void {
  const end = heads[0]!.rows[0]?.end ?? (window.isLast ? window.length : 0);
  window.checkText(end);
  if (!window.bytes.subarray(0, end).includes(0)) return;
  throw window.error(
    'CORRUPT_DATA',
    0,
    "there are zero bytes, as in UTF-16. If it is that, pass encoding: 'utf-16le'.",
  );
}

function writtenNames(arena: Arena, { cells }: HeadRow, options: CsvReadOptions): string[] {
  const names = cells.map(({ text, isQuoted }) => (isQuoted ? text : text.trim()));
  if (options.unescapeFormulas === false || !names.some((name) => name.startsWith("'"))) return names;
  return decodeStrings(arena, unescapeFormulas(arena, columnOfScalars(arena, STRING, names)));
}

/** A column without a name gets one, unless it has no values either: then it is only a spreadsheet's margin. */
function namesInHeader(written: readonly string[], body: readonly HeadRow[]): (string | undefined)[] {
  const unique = new UniqueNames(written);
  const names = written.map((text, place) => {
    if (text !== '') return unique.claim(text);
    return body.every((row) => (row.cells[place]?.text ?? '') === '') ? undefined : unique.makeUp(`column${place + 1}`);
  });
  return names.slice(0, names.findLastIndex((name) => name !== undefined) + 1);
}

function namesByPlace(first: HeadRow | undefined, declared: readonly string[]): (string | undefined)[] {
  const length = first?.cells.length ?? Math.max(1, declared.length);
  const written = Array.from({ length }, (_, place) => declared[place] ?? `column${place + 1}`);
  return namesInHeader(written, []);
}

function modeOf({ trim, skipEmptyRows }: CsvReadOptions, header: HeadRow | undefined, width: number): number {
  const [first, ...later] = header?.cells.filter(({ text, isQuoted }) => text.trim() !== '' && !isQuoted) ?? [];
  const isSpaced = first !== undefined && later.length > 0 && later.every(({ text }) => text.startsWith(' '));
  return (
    ((trim ?? isSpaced) ? SplitMode.Trim : 0) |
    (skipEmptyRows === false ? 0 : SplitMode.SkipEmpty) |
    (skipEmptyRows === undefined && width === 1 ? SplitMode.KeepInner : 0) |
    (width > 1 ? SplitMode.SkipBlank : 0)
  );
}

/**
 * Rows may end in as many delimiters as the header or the first row does. In just one later row, an extra empty field
 * is as likely to have been pushed there by a delimiter that lacks its quotes.
 */
function shapeOf(names: CsvLayout['names'], models: readonly HeadRow[], ragged = 'error'): RowShape {
  if (ragged === 'truncate') return { least: 0, most: MAX_CSV_FIELDS, width: MAX_CSV_FIELDS, gaps: [] };
  const width = names.length;
  const gaps = [...names.keys()].filter((place) => names[place] === undefined);
  if (ragged === 'pad') return { least: 0, most: MAX_CSV_FIELDS, width, gaps };
  return { least: width, most: Math.max(width, ...models.map((row) => row.cells.length)), width, gaps };
}
