import type { Bucket } from './bucket.js';
import type { Reply } from './reply.js';
import type { S3Request } from './requests.js';
import { element, xmlReply } from './xml.js';

/** Answers ListObjectsV2. The continuation token is the last name of the page before. */
export function listObjects(bucket: Bucket, request: S3Request, pageSize: number): Reply {
  const { key: prefix, query } = request;
  const delimiter = query.get('delimiter');
  const isEncoded = query.get('encoding-type') === 'url';
  const resumed = query.get('continuation-token');
  const after = resumed ? Buffer.from(resumed, 'base64url') : Buffer.from(query.get('start-after') ?? '');
  // As AWS does it: a space becomes a plus.
  const encode = (name: string) => (isEncoded ? encodeURIComponent(name).replaceAll('%20', '+') : name);

  const entries = new Map<string, string>();
  for (const [key, { size, etag, modified }] of bucket) {
    if (!key.startsWith(prefix)) continue;
    const cut = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
    if (cut === -1) {
      entries.set(
        key,
        element('Contents', [
          element('Key', encode(key)),
          element('Size', size),
          element('ETag', etag),
          element('LastModified', modified.toISOString()),
        ]),
      );
    } else {
      const folder = key.slice(0, cut) + delimiter;
      entries.set(folder, element('CommonPrefixes', [element('Prefix', encode(folder))]));
    }
  }

  const remaining = [...entries]
    .map(([name, xml]) => ({ name: Buffer.from(name), xml }))
    .filter(({ name }) => name.compare(after) > 0)
    .sort((left, right) => left.name.compare(right.name));
  const page = remaining.slice(0, Math.min(pageSize, Number(query.get('max-keys') ?? pageSize)));
  const token = page.length < remaining.length ? page.at(-1)?.name.toString('base64url') : undefined;
  const fields = [element('KeyCount', page.length), element('IsTruncated', token !== undefined)];
  if (token) fields.push(element('NextContinuationToken', token));
  if (isEncoded) fields.push(element('EncodingType', 'url'));
  return xmlReply('ListBucketResult', [...fields, ...page.map(({ xml }) => xml)]);
}
