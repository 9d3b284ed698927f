import { describeValue, isPlainObject } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import { LINE_FEED, placeOf, RETURN, type TextWindow } from '../text/window.js';
import { parseJson } from './parse.js';

/** Some rows of a file, and the line of each. */
export interface Records {
  readonly rows: Readonly<Record<string, unknown>>[];
  readonly lines: number[];
}

/** The objects in a file from the window on, at most `count` at a time. `showsFloats` is as for `parseJson`. */
export async function* readRecords(window: TextWindow, count: number, showsFloats: boolean): AsyncGenerator<Records> {
  do {
    const end = endOfLines(window);
    window.checkText(end);
    const text = window.bytes.toString('utf8', 0, end);
    const firstLine = window.lineAt(0);
    window.consume(end);
    let records: Records = { rows: [], lines: [] };
    for (const [index, line] of text.split(text.includes('\r') ? /\r\n?|\n/ : '\n').entries()) {
      if (!line.startsWith('{') && line.trim() === '') continue;
      records.rows.push(parseLine(line, showsFloats, window.file.name, firstLine + index));
      records.lines.push(firstLine + index);
      if (records.rows.length < count) continue;
      yield records;
      records = { rows: [], lines: [] };
    }
    if (records.rows.length > 0) yield records;
  } while (await window.advance());
}

/** Where the window's whole lines end. A line feed may yet follow a carriage return in its last byte. */
function endOfLines({ bytes, isLast }: TextWindow): number {
  if (isLast) return bytes.length;
  return Math.max(bytes.lastIndexOf(LINE_FEED), bytes.subarray(0, -1).lastIndexOf(RETURN)) + 1;
}

function parseLine(text: string, showsFloats: boolean, file: string, line: number): Readonly<Record<string, unknown>> {
  let value: unknown;
  try {
    // Files that were joined end to end have a byte order mark at each joint.
    value = parseJson(text.startsWith('\ufeff') ? text.slice(1) : text, showsFloats);
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    const message = `${placeOf(file, line)}: ${describeValue(text)} is not valid JSON. ${adviceOn(text)}`;
    throw new SpillwayError('CORRUPT_DATA', message, { cause });
  }
  if (isPlainObject(value)) return value;
  const message = `${placeOf(file, line)}: each line must hold an object, but this holds ${describeValue(value)}.`;
  throw new SpillwayError('CORRUPT_DATA', message);
}

function adviceOn(text: string): string {
  if (text.includes('\0')) return "If the file is UTF-16, pass encoding: 'utf-16le'.";
  if (/[:,[] ?(NaN|-?Infinity)\b/.test(text))
    return 'JSON has no NaN or Infinity. Have them written as null or in quotes.';
  return 'NDJSON has one whole object on each line, with no array around them and no commas between.';
}
