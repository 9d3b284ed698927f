import type { IncomingMessage } from 'node:http';

/** A request as the server understood it. */
export interface S3Request {
  /** `LIST`, or else the HTTP method. */
  readonly operation: string;
  readonly bucket: string;
  /** For a listing, the prefix. */
  readonly key: string;
  readonly range: string | undefined;
  readonly ifMatch: string | undefined;
  readonly signed: boolean;
  readonly query: URLSearchParams;
}

/** A way to answer badly. All but `status` and `stall` apply only to the GET of an object. */
export type Fault =
  /** Answers with an error. */
  | { readonly type: 'status'; readonly status: number; readonly code?: string }
  /** Goes silent until the client leaves: before the headers, or after so many bytes of an object. */
  | { readonly type: 'stall'; readonly afterBytes?: number }
  /** Drops the connection after so many bytes. */
  | { readonly type: 'cut'; readonly afterBytes: number }
  /** Sends the whole object with status 200. */
  | { readonly type: 'ignore-range' }
  /** Serves the current version, whichever was asked for. */
  | { readonly type: 'ignore-if-match' }
  /** Replaces headers of a reply that is otherwise sound; `undefined` removes one. */
  | { readonly type: 'headers'; readonly headers: Readonly<Record<string, string | undefined>> };

/** Reads a path-style request. Not through `URL`, which would resolve a `..` in the key. */
export function parseRequest({ method = 'GET', url = '/', headers }: IncomingMessage): S3Request {
  const [path = '', search] = url.split('?');
  const [, bucket = '', ...names] = path.split('/').map(decodeURIComponent);
  const query = new URLSearchParams(search);
  const isListing = method === 'GET' && query.get('list-type') === '2';
  return {
    operation: isListing ? 'LIST' : method,
    bucket,
    key: isListing ? (query.get('prefix') ?? '') : names.join('/'),
    range: headers.range,
    ifMatch: headers['if-match'],
    signed: headers.authorization !== undefined,
    query,
  };
}

/** A request as a line of the log: `GET shop/a.parquet bytes=0-99` or `LIST shop/sales/`. */
export function describeRequest({ operation, bucket, key, range }: S3Request): string {
  return `${operation} ${bucket}/${key}${range ? ` ${range}` : ''}`;
}
