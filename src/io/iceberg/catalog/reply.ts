import { isPlainObject } from '../../../errors/messages.js';
import { type ErrorCode, quote } from '../../../errors/spillway-error.js';
import { formatSize, MIB } from '../../../memory/sizes.js';
import { parseJson } from '../../lakehouse/json.js';
import type { Attempt } from '../../store/remote/attempt.js';
import { RequestFailure, refusal } from '../../store/remote/failure.js';
import { redact } from './secrets.js';

/** The metadata of a table with a hundred thousand snapshots fits. */
const MAX_REPLY = 128 * MIB;
/** An error may carry a long stack trace. */
const MAX_ERROR_REPLY = MIB;
const MAX_MESSAGE_LENGTH = 400;

/** The statuses whose meaning is particular to the REST specification. */
const CODES: Readonly<Record<number, ErrorCode>> = { 406: 'UNSUPPORTED', 419: 'ACCESS_DENIED', 501: 'UNSUPPORTED' };

export type CatalogJson = Readonly<Record<string, unknown>>;

/** A catalog's reply, read to its end. Its texts are the server's own, so only `refusal` may show them. */
export class CatalogReply {
  readonly status: number;
  readonly headers: Headers;
  readonly #body: CatalogJson | undefined;
  readonly #secrets: readonly string[];

  static async read(response: Response, attempt: Attempt, secrets: readonly string[]): Promise<CatalogReply> {
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      attempt.progress();
      length += chunk.length;
      if (!response.ok && length > MAX_ERROR_REPLY) break;
      if (length > MAX_REPLY) throw new RequestFailure(`the catalog sent more than ${formatSize(MAX_REPLY)}`, 'none');
      chunks.push(chunk);
    }
    return new CatalogReply(response, parseObject(Buffer.concat(chunks).toString()), secrets);
  }

  private constructor({ status, headers }: Response, body: CatalogJson | undefined, secrets: readonly string[]) {
    this.status = status;
    this.headers = headers;
    this.#body = body;
    this.#secrets = secrets;
  }

  get isSuccess(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** The error's type and message, from the forms that Iceberg, OAuth and AWS give them in. */
  get error(): { type: string; message: string } {
    const body = this.#body ?? {};
    const { type, message, error, error_description } = isPlainObject(body.error) ? body.error : body;
    const textOf = (...values: unknown[]): string => values.find((value) => typeof value === 'string') ?? '';
    return {
      type: textOf(type, error, this.headers.get('x-amzn-errortype')?.split(':')[0]),
      message: textOf(message, error_description),
    };
  }

  /** The body of a success. For any other reply, it throws the failure. */
  json(): CatalogJson {
    if (!this.isSuccess) throw this.refusal();
    if (!this.#body) throw malformed('is not a JSON object');
    return this.#body;
  }

  /** The failure for a reply that is not a success. `finding` says what it means. */
  refusal(finding = 'the catalog refused the request', code = CODES[this.status]): RequestFailure {
    const { status, headers, error } = this;
    const [type, message] = [redact(error.type, this.#secrets), redact(error.message, this.#secrets)];
    const shown = message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message;
    const failure = refusal(
      status,
      shown ? `${finding}, saying ${quote(shown)}` : finding,
      /^[\w.]{1,80}$/.test(type) ? type : undefined,
      headers.get('retry-after') ?? undefined,
      headers.get('date') ?? undefined,
    );
    return code ? new RequestFailure(failure.message, failure.recovery, { ...failure, code }) : failure;
  }
}

/** A success that does not hold what the specification says. */
export function malformed(problem: string): RequestFailure {
  return new RequestFailure(`the catalog's reply ${problem}`, 'none', { code: 'CORRUPT_DATA' });
}

export type CatalogProperties = Readonly<Record<string, string | undefined>>;

/** A map of properties. They should be strings, but some servers send numbers and booleans. */
export function propertiesOf(json: unknown): CatalogProperties {
  const entries = Object.entries(isPlainObject(json) ? json : {});
  return Object.fromEntries(entries.flatMap(([key, value]) => (typeof value === 'object' ? [] : [[key, `${value}`]])));
}

function parseObject(text: string): CatalogJson | undefined {
  try {
    const json = parseJson(text);
    return isPlainObject(json) ? json : undefined;
  } catch {
    return undefined; // A proxy's error page is not JSON, and its status still counts.
  }
}
