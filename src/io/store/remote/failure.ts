import { type ErrorCode, quote, SpillwayError } from '../../../errors/spillway-error.js';
import { changedError } from '../sized-file.js';

/** What a request was for, as a message says it. */
export type Action = 'read' | 'list' | 'write' | 'delete from';

/** What may make a request succeed. After `'corrected'` its cause is gone, so it is sent again at once. */
export type Recovery = 'none' | 'retry' | 'slow down' | 'corrected';

export interface ReplyMetadata {
  readonly httpStatusCode?: number | undefined;
  readonly requestId?: string | undefined;
  readonly extendedRequestId?: string | undefined;
}

interface Details {
  /** The server's or the system's word for it, such as `NoSuchKey` or `ECONNRESET`. */
  readonly name?: string | undefined;
  readonly status?: number | undefined;
  readonly code?: ErrorCode | undefined;
  /** How long the server asked us to stay away. */
  readonly retryAfterMs?: number | undefined;
}

const CODES: Readonly<Record<number, ErrorCode>> = {
  401: 'ACCESS_DENIED',
  403: 'ACCESS_DENIED',
  404: 'NOT_FOUND',
  410: 'NOT_FOUND',
};

const RECOVERIES: Readonly<Record<number, Recovery>> = {
  408: 'retry',
  429: 'slow down',
  500: 'retry',
  502: 'retry',
  503: 'slow down',
  504: 'retry',
};

/** The codes with which AWS's services, and those behind S3 such as KMS, ask us to slow down under any status. */
const THROTTLED =
  /Throttl|^(SlowDown|TooManyRequests(Exception)?|(Bandwidth|Request)LimitExceeded|PriorRequestNotComplete|(LimitExceeded|ProvisionedThroughputExceeded|TransactionInProgress)Exception)$/;

/** What the network does by itself. A refused certificate, say, would only be refused again. */
const TRANSIENT =
  /^(E(CONN\w+|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|(HOST|NET)(UNREACH|DOWN)|ADDRNOTAVAIL)|HPE_\w+|UND_ERR_(SOCKET|\w+_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH)|ERR_STREAM_PREMATURE_CLOSE|TimeoutError)$/;

/**
 * Why one attempt failed. It stands in for the errors of the SDK and of Node, also as a `cause`, because those can
 * carry the signed request.
 */
export class RequestFailure extends Error {
  readonly recovery: Recovery;
  readonly code: ErrorCode;
  readonly status: number | undefined;
  readonly retryAfterMs: number;
  /** From S3, the status and the request's ids under the SDK's names, which AWS's support asks for. */
  declare $metadata?: ReplyMetadata;

  constructor(message: string, recovery: Recovery, { name = 'Error', status, code, retryAfterMs }: Details = {}) {
    super(message);
    this.name = name;
    this.recovery = recovery;
    this.code = code ?? CODES[status ?? 0] ?? 'IO';
    this.status = status;
    this.retryAfterMs = retryAfterMs ?? 0;
  }

  /** The error for the caller, once no more attempts will be made. */
  toError(action: Action, url: string, attempts: number): SpillwayError {
    // 416 counts because we ask only for ranges inside the size that we were told.
    if (action === 'read' && (this.status === 412 || this.status === 416)) return changedError(url, { cause: this });
    const label = [this.status, this.name].filter((part) => part !== undefined && part !== 'Error').join(' ');
    const what = `${this.message.replace(/\.$/, '')}${label && ` (${label})`}`;
    const tries = attempts > 1 ? ` Gave up after ${attempts} attempts.` : '';
    return new SpillwayError(this.code, `Cannot ${action} ${quote(url)}: ${what}.${tries}`, { cause: this });
  }
}

/** The failure behind one of our errors, if a request caused it. */
export function failureOf(error: unknown): RequestFailure | undefined {
  return error instanceof SpillwayError && error.cause instanceof RequestFailure ? error.cause : undefined;
}

/**
 * A reply with the status of an error. `retryAfter` is the header, in seconds or as a date. A date counts from the
 * reply's own `date`, since our clock may differ from the server's.
 */
export function refusal(status: number, message: string, name = 'Error', retryAfter = '0', date = ''): RequestFailure {
  const retryAfterMs = 1000 * Number(retryAfter) || Date.parse(retryAfter) - (Date.parse(date) || Date.now());
  return new RequestFailure(message, THROTTLED.test(name) ? 'slow down' : (RECOVERIES[status] ?? 'none'), {
    name,
    status,
    retryAfterMs: Math.max(0, retryAfterMs || 0),
  });
}

/** A reply that claims success but is not what was asked for. */
export function badReply(problem: string): RequestFailure {
  return new RequestFailure(`the server ${problem}`, 'retry');
}

/** Any error of an attempt as a failure, with nothing but its name and message. */
export function asFailure(error: unknown): RequestFailure {
  if (error instanceof RequestFailure) return error;
  // `fetch` reports whatever the network does as a TypeError, and the reason as its cause.
  const reason = error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
  const { name, message, code }: NodeJS.ErrnoException = reason instanceof Error ? reason : new Error(String(reason));
  const recovery = TRANSIENT.test(code ?? '') || TRANSIENT.test(name) ? 'retry' : 'none';
  return new RequestFailure(message || 'the connection failed', recovery, { name: code ?? name });
}
