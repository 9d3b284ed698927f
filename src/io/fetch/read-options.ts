import { checkValues, wholeNumber } from '../../errors/options.js';
import { KIB, MIB, parseSize, type Size } from '../../memory/sizes.js';
import {
  checkRequestOptions,
  DEFAULT_REQUESTS,
  type RequestOptions,
  type RequestSettings,
} from '../store/remote/request-options.js';

/** How remote files are fetched. The defaults suit S3. */
export interface ReadOptions extends RequestOptions {
  /** Ranges this close are fetched in one request. Default 512 KiB. */
  readonly mergeGap?: Size;
  /** Longer ranges are split into parts of this size, which are fetched in parallel. Default 8 MiB. */
  readonly targetSize?: Size;
  /** A file up to this size is fetched whole, in one request once its size is known. Default 1.5 MiB. */
  readonly smallFile?: Size;
}

export type ReadSettings = RequestSettings & {
  readonly [Name in Exclude<keyof ReadOptions, keyof RequestOptions>]: number;
};

const NAMES: readonly (keyof ReadOptions)[] = ['mergeGap', 'targetSize', 'smallFile'];

export function checkReadOptions(options: ReadOptions = {}): ReadSettings {
  const requests = checkRequestOptions('read', options, NAMES, DEFAULT_REQUESTS);
  // S3 takes about 30 ms to answer, and a connection carries 1.5 MiB in that time.
  const { mergeGap = 512 * KIB, targetSize = 8 * MIB, smallFile = 1.5 * MIB } = options;
  const settings = {
    ...requests,
    mergeGap: parseSize(mergeGap, 'read.mergeGap'),
    targetSize: parseSize(targetSize, 'read.targetSize'),
    smallFile: parseSize(smallFile, 'read.smallFile'),
  };
  checkValues(settings, { targetSize: wholeNumber(1) }, 'read.');
  return settings;
}
