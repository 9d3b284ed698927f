import { describeValue, isPlainObject } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { TextChunk } from '../text/chunk.js';
import type { DecodeRange, InvalidRow } from '../text/parser.js';
import { placeOf } from '../text/span.js';
import { parseJson } from './parse.js';

/** Some rows of a file, and the offset of each. */
export interface Records {
  readonly rows: Readonly<Record<string, unknown>>[];
  readonly starts: number[];
}

/** The first objects of a range. `showsFloats` is as for `parseJson`. */
export function readRecords(
  chunk: TextChunk,
  { from, to, limits }: DecodeRange,
  showsFloats: boolean,
): { rows: Records; end: number } | InvalidRow {
  const records: Records = { rows: [], starts: [] };
  let end = from;
  while (end < to && records.rows.length < limits.rows) {
    const start = end;
    end = chunk.lineEnd(start);
    const bad = chunk.findBadByte(start, end);
    if (bad !== undefined) return { start, end, error: chunk.badByteError(bad) };
    const line = chunk.bytes.toString('utf8', start, end).replace(/[\r\n]+$/, '');
    if (line.trim() === '') continue;
    try {
      records.rows.push(parseLine(line, showsFloats, chunk.name, chunk.lineAt(start)));
    } catch (error) {
      if (!(error instanceof SpillwayError)) throw error;
      return { start, end, error };
    }
    records.starts.push(start);
  }
  return { rows: records, end };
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
