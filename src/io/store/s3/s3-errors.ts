import { asFailure, type ReplyMetadata, RequestFailure, refusal } from '../remote/failure.js';

/** What the SDK adds to an error for which a reply arrived. */
interface ServiceError extends Error {
  readonly $metadata?: ReplyMetadata & { readonly clockSkewCorrected?: boolean };
  readonly $response?: { readonly headers?: Readonly<Record<string, string>> };
  readonly Region?: string;
}

/** What a request was signed with. */
export interface Signature {
  readonly accessKeyId: string | undefined;
  readonly sessionToken: string | undefined;
  readonly region: string | undefined;
  readonly value: string | undefined;
}

/** Errors that pass, though their status blames the client. */
const TRANSIENT: ReadonlySet<string> = new Set([
  'RequestTimeout',
  'IncompleteBody',
  'BadDigest',
  'XAmzContentSHA256Mismatch',
  'OperationAborted',
]);

const EXPIRED: ReadonlySet<string> = new Set(['ExpiredToken', 'ExpiredTokenException', 'TokenRefreshRequired']);

export function signatureOf(headers: Readonly<Record<string, string>>): Signature {
  const { authorization = '', 'x-amz-security-token': sessionToken } = headers;
  const [, accessKeyId, region] = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(authorization) ?? [];
  return { accessKeyId, sessionToken, region, value: /Signature=(\w+)/.exec(authorization)?.[1] };
}

/** Turns an error of the SDK into a failure that holds no part of the signature. */
export function s3Failure(error: unknown, signature: Signature | undefined): RequestFailure {
  if (!(error instanceof Error) || error instanceof RequestFailure) return asFailure(error);
  const { httpStatusCode, requestId, extendedRequestId } = (error as ServiceError).$metadata ?? {};
  return Object.assign(classify(error, signature), { $metadata: { httpStatusCode, requestId, extendedRequestId } });
}

function classify(error: ServiceError, signature: Signature | undefined): RequestFailure {
  const { name, $metadata, $response } = error;
  const status = $metadata?.httpStatusCode;
  const message = withoutSecrets(error.message.split('\n')[0]!, signature);
  if (name === 'CredentialsProviderError') {
    const advice = 'Give credentials in the "s3" option, or set "anonymous" for a public bucket';
    return new RequestFailure(`${message.replace(/\.$/, '')}. ${advice}`, 'none', { name, code: 'ACCESS_DENIED' });
  }
  if (status === undefined) return asFailure(error);
  if ($metadata?.clockSkewCorrected) return new RequestFailure(message, 'corrected', { name, status });
  if (EXPIRED.has(name) || name === 'InvalidToken') {
    return new RequestFailure(message, 'none', { name, status, code: 'ACCESS_DENIED' });
  }
  // Under a status of success, it is a reply that the SDK could not parse.
  if (TRANSIENT.has(name) || status < 300) return new RequestFailure(message, 'retry', { name, status });
  return refusal(status, message, name, $response?.headers?.['retry-after']);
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
function withoutSecrets(message: string, signature: Signature | undefined): string {
  return [signature?.sessionToken, signature?.value, signature?.accessKeyId].reduce<string>(
    (text, secret) => (secret ? text.replaceAll(secret, '…') : text),
    message,
  );
}
