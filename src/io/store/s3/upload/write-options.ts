import { GIB, MIB, parseSize, type Size } from '../../../../memory/sizes.js';
import {
  checkRequestOptions,
  DEFAULT_REQUESTS,
  type RequestOptions,
  type RequestSettings,
} from '../../remote/request-options.js';

/** How objects are uploaded. The defaults suit S3. */
export interface WriteOptions extends RequestOptions {
  /** The size of all parts but the last, from 5 MiB to 1 GiB. The default follows the budget and the object's size. */
  readonly partSize?: Size;
}

export interface WriteSettings extends RequestSettings {
  readonly partSize: number | undefined;
}

/** S3 takes no smaller part, except the last. It takes larger ones, but the heap has no room for them. */
export const PART_SIZE = { least: 5 * MIB, most: GIB };

/** Eight connections carry about 400 MiB/s, which is more than the encoders make. */
const DEFAULTS: RequestSettings = { ...DEFAULT_REQUESTS, concurrency: 8 };

export function checkWriteOptions(options: WriteOptions = {}): WriteSettings {
  const settings = checkRequestOptions('write', options, ['partSize'], DEFAULTS);
  if (options.partSize === undefined) return { ...settings, partSize: undefined };
  return { ...settings, partSize: parseSize(options.partSize, 'write.partSize', PART_SIZE.least, PART_SIZE.most) };
}
