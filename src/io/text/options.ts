import { invalidPlan } from '../../errors/messages.js';
import { checkValues, type OptionRule, wholeNumber, wrongOption } from '../../errors/options.js';
import type { SpillwayError } from '../../errors/spillway-error.js';
import { GIB, MIB, parseSize, type Size } from '../../memory/sizes.js';

/** A row of text that could not be read, and was left out. */
export interface RejectedRow {
  /** The path or URL of its file. */
  readonly file: string;
  /** The number of its first line, from 1. */
  readonly line: number;
  /** The row as it stands in the file, without its line break. */
  readonly text: string;
  /** What would have ended the run. */
  readonly error: SpillwayError;
}

type OnInvalid = 'fail' | 'skip' | ((row: RejectedRow) => unknown);

/** The options that every reader of text has. */
export interface TextOptions {
  /** A name that `TextDecoder` knows, such as `'windows-1252'` or `'utf-16le'`. The default is UTF-8. */
  readonly encoding?: string | undefined;
  /** How much text types are inferred from. The default is 1 MiB. */
  readonly sampleSize?: Size | undefined;
  /** The longest row. The default is 16 MiB. */
  readonly maxRowSize?: Size | undefined;
  /**
   * What a row that cannot be read does: `'fail'` ends the run, and `'skip'` leaves the row out. So does a function,
   * which is called and awaited for each such row in the order of the files. The default is `'fail'`, or with
   * `maxInvalid`, `'skip'`.
   */
  readonly onInvalid?: OnInvalid | undefined;
  /** The run fails if more rows than this are left out. By default there is no limit. */
  readonly maxInvalid?: number | undefined;
}

/** The options, checked and with their defaults. */
export interface TextSettings {
  readonly encoding: string;
  readonly sampleSize: number;
  readonly maxRowSize: number;
  readonly onInvalid: OnInvalid;
  readonly maxInvalid: number;
}

/** A sample is held outside the budget, as JavaScript strings. */
export const LARGEST_SAMPLE = 64 * MIB;
/** The splitter keeps offsets in 31 bits, and a JavaScript string ends near 512 MiB. */
const LONGEST_ROW = GIB / 4;

const ON_INVALID: OptionRule = [
  '"fail", "skip" or a function',
  (value) => value === 'fail' || value === 'skip' || typeof value === 'function',
];

export function checkTextOptions(options: TextOptions): TextSettings {
  checkValues(options, { onInvalid: ON_INVALID, maxInvalid: wholeNumber(0) });
  const { maxInvalid, onInvalid = maxInvalid === undefined ? 'fail' : 'skip' } = options;
  if (onInvalid === 'fail' && maxInvalid !== undefined)
    throw invalidPlan("maxInvalid has no use with onInvalid: 'fail', which allows no invalid row. Remove one of them.");
  const { encoding = 'utf-8', sampleSize = MIB, maxRowSize = 16 * MIB } = options;
  return {
    encoding: checkEncoding(encoding),
    sampleSize: parseSize(sampleSize, 'sampleSize', 1, LARGEST_SAMPLE),
    maxRowSize: parseSize(maxRowSize, 'maxRowSize', 1, LONGEST_ROW),
    onInvalid,
    maxInvalid: maxInvalid ?? Infinity,
  };
}

function checkEncoding(encoding: string): string {
  try {
    return new TextDecoder(encoding).encoding;
  } catch {
    throw wrongOption('encoding', 'a name such as "utf-8" or "windows-1252"', encoding);
  }
}
