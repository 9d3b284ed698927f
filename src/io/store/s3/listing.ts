import { unescape as percentDecode } from 'node:querystring';
import type { S3Address } from '../address.js';
import { badReply } from '../remote/failure.js';
import type { Version } from '../remote/replies.js';
import type { S3Connection } from './connection.js';

/** One version of an object, as a listing showed it. */
export interface ListedObject extends Version {
  readonly key: string;
  readonly modified?: Date | undefined;
}

/** One page of keys. It may be short or empty without being the last. */
export interface ListingPage {
  readonly objects: ListedObject[];
  /** In a shallow listing, the prefixes that were not entered, each ending in a slash. */
  readonly prefixes: string[];
  /** Continues the listing, unless this is its last page. */
  readonly token: string | undefined;
}

/** Where a listing starts, if not at its first key. */
export interface ListingStart {
  readonly token?: string | undefined;
  readonly after?: string;
}

/** A shallow listing stops at the next slash. */
export type Depth = 'shallow' | 'deep';

/** Directory buckets and their access points list only whole folders, in no order, and cannot start after a key. */
export function isDirectoryBucket(bucket: string): boolean {
  return /--xa?-s3$/.test(bucket);
}

/** The slash keeps `data` from matching `data2/`. */
export function asFolder(key: string): string {
  return key === '' || key.endsWith('/') ? key : `${key}/`;
}

/** Fetches one page of the keys that start with the address's key. */
export function listPage(
  connection: S3Connection,
  address: S3Address,
  depth: Depth,
  start: ListingStart = {},
): Promise<ListingPage> {
  const input = {
    Bucket: address.bucket,
    Prefix: address.key,
    Delimiter: depth === 'shallow' ? '/' : undefined,
    EncodingType: 'url' as const, // XML cannot carry every character of a key.
    ContinuationToken: start.token,
    StartAfter: start.after,
  };
  return connection.request('list', address, async (send) => {
    const page = await send((sdk) => new sdk.ListObjectsV2Command(input));
    // Taking any other document for an empty last page would give a short result.
    if (page.IsTruncated === undefined) throw badReply('sent something other than a listing');
    const token = page.IsTruncated ? page.NextContinuationToken : undefined;
    if (page.IsTruncated && (!token || token === start.token)) {
      throw badReply('cut the listing short without a way to continue it');
    }
    // The SDK leaves the decoding to us, and a server that does not echo the encoding has not applied it.
    const decode = (text = '') => (page.EncodingType === 'url' ? percentDecode(text.replaceAll('+', ' ')) : text);
    return {
      objects: (page.Contents ?? []).map(({ Key, Size = 0, ETag, LastModified }) => ({
        key: decode(Key),
        size: Size,
        etag: ETag,
        modified: LastModified,
      })),
      prefixes: (page.CommonPrefixes ?? []).map(({ Prefix }) => decode(Prefix)),
      token,
    };
  });
}

/** All the pages, or those from `start` on. */
export async function* listPages(
  connection: S3Connection,
  address: S3Address,
  depth: Depth,
  start?: ListingStart,
): AsyncIterable<ListingPage> {
  let page = await listPage(connection, address, depth, start);
  yield page;
  while (page.token) {
    page = await listPage(connection, address, depth, { token: page.token });
    yield page;
  }
}
