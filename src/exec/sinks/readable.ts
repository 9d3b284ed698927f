import { Readable } from 'node:stream';
import { executeInto, type Plan } from '../execute.js';
import type { RunOptions } from '../run/options.js';
import { encodeFile } from './encode-file.js';
import { checkEncoding, ENCODERS, type EncodeOptions, entryFor, type OutputFormat } from './formats.js';
import { batches, rows } from './results.js';

/** The options of each thing that a readable can carry, besides those of a run. */
export interface ReadableOptions<Name extends string = string> extends EncodeOptions<Name> {
  batches: unknown;
  rows: unknown;
}

/** The bytes of a plan in a format. Each iteration is a run, which stops as soon as its consumer leaves. */
export function bytes<Format extends OutputFormat>(
  format: Format,
  plan: Plan,
  options?: EncodeOptions[Format] & RunOptions,
): AsyncIterable<Uint8Array> {
  const { format: fileFormat, checked } = checkEncoding(format, options);
  return { [Symbol.asyncIterator]: () => executeInto(encodeFile(plan, fileFormat), checked, {}) };
}

export function toReadable(plan: Plan, format: keyof ReadableOptions, options?: RunOptions): Readable {
  if (format === 'rows') return Readable.from(rows(plan, options));
  // One batch or chunk waits at most, since a count of them says little of their bytes.
  if (format === 'batches') return Readable.from(batches(plan, options), { highWaterMark: 1 });
  entryFor(ENCODERS, format, ['batches', 'rows']);
  return Readable.from(bytes(format, plan, options), { objectMode: false, highWaterMark: 1 });
}
