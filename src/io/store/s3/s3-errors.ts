import { asFailure, type ReplyMetadata, RequestFailure, refusal } from '../remote/failure.js';

/** What the SDK adds to an error for which a reply arrived. */
interface ServiceError extends Error {
  readonly $metadata?: ReplyMetadata;
  readonly $response?: { readonly headers?: Readonly<Record<string, string>> };
  readonly Region?: string;
}

/** What a request was signed with. */
export interface RequestSignature {
  readonly accessKeyId: string | undefined;
  readonly sessionToken: string | undefined;
  readonly region: string | undefined;
  readonly value: string | undefined;
  /** When, by the client's clock, or NaN. */
  readonly time: number;
  readonly customerKey: string | undefined;
}

/** Errors that pass, though their status blames the client. */
const TRANSIENT: ReadonlySet<string> = new Set([
  'RequestTimeout',
  'RequestTimeoutException',
  'TimeoutError',
  'IncompleteBody',
  'BadDigest',
  'XAmzContentSHA256Mismatch',
  'OperationAborted',
]);

const EXPIRED: ReadonlySet<string> = new Set(['ExpiredToken', 'ExpiredTokenException', 'TokenRefreshRequired']);

/** S3 refuses a signature that is 15 minutes off, and some stores one that is 5 off. */
const TOLERATED_SKEW_MS = 4 * 60_000;

export function signatureOf(headers: Readonly<Record<string, string>>): RequestSignature {
  const { authorization = '', 'x-amz-security-token': sessionToken } = headers;
  const [, accessKeyId, region] = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(authorization) ?? [];
  return {
    accessKeyId,
    sessionToken,
    region,
    value: /Signature=(\w+)/.exec(authorization)?.[1],
    time: Date.parse((headers['x-amz-date'] ?? '').replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)/, '$1-$2-$3:$4:')),
    customerKey: headers['x-amz-server-side-encryption-customer-key'],
  };
}

/** Turns an error of the SDK into a failure that holds no part of the signature. */
export function s3Failure(error: unknown, signature: RequestSignature | undefined): RequestFailure {
  if (!(error instanceof Error) || error instanceof RequestFailure) return asFailure(error);
  const { httpStatusCode, requestId, extendedRequestId } = (error as ServiceError).$metadata ?? {};
  return Object.assign(classify(error, signature), { $metadata: { httpStatusCode, requestId, extendedRequestId } });
}

function classify(error: ServiceError, signature: RequestSignature | undefined): RequestFailure {
  const { name, $metadata, $response } = error;
  const status = $metadata?.httpStatusCode;
  const message = withoutSecrets(error.message.split('\n')[0]!, signature);
  if (name === 'CredentialsProviderError') {
    const advice = 'Give credentials in the "s3" option, or set "anonymous" for a public bucket';
    return new RequestFailure(`${message.replace(/\.$/, '')}. ${advice}`, 'none', { name, code: 'ACCESS_DENIED' });
  }
  if (status === undefined) return asFailure(error);
  if (EXPIRED.has(name) || name === 'InvalidToken') {
    return new RequestFailure(message, 'none', { name, status, code: 'ACCESS_DENIED' });
  }
  // Under a status of success, it is a reply that the SDK could not parse.
  if (TRANSIENT.has(name) || status < 300) return new RequestFailure(message, 'retry', { name, status });
  const { 'retry-after': retryAfter, date = '' } = $response?.headers ?? {};
  const failure = refusal(status, message, name, retryAfter, date);
  // The SDK sets the client's clock by every reply. That cures a refused signature, but not a server that is busy.
  const wasSkewed = Math.abs(Date.parse(date) - (signature?.time ?? Number.NaN)) >= TOLERATED_SKEW_MS;
  const isCured =
    failure.recovery === 'none' && status >= 400 && status <= 403 && (wasSkewed || name === 'RequestTimeTooSkewed');
  return isCured ? new RequestFailure(message, 'corrected', failure) : failure;
}

/** Whether the server takes the request only with a checksum, as a bucket with Object Lock does. */
export function wantsChecksum({ status, name, message }: RequestFailure): boolean {
  return status === 400 && /Content-?MD5/i.test(`${name} ${message}`);
}

export function hasExpired({ name }: RequestFailure): boolean {
  return EXPIRED.has(name);
}

/** The bucket's region, if an error says that the request went to another or was signed for another. */
export function rightRegion(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { name, $metadata, $response, Region }: ServiceError = error;
  const status = $metadata?.httpStatusCode;
  const isMisdirected =
    status === 301 || status === 307 || /^(AuthorizationHeaderMalformed|IllegalLocation)/.test(name);
  const region = isMisdirected ? ($response?.headers?.['x-amz-bucket-region'] ?? Region) : undefined;
  return region !== undefined && /^[\w-]+$/.test(region) ? region : undefined; // It becomes part of a host's name.
}

/** Some servers quote the request in their messages. */
function withoutSecrets(message: string, signature: RequestSignature | undefined): string {
  return [signature?.sessionToken, signature?.value, signature?.accessKeyId, signature?.customerKey].reduce<string>(
    (text, secret) => (secret ? text.replaceAll(secret, '…') : text),
    message,
  );
}
