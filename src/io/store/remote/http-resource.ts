import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { describeAddress } from '../address.js';
import type { Attempt } from './attempt.js';
import { RequestFailure, refusal } from './failure.js';
import { errorCodeIn, type Reply, strongEtag, type Validators } from './replies.js';
import { type Exchange, type RequestContext, request } from './request.js';
import type { RequestSlots } from './request-slots.js';
import type { Resource } from './transfer.js';

const REDIRECTS: ReadonlySet<number | undefined> = new Set([301, 302, 303, 307, 308]);
const MOST_REDIRECTS = 10;
/** A short body is read, which keeps the socket and may give an error's code. A longer one is dropped. */
const SHORT_BODY = 16_384;
/** S3 and Google Cloud Storage refuse a presigned URL with these under status 400. */
const BAD_TOKEN = /^(ExpiredToken|InvalidToken|TokenRefreshRequired)/;
/** A server may use these though it was asked not to. Gzip shows in the bytes, and is undone like a gzipped file's. */
const UNREADABLE_ENCODING = /\b(br|deflate|compress)\b/i;

/**
 * An object at an `http(s)://` URL. Only GET is sent, since a presigned URL is good for one method. The URL, the places
 * that it redirects to and the servers' own words may all hold secrets, so none of them goes into a failure.
 */
export class HttpResource implements Resource {
  readonly name: string;
  readonly #url: URL;
  readonly #context: RequestContext;
  readonly #slots: RequestSlots;
  /** Where the redirects last led. Later reads go straight there. */
  #target: URL;

  constructor(url: URL, context: RequestContext, slots: RequestSlots) {
    this.name = describeAddress(url);
    this.#url = url;
    this.#target = url;
    this.#context = context;
    this.#slots = slots;
  }

  request<Result>(exchange: Exchange<Result>): Promise<Result> {
    return request(this.#context, this.#slots, 'read', this.name, exchange);
  }

  async get(attempt: Attempt, range: string | undefined, pin?: Validators): Promise<Reply> {
    const headers = {
      ...(range && { range }),
      'accept-encoding': 'identity',
      'user-agent': 'spillway',
      ...conditionFor(pin),
    };
    const remembered = this.#target;
    try {
      return await this.#follow(attempt, remembered, headers);
    } catch (error) {
      if (remembered === this.#url) throw error;
      // A redirect often leads to a signed URL that soon expires, or to one mirror among several.
      this.#target = this.#url;
      if (!(error instanceof RequestFailure && error.recovery === 'none')) throw error;
      return this.#follow(attempt, this.#url, headers);
    }
  }

  async #follow(attempt: Attempt, first: URL, headers: OutgoingHttpHeaders): Promise<Reply> {
    for (let url = first, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await send(attempt, url, headers);
      const { statusCode: status = 0, headers: received } = response;
      if (status < 300) {
        if (redirects > 0) this.#target = url;
        return toReply(status, response);
      }
      const body = await readShort(response);
      if (!REDIRECTS.has(status) || received.location === undefined) {
        const [message, name] = [(await import('node:http')).STATUS_CODES[status] ?? 'Refused', errorCodeIn(body)];
        if (BAD_TOKEN.test(name ?? ''))
          throw new RequestFailure(message, 'none', { name, status, code: 'ACCESS_DENIED' });
        throw refusal(status, message, name, received['retry-after']);
      }
      url = redirected(url, received.location);
    }
    throw new RequestFailure(`the server redirected more than ${MOST_REDIRECTS} times`, 'none');
  }
}

function conditionFor(pin: Validators = {}): OutgoingHttpHeaders {
  const etag = strongEtag(pin);
  if (etag !== undefined) return { 'if-match': etag };
  return pin.lastModified === undefined ? {} : { 'if-unmodified-since': pin.lastModified };
}

/** Through Node's global agents, so that an application's proxy and certificates apply. */
async function send(attempt: Attempt, url: URL, headers: OutgoingHttpHeaders): Promise<IncomingMessage> {
  const { default: client } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  attempt.signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    attempt.sent();
    const outgoing = client.get(url, { headers }, resolve).on('error', reject);
    // Not the `signal` option, which stays with the socket when that goes back to the pool.
    const hangUp = () => outgoing.destroy();
    attempt.signal.addEventListener('abort', hangUp);
    outgoing.once('close', () => attempt.signal.removeEventListener('abort', hangUp));
  });
}

function toReply(status: number, body: IncomingMessage): Reply {
  const { 'last-modified': lastModified, 'content-range': contentRange, 'content-length': length } = body.headers;
  const { date, 'content-type': contentType, 'content-encoding': encoding = '' } = body.headers;
  const [unreadable] = UNREADABLE_ENCODING.exec(encoding) ?? [];
  if (unreadable) {
    body.destroy();
    throw new RequestFailure(`the server sent it with Content-Encoding: ${unreadable}`, 'none', {
      code: 'UNSUPPORTED',
    });
  }
  const etag = body.headers.etag || undefined; // An empty one tells no versions apart.
  const contentLength = length ? Number(length) : undefined;
  return { status, etag, lastModified, date, contentType, contentRange, contentLength, body };
}

async function readShort(body: AsyncIterable<Buffer>): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > SHORT_BODY) break;
  }
  return bytes;
}

/** A name and password in the URL go along only within its origin. */
function redirected(from: URL, location: string): URL {
  const to = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (to?.origin === from.origin && to.username === '') [to.username, to.password] = [from.username, from.password];
  if (to && (to.protocol === 'https:' || to.protocol === from.protocol)) return to;
  const where = to?.protocol === 'http:' ? 'from https to plain http' : 'to something that is not an http(s) URL';
  throw new RequestFailure(`the server redirected ${where}`, 'none');
}
