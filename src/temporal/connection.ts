import type { ConnectionOptions } from '@temporalio/client';
import type { OptionRule, OptionRules } from '../errors/options.js';
import { PARSED, textMatching, wrongOption } from '../errors/options.js';
import { SpillwayError } from '../errors/spillway-error.js';
import { queueFor } from './messages.js';

/** How to reach Temporal, and which workers to use there. */
export interface TemporalOptions extends Pick<ConnectionOptions, 'tls'> {
  /** The host and port of Temporal's server. The default is `localhost:7233`. */
  readonly address?: string | undefined;
  /** The default is `'default'`. */
  readonly namespace?: string | undefined;
  readonly apiKey?: string | undefined;
  /** The same for the workers and for the clients that are to use them. */
  readonly taskQueue: string;
  /** Names the deployed code, as a commit's hash does. A job runs only on workers that have its client's version. */
  readonly version: string;
}

const TEXT: OptionRule = textMatching('text that is not empty', /./);

export const TEMPORAL_RULES: OptionRules<TemporalOptions> = {
  address: TEXT,
  namespace: TEXT,
  apiKey: PARSED,
  tls: PARSED,
  taskQueue: TEXT,
  version: TEXT,
};

/** The name of the queue that some options stand for. */
export function checkQueue({ taskQueue, version }: TemporalOptions): string {
  for (const [name, value] of Object.entries({ taskQueue, version }))
    if (value === undefined) throw wrongOption(name, TEXT[0], value);
  return queueFor(taskQueue, version);
}

/** Says how to get a package of Temporal's SDK, if that is what an import lacks. */
export function adviseInstalling(name: string): (error: unknown) => never {
  return (error) => {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND';
    throw isMissing
      ? new SpillwayError('UNSUPPORTED', `This needs Temporal's SDK. Run npm install ${name}.`, { cause: error })
      : error;
  };
}
