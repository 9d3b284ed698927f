import { describeValue, invalidPlan } from '../../errors/messages.js';
import { GIB, MIB, parseSize, type Size } from '../../memory/sizes.js';

/** The options that CSV and NDJSON share. */
export interface TextOptions {
  /** A name that `TextDecoder` knows, such as `'windows-1252'` or `'utf-16le'`. The default is UTF-8. */
  readonly encoding?: string | undefined;
  /** How much text types are inferred from. The default is 1 MiB. */
  readonly sampleSize?: Size | undefined;
  /** The longest row. The default is 16 MiB. */
  readonly maxRowSize?: Size | undefined;
}

/** The options, checked and with their defaults. */
export interface TextSettings {
  readonly encoding: string;
  readonly sampleSize: number;
  readonly maxRowSize: number;
}

/** A sample is held outside the budget, as JavaScript strings. */
export const LARGEST_SAMPLE = 64 * MIB;
/** The splitter keeps offsets in 31 bits, and a JavaScript string ends near 512 MiB. */
const LONGEST_ROW = GIB / 4;

export function checkTextOptions(options: TextOptions): TextSettings {
  const { encoding = 'utf-8', sampleSize = MIB, maxRowSize = 16 * MIB } = options;
  return {
    encoding: checkEncoding(encoding),
    sampleSize: checkSize('sampleSize', sampleSize, LARGEST_SAMPLE),
    maxRowSize: checkSize('maxRowSize', maxRowSize, LONGEST_ROW),
  };
}

function checkEncoding(encoding: string): string {
  try {
    return new TextDecoder(encoding).encoding;
  } catch {
    throw invalidPlan(`encoding must be a name such as 'utf-8' or 'windows-1252', not ${describeValue(encoding)}.`);
  }
}

function checkSize(option: string, size: Size, most: number): number {
  const bytes = parseSize(size, option);
  if (bytes >= 1 && bytes <= most) return bytes;
  throw invalidPlan(`${option} must be from 1 byte to ${most / MIB} MiB, not ${describeValue(size)}.`);
}
