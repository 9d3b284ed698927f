import { SpillwayError } from '../../../errors/spillway-error.js';
import { unlessAborted } from '../../../streams/abortable.js';
import type { Attempt } from '../../store/remote/attempt.js';
import { type Action, asFailure, RequestFailure } from '../../store/remote/failure.js';
import { type RequestContext, request } from '../../store/remote/request.js';
import { RequestSlots } from '../../store/remote/request-slots.js';
import type { CatalogChange } from './change.js';
import { type IcebergTable, optionsOf } from './options.js';
import { CatalogReply } from './reply.js';
import { basicCredentials, redact, secretsIn } from './secrets.js';

const MOST_REDIRECTS = 5;

/** A request as it goes out. It is a POST if it has a body. */
export interface OutgoingRequest {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
}

/** One way of proving to a catalog who is asking. */
export interface CatalogAuthorizer {
  /** The headers that authorize a request. Their values are treated as secrets. */
  headersFor(outgoing: OutgoingRequest, signal: AbortSignal): Promise<Record<string, string>>;
  /** After a 401, whether there are now other credentials than those in the refused headers. */
  renew?(refused: Readonly<Record<string, string>>, signal: AbortSignal): Promise<boolean>;
}

export interface CatalogCall<Result> extends OutgoingRequest {
  readonly action?: Action | undefined;
  readonly authorizer?: CatalogAuthorizer | undefined;
  /** Given for a request that must not take effect twice. */
  readonly change?: CatalogChange | undefined;
  /** Makes the result from a reply of any status, or throws a `RequestFailure`. */
  readonly interpret: (reply: CatalogReply) => Result;
}

/** Makes a request for a table, with retries and timeouts. Its errors name the table and hold no secret. */
export function callCatalog<Result>(
  table: IcebergTable,
  context: RequestContext,
  call: CatalogCall<Result>,
): Promise<Result> {
  const { action = 'read', authorizer, change, body } = call;
  const options = optionsOf(table.catalog);
  const secrets = secretsIn(options);
  const basic = basicCredentials(call.url);
  const headers = lowerCased({
    accept: 'application/json',
    'user-agent': 'spillway',
    ...(basic && { authorization: `Basic ${basic}` }),
    ...call.headers,
    ...(call.url.origin === new URL(options.uri).origin && options.headers),
  });
  // The form of an OAuth request keeps its own type, whatever the user's headers say.
  if (body !== undefined) headers['content-type'] = call.headers['content-type'] ?? 'application/json';
  let hasRenewed = false;

  async function exchange(attempt: Attempt, target: URL, redirects: number): Promise<Result> {
    const url = new URL(target.origin + target.pathname + target.search);
    attempt.preparing();
    const authorization = await fromAuthorizer(authorizer?.headersFor({ url, headers, body }, attempt.signal), attempt);
    secrets.push(...Object.values(authorization ?? {}));
    const reply = await send({ url, headers: { ...headers, ...authorization }, body }, attempt, secrets, change);

    const location = reply.headers.get('location');
    if (location !== null && isRedirect(reply.status, body)) {
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      if (next?.origin !== url.origin)
        throw reply.refusal('the catalog redirected to another origin, where credentials are not sent');
      if (redirects === MOST_REDIRECTS) throw reply.refusal('the catalog redirected too many times');
      return exchange(attempt, next, redirects + 1);
    }
    if ((reply.status === 401 || reply.status === 419) && authorization && !hasRenewed) {
      attempt.preparing();
      hasRenewed = (await fromAuthorizer(authorizer?.renew?.(authorization, attempt.signal), attempt)) ?? false;
      if (hasRenewed) throw new RequestFailure('the token has expired', 'corrected');
    }
    return call.interpret(reply);
  }

  let finalError: SpillwayError | undefined;
  return request(context, new RequestSlots(1), action, table.label, async (attempt) => {
    // `request` tries again after a timeout whatever the exchange throws, so a change is stopped here.
    if (finalError) throw finalError;
    try {
      return await exchange(attempt, call.url, 0);
    } catch (error) {
      if (!change || change.isRepeatable) throw error;
      finalError = asFailure(attempt.signal.reason ?? error).toError(action, table.label, 1);
      throw finalError;
    }
  });
}

function lowerCased(headers: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

function isRedirect(status: number, body: string | undefined): boolean {
  return status === 307 || status === 308 || (body === undefined && status >= 301 && status <= 303);
}

/** A failure to find a token or credentials is not the server's, so the request is not tried again. */
async function fromAuthorizer<Result>(
  work: Promise<Result> | undefined,
  attempt: Attempt,
): Promise<Result | undefined> {
  try {
    return work && (await unlessAborted(work, attempt.signal));
  } catch (error) {
    if (error instanceof SpillwayError) throw error;
    const message = `there are no credentials for the catalog: ${asFailure(error).message}`;
    throw new RequestFailure(message, 'none', { code: 'ACCESS_DENIED' });
  }
}

async function send(
  { url, headers, body }: OutgoingRequest,
  attempt: Attempt,
  secrets: readonly string[],
  change: CatalogChange | undefined,
): Promise<CatalogReply> {
  const { signal } = attempt;
  attempt.sent();
  change?.sent();
  try {
    const response = await fetch(url, { method: body ? 'POST' : 'GET', headers, body, signal, redirect: 'manual' });
    change?.answered(response);
    return await CatalogReply.read(response, attempt, secrets);
  } catch (error) {
    const failure = asFailure(error);
    change?.failed(failure);
    throw new RequestFailure(redact(failure.message, secrets), failure.recovery, failure);
  }
}
