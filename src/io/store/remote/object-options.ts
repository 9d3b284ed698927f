import { describeValue, invalidPlan, isPlainObject, suggest } from '../../../errors/messages.js';

/**
 * What S3 needs to be told about objects, under the names that the SDK's `PutObjectCommand` gives it. Each request gets
 * those that apply to it, so the same options serve for `read` and for `write`.
 *
 * @example
 * const objectOptions = { ServerSideEncryption: 'aws:kms', SSEKMSKeyId: 'alias/reports' };
 * await sales.writeParquet('s3://shop/sales.parquet', { write: { objectOptions } });
 */
export type ObjectOptions = { readonly [Name in (typeof TEXTS)[number]]?: string | undefined } & {
  readonly BucketKeyEnabled?: boolean | undefined;
  readonly Expires?: Date | undefined;
  readonly ObjectLockRetainUntilDate?: Date | undefined;
  readonly Metadata?: Readonly<Record<string, string>> | undefined;
  /** The 32 bytes of the key, or their base64. */
  readonly SSECustomerKey?: string | Uint8Array | undefined;
};

const TEXTS = [
  'ServerSideEncryption',
  'SSEKMSKeyId',
  'SSEKMSEncryptionContext',
  'SSECustomerAlgorithm',
  'SSECustomerKeyMD5',
  'RequestPayer',
  'ExpectedBucketOwner',
  'ContentType',
  'StorageClass',
  'ACL',
  'Tagging',
  'CacheControl',
  'ChecksumAlgorithm',
  'ContentDisposition',
  'ContentEncoding',
  'ContentLanguage',
  'GrantFullControl',
  'GrantRead',
  'GrantReadACP',
  'GrantWriteACP',
  'ObjectLockLegalHoldStatus',
  'ObjectLockMode',
  'WebsiteRedirectLocation',
] as const;

interface Rule {
  readonly wanted: string;
  accepts(value: unknown): boolean;
}

/** Every value becomes a header. A line break would end it, and servers disagree on how to sign other characters. */
const isText = (value: unknown): boolean => typeof value === 'string' && /^[ -~]*$/.test(value);
const isHeaderName = (name: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name);

const TEXT: Rule = { wanted: 'text in printable ASCII', accepts: isText };
const DATE: Rule = { wanted: 'a Date', accepts: (value) => value instanceof Date && !Number.isNaN(value.getTime()) };

const RULES: ReadonlyMap<string, Rule> = new Map<keyof ObjectOptions, Rule>([
  ...TEXTS.map((name) => [name, TEXT] as const),
  ['BucketKeyEnabled', { wanted: 'true or false', accepts: (value) => typeof value === 'boolean' }],
  ['Expires', DATE],
  ['ObjectLockRetainUntilDate', DATE],
  ['SSECustomerKey', { wanted: 'bytes or base64', accepts: (value) => value instanceof Uint8Array || isText(value) }],
  [
    'Metadata',
    {
      wanted: 'an object whose names can name a header, and whose values are text in printable ASCII',
      accepts: (value) =>
        isPlainObject(value) && Object.entries(value).every(([name, text]) => isHeaderName(name) && isText(text)),
    },
  ],
]);

/** Gives a copy without the options that are undefined. No message shows a value, which may be a key. */
export function checkObjectOptions(group: string, options: unknown = {}): ObjectOptions {
  const place = `${group}.objectOptions`;
  if (!isPlainObject(options)) throw invalidPlan(`${place} must be an object, such as { RequestPayer: 'requester' }.`);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    const rule = RULES.get(name);
    if (!rule) throw invalidPlan(`${place} has no option ${describeValue(name)}. ${suggest(name, [...RULES.keys()])}`);
    if (!rule.accepts(value)) throw invalidPlan(`${place}.${name} must be ${rule.wanted}.`);
  }
  return Object.fromEntries(given);
}
