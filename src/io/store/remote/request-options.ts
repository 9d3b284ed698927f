import { checkGroup, type OptionRules, PARSED, wholeNumber } from '../../../errors/options.js';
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

const RULES: OptionRules<RequestOptions> = {
  concurrency: wholeNumber(1),
  timeout: ['a finite number of milliseconds above 0', (value) => Number.isFinite(value) && Number(value) > 0],
  retries: wholeNumber(0),
  objectOptions: PARSED,
};

/** Eight retries outlast about five seconds of failures. */
export const DEFAULT_REQUESTS: RequestSettings = { timeout: 10_000, retries: 8, concurrency: 32, objectOptions: {} };

/** Checks a group of options, such as `read`, which takes the `others` besides. */
export function checkRequestOptions(
  group: string,
  options: RequestOptions,
  others: readonly string[],
  defaults: RequestSettings,
): RequestSettings {
  checkGroup(group, options, RULES, others);
  const { timeout = defaults.timeout, retries = defaults.retries, concurrency = defaults.concurrency } = options;
  return { timeout, retries, concurrency, objectOptions: checkObjectOptions(group, options.objectOptions) };
}
