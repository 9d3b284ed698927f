// Each doubt about a file's header is an error that names the options for both readings.
import type { TextWindow } from '../text/window.js';
import { findHeader, type Head, type HeadRow, hasNames, isComment, textsOf, usualWidth } from './header.js';
import { continuesHeader, isRule, looksLikeData } from './header-doubts.js';
import type { CsvReadOptions } from './read-options.js';

/** The place of the header among the first rows, of which there must be one. */
export function placeOfHeader(
  window: TextWindow,
  head: Head,
  options: CsvReadOptions,
  declared: readonly string[],
): number {
  const place = options.skipRows === undefined ? findHeader(head, declared) : 0;
  const checks = options.header === undefined;
  if (place !== undefined) {
    if (checks) checkHeader(window, head.rows.slice(place), options, declared);
    return place;
  }
  // A log may have comments above its rows, and no header.
  const top = head.rows.findIndex((row) => !isComment(row));
  if (checks && top > 0) checkHeader(window, head.rows.slice(top), options, declared);
  const [first] = head.rows;
  const isOneColumn = first!.cells.length === 1 && usualWidth(head.rows) > 1;
  const otherwise = isOneColumn
    ? 'delimiter if there is only one column'
    : `skipRows: ${window.lineAt(first!.start) - 1} if this is the header`;
  const advice = `Pass skipRows with the number of lines above the header, or ${otherwise}.${checks && !isOneColumn ? ' If the file has no header, pass header: false.' : ''}`;
  throw window.error('CORRUPT_DATA', first!.start, `this line may be a title or the header. ${advice}`);
}

function checkHeader(
  window: TextWindow,
  rows: readonly HeadRow[],
  { nullValues = [] }: CsvReadOptions,
  declared: readonly string[],
): void {
  const [header, ...body] = rows.map(textsOf);
  if (continuesHeader(header!, body, nullValues)) {
    const { start } = rows[1]!;
    const line = window.lineAt(start);
    const what = isRule(body[0]!) ? 'a rule below the header' : 'units or a second line of the header';
    const advice = `To leave both lines out, pass header: false, skipRows: ${line} and name the columns in schema.`;
    throw window.error(
      'CORRUPT_DATA',
      start,
      `this line looks like ${what}. ${advice} If it is a row, pass header: true.`,
    );
  }
  if (hasNames(rows[0]!, declared) || !looksLikeData(header!, body, nullValues)) return;
  const { start } = rows[0]!;
  const above = window.lineAt(start) - 1;
  const problem = `this line looks like ${body.length > 0 ? 'the rows below it' : 'a row'}, and not like a header`;
  const advice = `If the file has none, pass header: false${above > 0 ? `, skipRows: ${above}` : ''} and name the columns in schema.`;
  throw window.error('CORRUPT_DATA', start, `${problem}. ${advice} If it is the header, pass header: true.`);
}
