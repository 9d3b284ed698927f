import type { ObjectOptions } from '../remote/object-options.js';

const ON_EVERY_REQUEST = ['RequestPayer', 'ExpectedBucketOwner'] as const;
/** S3 keeps no copy of a customer's key, so each request that touches the object's bytes or checksums must bring it. */
const WITH_KEY = [...ON_EVERY_REQUEST, 'SSECustomerAlgorithm', 'SSECustomerKey', 'SSECustomerKeyMD5'] as const;

const TAKEN: Readonly<Record<string, readonly (keyof ObjectOptions)[] | 'all'>> = {
  PutObjectCommand: 'all',
  CreateMultipartUploadCommand: 'all',
  UploadPartCommand: [...WITH_KEY, 'ChecksumAlgorithm'],
  CompleteMultipartUploadCommand: WITH_KEY,
  ListPartsCommand: WITH_KEY,
  GetObjectCommand: WITH_KEY,
};

/** A command's input with those of the caller's options that it takes. */
export function withObjectOptions(commandName: string, input: object, options: ObjectOptions): object {
  const names = TAKEN[commandName] ?? ON_EVERY_REQUEST;
  if (names !== 'all') return { ...Object.fromEntries(names.map((name) => [name, options[name]])), ...input };
  return { ...options, ...input, Metadata: { ...options.Metadata, ...(input as ObjectOptions).Metadata } };
}
