import { unescape as percentDecode } from 'node:querystring';
import { type S3Address, s3Url } from '../address.js';
import type { S3Connection } from './connection.js';
import { badReplyError } from './s3-errors.js';
import type { ObjectVersion } from './s3-object.js';

/** One page of keys. It may be short or empty without being the last. */
export interface ListingPage {
  readonly objects: ObjectVersion[];
  /** In a shallow listing, the prefixes that were not entered, each ending in a slash. */
  readonly prefixes: string[];
}

/** Lists the keys that start with the address's key; a shallow listing stops at the next slash. */
export async function* listPages(
  connection: S3Connection,
  address: S3Address,
  depth: 'shallow' | 'deep',
): AsyncIterable<ListingPage> {
  const { bucket, key } = address;
  const url = s3Url(address);
  let token: string | undefined;
  do {
    const page = await connection.list(url, {
      Bucket: bucket,
      Prefix: key,
      Delimiter: depth === 'shallow' ? '/' : undefined,
      EncodingType: 'url', // XML cannot carry every character of a key.
      ContinuationToken: token,
    });
    // The SDK leaves the decoding to us, and a server that does not echo the encoding has not applied it.
    const decode = (text = '') => (page.EncodingType === 'url' ? percentDecode(text.replaceAll('+', ' ')) : text);
    yield {
      objects: (page.Contents ?? []).map(({ Key, Size = 0, ETag }) => ({
        bucket,
        key: decode(Key),
        size: Size,
        etag: ETag,
      })),
      prefixes: (page.CommonPrefixes ?? []).map(({ Prefix }) => decode(Prefix)),
    };
    token = page.IsTruncated ? page.NextContinuationToken : undefined;
    if (page.IsTruncated && !token) throw badReplyError(url, 'cut the listing short without a way to continue it');
  } while (token);
}
