// An error on its way from a worker, through Temporal's history, to the client.

import type { KeyObject } from 'node:crypto';
import { cancelled } from '../cluster/client.js';
import type { ErrorCode } from '../errors/spillway-error.js';
import { SpillwayError, withSentence } from '../errors/spillway-error.js';
import type { FailureDetails } from './messages.js';
import { AFTERMATH } from './messages.js';
import { decrypt, encryptFor } from './secrets.js';

/** Another attempt may get past these. The others come from the data or the plan. */
const PASSING: readonly ErrorCode[] = ['IO', 'OUT_OF_MEMORY', 'SPILL_FULL'];
/** The messages of these name files and options, and never quote a row or a literal. */
const WITHOUT_ROWS: readonly ErrorCode[] = [
  ...PASSING,
  'NOT_FOUND',
  'ACCESS_DENIED',
  'ALREADY_EXISTS',
  'OBJECT_CHANGED',
  'CONFLICT',
];
/** A longer message is cut, so that a failure fits a payload many times over. */
const LONGEST_MESSAGE = 4096;

/** All that Temporal is told of an error. */
export interface SafeFailure {
  readonly type: string;
  readonly message: string;
  readonly nonRetryable: boolean;
  readonly details: [FailureDetails];
}

/** `worker` names the one whose log has the error itself. */
export function safeFailure(error: unknown, worker: string, clientKey: string, isUndone: boolean): SafeFailure {
  const code = error instanceof SpillwayError ? error.code : undefined;
  const whole = (error instanceof Error ? error.message : String(error)).slice(0, LONGEST_MESSAGE);
  const name = error instanceof Error && /^\w{1,64}$/.test(error.name) ? error.name : 'Error';
  // A folder such as `country=DE/` holds a value of the rows.
  const message =
    code && WITHOUT_ROWS.includes(code)
      ? whole.replace(/(?<=[\\/"][^\\/"=]+=)[^\\/"]+/g, '…')
      : `The job failed with ${code ?? name}. Its message may quote rows, so only the client that started the job and the log of the worker ${worker} have it.`;
  const details = { code, name, secret: encryptFor(clientKey, whole), isUndone };
  return {
    type: code ?? name,
    message,
    nonRetryable: code !== undefined && !PASSING.includes(code),
    details: [details],
  };
}

/** The error for what a workflow has failed with. */
export function errorOf(failure: Error, privateKey: KeyObject): Error {
  const outer = failure.cause as (Error & { type?: string }) | undefined;
  if (outer?.type === AFTERMATH) return withSentence(errorOf(outer, privateKey), outer.message) as Error;
  let cause = failure;
  while (cause.cause instanceof Error && cause.name !== 'TimeoutFailure') cause = cause.cause;
  if (cause.name === 'CancelledFailure' || cause.name === 'TerminatedFailure') return cancelled();
  if (cause.name === 'TimeoutFailure')
    return new SpillwayError(
      'IO',
      'Every attempt at a part of the job failed, and the last fell silent. Its worker died, or a callback kept it busy for longer than heartbeatTimeout.',
      { cause: failure },
    );
  const [details] = ((cause as { details?: unknown[] }).details ?? []) as [FailureDetails?];
  if (!details?.secret) return failure;
  const message = decrypt(privateKey, details.secret) ?? cause.message;
  return details.code
    ? new SpillwayError(details.code as ErrorCode, message)
    : Object.assign(new Error(message), { name: details.name });
}
