import { quote, SpillwayError } from '../errors.js';
import { KIB, MIB, parseSize, type Size } from '../memory/sizes.js';

/** How remote files are fetched. The defaults suit S3. */
export interface ReadOptions {
  /** Ranges this close are fetched in one request. Default 512 KiB. */
  readonly mergeGap?: Size;
  /** Longer ranges are split into parts of this size, which are fetched in parallel. Default 8 MiB. */
  readonly targetSize?: Size;
  /** A file up to this size is fetched whole, in one request once its size is known. Default 1.5 MiB. */
  readonly smallFile?: Size;
  /** The most requests that one scan has in flight. Default 32. */
  readonly concurrency?: number;
}

export type ReadSettings = { readonly [Name in keyof ReadOptions]-?: number };

const NAMES: readonly string[] = ['mergeGap', 'targetSize', 'smallFile', 'concurrency'] satisfies (keyof ReadOptions)[];

export function checkReadOptions(options: ReadOptions = {}): ReadSettings {
  const isObject = typeof options === 'object' && options !== null;
  const stray = isObject ? Object.keys(options).find((name) => !NAMES.includes(name)) : String(options);
  if (stray !== undefined) {
    throw new SpillwayError('INVALID_PLAN', `read takes the options ${NAMES.join(', ')}, not ${quote(stray)}.`);
  }
  // S3 takes about 30 ms to answer, and a connection carries 1.5 MiB in that time.
  const { mergeGap = 512 * KIB, targetSize = 8 * MIB, smallFile = 1.5 * MIB, concurrency = 32 } = options;
  const settings = {
    mergeGap: parseSize(mergeGap, 'read.mergeGap'),
    targetSize: parseSize(targetSize, 'read.targetSize'),
    smallFile: parseSize(smallFile, 'read.smallFile'),
    concurrency,
  };
  for (const name of ['targetSize', 'concurrency'] as const) {
    if (Number.isInteger(settings[name]) && settings[name] > 0) continue;
    throw new SpillwayError(
      'INVALID_PLAN',
      `read.${name} must be a whole number above 0, not ${quote(String(options[name]))}.`,
    );
  }
  return settings;
}
