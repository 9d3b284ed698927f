import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  CreateBucketCommand,
  DeleteBucketCommand,
  DeleteObjectCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import type { StoreOptions } from '../../src/io/store/open/locations.js';

/**
 * A place to put files and read them back. It starts at the first `put`, so `location` and `options` are valid after
 * that, and `close` removes all that it holds.
 */
export interface StoreBackend {
  readonly name: string;
  /** Whether files have names, and so can be listed and written. */
  readonly hasFolders: boolean;
  readonly options: StoreOptions;
  put(key: string, bytes: Uint8Array): Promise<void>;
  /** The location of a key, or where there are folders, of a folder or a glob. */
  location(key: string): string | Uint8Array;
  /** How many multipart uploads of a key are neither completed nor aborted. */
  openUploads(key: string): Promise<number>;
  close(): Promise<void>;
}

/** What differs between backends, once they are running. */
type Running = Pick<StoreBackend, 'options' | 'put' | 'location' | 'close'> &
  Partial<Pick<StoreBackend, 'openUploads'>>;

function backend(name: string, hasFolders: boolean, start: () => Promise<Running>): StoreBackend {
  let starting: Promise<Running> | undefined;
  let running: Running | undefined;
  function started(): Running {
    if (!running) throw new Error(`Put a file in the ${name} backend first.`);
    return running;
  }
  return {
    name,
    hasFolders,
    get options() {
      return started().options;
    },
    async put(key, bytes) {
      starting ??= start();
      running = await starting;
      await running.put(key, bytes);
    },
    location: (key) => started().location(key),
    openUploads: async (key) => started().openUploads?.(key) ?? 0,
    async close() {
      await running?.close();
      starting = running = undefined;
    },
  };
}

async function startFiles(): Promise<Running> {
  const root = await mkdtemp(join(tmpdir(), 'spillway-'));
  return {
    options: {},
    async put(key, bytes) {
      const path = join(root, key);
      await mkdir(dirname(path), { recursive: true });
      // As a new file, which is a new version even within one tick of the file system's clock.
      await writeFile(`${path}.new`, bytes);
      await rename(`${path}.new`, path);
    },
    location: (key) => join(root, key),
    close: () => rm(root, { recursive: true }),
  };
}

async function startBytes(): Promise<Running> {
  const files = new Map<string, Uint8Array>();
  return {
    options: {},
    put: async (key, bytes) => void files.set(key, bytes),
    location: (key) => files.get(key)!,
    close: async () => files.clear(),
  };
}

async function startLoopback(): Promise<Running> {
  const server = await LoopbackS3.start({ pageSize: 3 }); // So that most listings take several pages.
  return {
    options: { s3: server.clientConfig },
    put: async (key, bytes) => server.put('test', key, bytes),
    location: (key) => `s3://test/${key}`,
    openUploads: async (key) => [...server.uploads.values()].filter((upload) => upload.key === key).length,
    close: () => server.close(),
  };
}

async function startHttp(): Promise<Running> {
  const server = await LoopbackS3.start();
  return {
    options: {},
    put: async (key, bytes) => server.put('test', key, bytes),
    location: (key) => `${server.endpoint}/test/${key}?X-Amz-Signature=0`,
    close: () => server.close(),
  };
}

async function startMinio(endpoint: string): Promise<Running> {
  const { SPILLWAY_TEST_S3_ACCESS_KEY: accessKeyId = '', SPILLWAY_TEST_S3_SECRET_KEY: secretAccessKey = '' } =
    process.env;
  const credentials = { accessKeyId, secretAccessKey };
  const config: S3ClientConfig = { endpoint, region: 'us-east-1', forcePathStyle: true, credentials };
  const client = new S3Client(config);
  const Bucket = `spillway-${randomUUID()}`;
  await client.send(new CreateBucketCommand({ Bucket }));
  return {
    options: { s3: config },
    async put(Key, Body) {
      await client.send(new PutObjectCommand({ Bucket, Key, Body }));
    },
    location: (key) => `s3://${Bucket}/${key}`,
    openUploads: async (Prefix) =>
      (await client.send(new ListMultipartUploadsCommand({ Bucket, Prefix }))).Uploads?.length ?? 0,
    async close() {
      for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket })) {
        for (const { Key } of Contents) await client.send(new DeleteObjectCommand({ Bucket, Key }));
      }
      await client.send(new DeleteBucketCommand({ Bucket }));
      client.destroy();
    },
  };
}

const minioEndpoint = process.env.SPILLWAY_TEST_S3_ENDPOINT;

/** Every store, for `describe.each`. MinIO is among them when `SPILLWAY_TEST_S3_ENDPOINT` is set. */
export const backends: readonly StoreBackend[] = [
  backend('files', true, startFiles),
  backend('bytes', false, startBytes),
  backend('HTTP', false, startHttp),
  backend('loopback S3', true, startLoopback),
  ...(minioEndpoint ? [backend('MinIO', true, () => startMinio(minioEndpoint))] : []),
];
