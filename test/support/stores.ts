import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  CreateBucketCommand,
  DeleteBucketCommand,
  DeleteObjectCommand,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import { LoopbackS3 } from '../../examples/support/loopback-s3.js';
import type { StoreOptions } from '../../src/io/store/locations.js';

/**
 * A place to put files and read them back. It starts at the first `put`, so `location` and `options` are valid after
 * that, and `close` removes all that it holds.
 */
export interface StoreBackend {
  readonly name: string;
  /** Whether files have names, and so can be listed and replaced. */
  readonly hasFolders: boolean;
  readonly options: StoreOptions;
  put(key: string, bytes: Uint8Array): Promise<void>;
  /** The location of a key, or where there are folders, of a folder or a glob. */
  location(key: string): string | Uint8Array;
  close(): Promise<void>;
}

/** What differs between backends, once they are running. */
type Running = Pick<StoreBackend, 'options' | 'put' | 'location' | 'close'>;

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
  const keys = new Set<string>();
  await client.send(new CreateBucketCommand({ Bucket }));
  return {
    options: { s3: config },
    async put(Key, Body) {
      keys.add(Key);
      await client.send(new PutObjectCommand({ Bucket, Key, Body }));
    },
    location: (key) => `s3://${Bucket}/${key}`,
    async close() {
      for (const Key of keys) await client.send(new DeleteObjectCommand({ Bucket, Key }));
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
  backend('loopback S3', true, startLoopback),
  ...(minioEndpoint ? [backend('MinIO', true, () => startMinio(minioEndpoint))] : []),
];
