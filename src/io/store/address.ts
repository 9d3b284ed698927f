import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { quote, SpillwayError } from '../../errors/spillway-error.js';

/** A bucket, and in it a key, prefix or glob. */
export interface S3Address {
  readonly bucket: string;
  readonly key: string;
}

/** Where a path or a URL points. */
export type StoreAddress =
  | { readonly store: 'file'; readonly path: string }
  | { readonly store: 'http'; readonly url: URL }
  | ({ readonly store: 's3' } & S3Address);

/** Two letters or more, so that `C://data` stays a path. */
const SCHEME = /^([a-z][a-z0-9+.-]+):\/\//i;

/** Picks the store. In `s3://` text the key stands as it is, as in the AWS CLI: `%`, `?` and `#` are part of it. */
export function parseAddress(address: string | URL): StoreAddress {
  const text = textOf(address);
  if (text === '') throw new SpillwayError('INVALID_PLAN', 'The path is empty.');
  const scheme = schemeOf(text);
  if (scheme === undefined) return { store: 'file', path: text };
  if (scheme === 'file') return { store: 'file', path: pathOf(text) };
  if (scheme === 'http' || scheme === 'https') {
    if (URL.canParse(text)) return { store: 'http', url: new URL(text) };
    // There is no telling which part of it is secret.
    throw new SpillwayError('INVALID_PLAN', `An ${scheme}:// location is not a valid URL. Check its host and escapes.`);
  }

  const shown = quote(describeAddress(address));
  if (scheme !== 's3') {
    throw new SpillwayError(
      'UNSUPPORTED',
      `${shown}: ${scheme}:// is not supported. Use a path, or an s3:// or https:// URL.`,
    );
  }
  const [bucket = '', ...names] = text.replace(SCHEME, '').split('/');
  if (!/^[\w.-]+$/.test(bucket)) {
    const advice = 'Write s3://bucket/key, and give any endpoint and credentials in the "s3" option.';
    throw new SpillwayError('INVALID_PLAN', `${shown} does not start with a bucket's name. ${advice}`);
  }
  return { store: 's3', bucket, key: names.join('/') };
}

/** An address as it may be shown: without the password or the signed query that a URL can carry. */
export function describeAddress(address: string | URL): string {
  const text = textOf(address);
  const scheme = schemeOf(text);
  if (scheme === undefined || scheme === 'file') return text;
  if (/^https?$/.test(scheme) && URL.canParse(text)) {
    const { origin, pathname } = new URL(text);
    return origin + pathname;
  }
  // A secret key can hold slashes, so after `name:` everything up to the `@` goes.
  const withoutUser = text.replace(/^([^/]*\/\/)(?:[^/?#]*@|[^/:?#]*:(?!\d+[/?#])[^@]*@)/, '$1');
  return scheme === 's3' ? withoutUser : withoutUser.replace(/[?#].*/s, '');
}

/** A path or an `s3://` URL in one spelling: a `file:` URL becomes its path. */
export function locationOf(address: string | URL): string {
  const parsed = parseAddress(address);
  return parsed.store === 'file' ? parsed.path : parsed.store === 's3' ? s3Url(parsed) : describeAddress(address);
}

/** The URL of an object or a prefix. */
export function s3Url({ bucket, key }: S3Address): string {
  return `s3://${bucket}/${key}`;
}

/** The inverse of `s3Url`. It checks nothing. */
export function fromS3Url(url: string): S3Address {
  const start = 's3://'.length;
  const slash = url.indexOf('/', start);
  return { bucket: url.slice(start, slash), key: url.slice(slash + 1) };
}

function textOf(address: string | URL): string {
  if (typeof address === 'string') return address;
  return address.protocol === 's3:' ? percentDecode(address.href) : address.href;
}

function schemeOf(text: string): string | undefined {
  return SCHEME.exec(text)?.[1]?.toLowerCase();
}

function pathOf(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (cause) {
    throw new SpillwayError('INVALID_PLAN', `${quote(url)} is not a valid file URL. Write file:///path.`, { cause });
  }
}
