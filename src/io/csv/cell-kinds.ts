// What the cells of a file's first rows look like. This is only evidence about the header; types come from the sample.
import { isNullWord } from '../text/null-words.js';

/** A `code` is other text with a digit in it, such as `SKU-12`. */
export type CellKind = 'missing' | 'number' | 'bool' | 'time' | 'address' | 'code' | 'word';

/** Longer cells are not looked into. */
const LONGEST_CELL = 256;
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
const CLOCK = '\\d\\d?:\\d\\d[\\d:.,]* ?(?:[ap]m)? ?(?:z|utc|gmt|[+-][\\d:]+)?';
const DAY = `\\d{1,4}[-/. ](?:\\d\\d?|${MONTH})[-/. ]\\d{1,4}|${MONTH} \\d\\d?(?:st|nd|rd|th)?,? \\d{4}`;
const PATTERNS: readonly (readonly [CellKind, RegExp])[] = [
  ['time', new RegExp(`^(?:(?:${DAY})(?:[t ]${CLOCK})?|${CLOCK})$`, 'i')],
  // Of mail, the web and networks, and the hashes and UUIDs that name objects.
  ['address', /^(?:[^\s@]+@[^\s@]+\.\w+|[a-z][a-z\d]*:\/\/\S+|(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?|[\da-f-]{32,})$/i],
  ['number', /^[-+−(]?\p{Sc}?\.?\d(?:[\d.,']|\s\d{3})*(?:e[+-]?\d+)?\s?[-)%\p{Sc}]?$/iu],
  ['bool', /^(?:true|false)$/i],
  ['code', /\d/],
];

export function kindOf(cell: string, nullValues: readonly string[]): CellKind {
  const text = cell.trim();
  if (text.length > LONGEST_CELL) return 'word';
  if (text === '' || isNullWord(text) || nullValues.includes(text)) return 'missing';
  return PATTERNS.find(([, pattern]) => pattern.test(text))?.[0] ?? 'word';
}

/** Whether cells of a kind are read as another type than text. */
export const isTyped = (kind: CellKind | undefined): boolean => kind === 'number' || kind === 'time' || kind === 'bool';

/** The cells at one place of some rows, less the missing ones. */
export interface HeadColumn {
  readonly texts: readonly string[];
  /** The kind that nearly all of them have, if there is one. */
  readonly kind: CellKind | undefined;
}

/** A column of numbers may have a stray word. */
const USUAL_SHARE = 0.9;

export function columnAt(rows: readonly (readonly string[])[], place: number, nulls: readonly string[]): HeadColumn {
  const texts: string[] = [];
  const counts = new Map<CellKind, number>();
  for (const row of rows) {
    const kind = kindOf(row[place] ?? '', nulls);
    if (kind === 'missing') continue;
    texts.push(row[place]!);
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return { texts, kind: [...counts].find(([, count]) => count >= USUAL_SHARE * texts.length)?.[0] };
}
