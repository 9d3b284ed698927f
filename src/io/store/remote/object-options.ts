import { invalidPlan, isPlainObject } from '../../../errors/messages.js';
import { FLAG, type OptionRule, type OptionRules, textMatching, unknownOption } from '../../../errors/options.js';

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

/** Every value becomes a header. A line break would end it, and servers disagree on how to sign other characters. */
const TEXT = textMatching('text in printable ASCII', /^[ -~]*$/);
const [, isText] = TEXT;
const isHeader = ([name, text]: [string, unknown]): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name) && isText(text);
const DATE: OptionRule = ['a Date', (value) => value instanceof Date && !Number.isNaN(value.getTime())];

const RULES: Readonly<Record<string, OptionRule>> = {
  ...Object.fromEntries(TEXTS.map((name) => [name, TEXT])),
  BucketKeyEnabled: FLAG,
  Expires: DATE,
  ObjectLockRetainUntilDate: DATE,
  SSECustomerKey: ['bytes or base64', (value) => value instanceof Uint8Array || isText(value)],
  Metadata: [
    'an object whose names can name a header, and whose values are text in printable ASCII',
    (value) => isPlainObject(value) && Object.entries(value).every(isHeader),
  ],
} satisfies OptionRules<Omit<ObjectOptions, (typeof TEXTS)[number]>>;

/** Gives a copy without the options that are undefined. No message shows a value, which may be a key. */
export function checkObjectOptions(group: string, options: unknown = {}): ObjectOptions {
  const place = `${group}.objectOptions`;
  if (!isPlainObject(options)) throw invalidPlan(`${place} must be an object, such as { RequestPayer: 'requester' }.`);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(RULES, name)) throw unknownOption(place, name, Object.keys(RULES));
    const [wanted, accepts] = RULES[name]!;
    if (!accepts(value)) throw invalidPlan(`${place}.${name} must be ${wanted}.`);
  }
  return Object.fromEntries(given);
}
