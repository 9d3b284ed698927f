import { wrongOption } from '../../errors/options.js';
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
    sampleSize: parseSize(sampleSize, 'sampleSize', 1, LARGEST_SAMPLE),
    maxRowSize: parseSize(maxRowSize, 'maxRowSize', 1, LONGEST_ROW),
  };
}

function checkEncoding(encoding: string): string {
  try {
    return new TextDecoder(encoding).encoding;
  } catch {
    throw wrongOption('encoding', 'a name such as "utf-8" or "windows-1252"', encoding);
  }
}
