import type { IncomingMessage } from 'node:http';

/** A request as the server understood it. */
export interface S3Request {
  /**
   * `LIST`; `CREATE`, `PART`, `COMPLETE`, `ABORT`, `PARTS` or `UPLOADS` for multipart uploads; `DELETE` for one object
   * or many; or else the HTTP method.
   */
  readonly operation: string;
  readonly bucket: string;
  /** For a listing, the prefix. */
  readonly key: string;
  readonly range: string | undefined;
  readonly ifMatch: string | undefined;
  readonly signed: boolean;
  /** The access key and the region that its `Authorization` header names. */
  readonly accessKeyId: string | undefined;
  readonly region: string | undefined;
  readonly query: URLSearchParams;
  readonly headers: IncomingMessage['headers'];
}

/** A way to answer badly. */
export type Fault =
  /** Answers with an error, which under status 200 ends in a newline, so that the SDK misses it. */
  | {
      readonly type: 'status';
      readonly status: number;
      readonly code?: string;
      readonly message?: string;
      readonly headers?: Readonly<Record<string, string>>;
    }
  /** Drops the connection at once. */
  | { readonly type: 'reset' }
  /** Goes silent until the client leaves: before the headers, or after so many bytes of the reply. */
  | { readonly type: 'stall'; readonly afterBytes?: number }
  /** Drops the connection after so many bytes of the reply. The request has taken effect. */
  | { readonly type: 'cut'; readonly afterBytes: number }
  /** Answers only once a promise has settled. */
  | { readonly type: 'wait'; readonly until: Promise<unknown> }
  /** Answers a bulk delete, but refuses the keys that match. */
  | { readonly type: 'keep'; readonly keys: RegExp }
  /** Answers a GET with the whole object and status 200. */
  | { readonly type: 'ignore-range' }
  /** Answers a GET with a range that starts a byte late. */
  | { readonly type: 'wrong-range' }
  /** Answers a GET with the current version, whichever was asked for. */
  | { readonly type: 'ignore-if-match' }
  /** Replaces headers of an object's reply that is otherwise sound; `undefined` removes one. */
  | { readonly type: 'headers'; readonly headers: Readonly<Record<string, string | undefined>> };

const ON_UPLOAD: Readonly<Record<string, string>> = { PUT: 'PART', POST: 'COMPLETE', DELETE: 'ABORT', GET: 'PARTS' };

function operationOf(method: string, query: URLSearchParams): string {
  if (query.has('uploadId')) return ON_UPLOAD[method] ?? method;
  if (query.has('uploads')) return method === 'POST' ? 'CREATE' : 'UPLOADS';
  if (query.has('delete')) return 'DELETE';
  return method === 'GET' && query.get('list-type') === '2' ? 'LIST' : method;
}

/** Reads a path-style request. Not through `URL`, which would resolve a `..` in the key. */
export function parseRequest({ method = 'GET', url = '/', headers }: IncomingMessage): S3Request {
  const [path = '', search] = url.split('?');
  const [, bucket = '', ...names] = path.split('/').map(decodeURIComponent);
  const query = new URLSearchParams(search);
  const [, accessKeyId, region] = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(headers.authorization ?? '') ?? [];
  return {
    operation: operationOf(method, query),
    bucket,
    key: query.get('prefix') ?? names.join('/'),
    range: headers.range,
    ifMatch: headers['if-match'],
    signed: headers.authorization !== undefined,
    accessKeyId,
    region,
    query,
    headers,
  };
}

/** A request as a line of the log: `GET shop/a.parquet bytes=0-99` or `LIST shop/sales/`. */
export function describeRequest({ operation, bucket, key, range }: S3Request): string {
  return `${operation} ${bucket}/${key}${range ? ` ${range}` : ''}`;
}
