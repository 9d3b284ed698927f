import { quote, SpillwayError } from '../../../errors.js';
import { changedError } from '../sized-file.js';

/** What the SDK adds to its replies and to most of its errors. */
interface Annotated {
  readonly $metadata?: { readonly httpStatusCode?: number; readonly attempts?: number };
}

/** The HTTP status behind one of the SDK's replies or errors, if a reply arrived. */
export function statusOf(outcome: unknown): number | undefined {
  return (outcome as Annotated | undefined)?.$metadata?.httpStatusCode;
}

/** How many times the SDK sent a request again before this reply or error. */
export function retriesOf(outcome: unknown): number {
  return ((outcome as Annotated | undefined)?.$metadata?.attempts ?? 1) - 1;
}

/** Turns a failure of the SDK or of a reply's body into one of ours. */
export function s3Error(cause: unknown, action: 'read' | 'list', url: string): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const status = statusOf(cause);
  // 416 counts because we ask only for ranges inside the size that we were told.
  if (status === 412 || status === 416) return changedError(url, { cause });

  const { name, message, code }: NodeJS.ErrnoException = cause instanceof Error ? cause : new Error(String(cause));
  const label = status === undefined ? (code ?? name) : `${status} ${name}`;
  const text = `Cannot ${action} ${quote(url)}: ${message} (${label})`;
  if (status === 404) return new SpillwayError('NOT_FOUND', text, { cause });
  if (status === 401 || status === 403) return new SpillwayError('ACCESS_DENIED', text, { cause });
  if (name === 'CredentialsProviderError') {
    const advice = 'Give credentials in the "s3" option, or set "anonymous" for a public bucket.';
    return new SpillwayError('ACCESS_DENIED', `${text}. ${advice}`, { cause });
  }
  return new SpillwayError('IO', text, { cause });
}

/** The error for a reply that claims success but is not what was asked for. */
export function badReplyError(url: string, problem: string): SpillwayError {
  return new SpillwayError('IO', `Cannot read ${quote(url)}: the server ${problem}.`);
}
