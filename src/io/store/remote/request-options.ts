import { describeValue, invalidPlan } from '../../../errors/messages.js';
import { checkObjectOptions, type ObjectOptions } from './object-options.js';

/** What requests carry, how long they are waited for, and how often they are repeated. */
export interface RequestOptions {
  /**
   * The milliseconds that a request may go without progress: while it connects, waits for the reply, or moves a body.
   * It is then tried again. Default 10,000.
   */
  readonly timeout?: number;
  /** How many times a request that failed is tried again. The count starts afresh whenever bytes arrive. Default 8. */
  readonly retries?: number;
  /** The most requests in flight. Default 32 for a scan, and 8 parts for a writer. */
  readonly concurrency?: number;
  /** What S3 needs on each request, such as `ServerSideEncryption`, `SSECustomerKey` or `RequestPayer`. */
  readonly objectOptions?: ObjectOptions;
}

export type RequestSettings = Required<RequestOptions>;

export const REQUEST_OPTIONS: readonly (keyof RequestOptions)[] = [
  'concurrency',
  'timeout',
  'retries',
  'objectOptions',
];

/** Eight retries outlast about five seconds of failures. */
export const DEFAULT_REQUESTS: RequestSettings = { timeout: 10_000, retries: 8, concurrency: 32, objectOptions: {} };

/** Checks a group of options, such as `read`, whose names may be any of `names`. */
export function checkRequestOptions(
  group: string,
  options: RequestOptions,
  names: readonly string[],
  defaults: RequestSettings,
): RequestSettings {
  const isObject = typeof options === 'object' && options !== null;
  const strays = isObject ? Object.keys(options).filter((name) => !names.includes(name)) : [options];
  if (strays.length > 0) {
    throw invalidPlan(`${group} takes the options ${names.join(', ')}, not ${describeValue(strays[0])}.`);
  }
  const { timeout = defaults.timeout, retries = defaults.retries, concurrency = defaults.concurrency } = options;
  function expect(holds: boolean, name: keyof RequestOptions, wanted: string): void {
    if (!holds) throw invalidPlan(`${group}.${name} must be ${wanted}, not ${describeValue(options[name])}.`);
  }
  expect(Number.isFinite(timeout) && timeout > 0, 'timeout', 'a finite number of milliseconds above 0');
  expect(Number.isInteger(retries) && retries >= 0, 'retries', 'a whole number from 0 up');
  expect(Number.isInteger(concurrency) && concurrency > 0, 'concurrency', 'a whole number above 0');
  return { timeout, retries, concurrency, objectOptions: checkObjectOptions(group, options.objectOptions) };
}
