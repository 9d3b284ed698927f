import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { type Bucket, objectInMemory, objectOnDisk } from './loopback-s3/bucket.js';
import { deleteObjects } from './loopback-s3/delete-objects.js';
import { getObject } from './loopback-s3/get-object.js';
import { listObjects } from './loopback-s3/list-objects.js';
import { type Reply, sendReply } from './loopback-s3/reply.js';
import { describeRequest, type Fault, parseRequest, type S3Request } from './loopback-s3/requests.js';
import { answerUpload, isIntact, metadataOf, type Upload } from './loopback-s3/uploads.js';
import { errorReply } from './loopback-s3/xml.js';

export type { Fault, S3Request };

/** How a {@link LoopbackS3} behaves. */
export interface LoopbackOptions {
  /** Added before every reply. */
  readonly latencyMs?: number;
  /** The most bytes that one connection sends in a second. */
  readonly bytesPerSecond?: number;
  /** Closes a connection, busy or not, on which nothing has moved for this long. */
  readonly idleLimitMs?: number;
  /** The most keys in one page of a listing; 1,000 by default, as on AWS. */
  readonly pageSize?: number;
}

/**
 * A small S3 server on 127.0.0.1, for examples, tests and benchmarks: GET, PUT, ListObjectsV2, multipart uploads and
 * deletes, with any credentials or none. So `<endpoint>/<bucket>/<key>` also serves as an `http://` location.
 *
 * @example
 * const s3 = await LoopbackS3.start();
 * s3.putFile('shop', 'sales/2026.parquet', path);
 * await scanParquet('s3://shop/sales/', { s3: s3.clientConfig }).count();
 * s3.log; // ['LIST shop/sales/', 'GET shop/sales/2026.parquet bytes=0-4095']
 * await s3.close();
 */
export class LoopbackS3 {
  /** Every request since the start or the last `reset`, in order of arrival. */
  readonly requests: S3Request[] = [];
  /** Asked about each request; it gives `undefined` for a sound reply. */
  fault: ((request: S3Request) => Fault | undefined) | undefined;
  /** Requests whose reply is neither complete nor abandoned. */
  inFlight = 0;
  peakInFlight = 0;
  /** Sockets, idle ones included. */
  openConnections = 0;
  /** The multipart uploads that are neither completed nor aborted, by id. */
  readonly uploads = new Map<string, Upload>();

  readonly #options: LoopbackOptions;
  readonly #buckets = new Map<string, Bucket>();
  readonly #changes = new EventEmitter();
  // Clients close their idle sockets. If the server did, it could race with a new request and add a retry to the log.
  readonly #server = createServer({ keepAliveTimeout: 0 });

  private constructor(options: LoopbackOptions) {
    this.#options = options;
    this.#server.timeout = options.idleLimitMs ?? 0;
    this.#server.on('connection', (socket) => this.#track('openConnections', socket));
    this.#server.on('request', (message, response) => {
      // Replies fail when their client leaves, which is no failure of the server.
      this.#answer(message, response).catch(() => response.destroy());
    });
  }

  /** Starts a server on a free port. */
  static async start(options: LoopbackOptions = {}): Promise<LoopbackS3> {
    const s3 = new LoopbackS3(options);
    await once(s3.#server.listen(0, '127.0.0.1'), 'listening');
    return s3;
  }

  /** The server's URL. */
  get endpoint(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Plain data that points a client here, with credentials of its own. */
  get clientConfig() {
    return {
      endpoint: this.endpoint,
      region: 'us-east-1',
      forcePathStyle: true,
      credentials: { accessKeyId: 'loopback', secretAccessKey: 'loopback' },
      requestChecksumCalculation: 'WHEN_REQUIRED', // Or streamed uploads would come in a framing that is not read here.
    } satisfies S3ClientConfig;
  }

  /** The requests as lines, such as `GET shop/a.parquet bytes=0-99` and `LIST shop/sales/`. */
  get log(): string[] {
    return this.requests.map(describeRequest);
  }

  /** Stores a new version of an object, and makes its bucket if need be. */
  put(bucket: string, key: string, bytes: Uint8Array): void {
    this.#bucket(bucket).set(key, objectInMemory(bytes));
  }

  /** Like `put`, for an object that is served from a file and takes no memory. */
  putFile(bucket: string, key: string, path: string): void {
    this.#bucket(bucket).set(key, objectOnDisk(path));
  }

  /** Makes a bucket, unless it exists. */
  createBucket(bucket: string): void {
    this.#bucket(bucket);
  }

  /** The keys of a bucket, sorted. */
  keys(bucket: string): string[] {
    return [...(this.#buckets.get(bucket)?.keys() ?? [])].sort();
  }

  /** An object's bytes, if it exists. */
  async get(bucket: string, key: string): Promise<Buffer | undefined> {
    const object = this.#buckets.get(bucket)?.get(key);
    return object && bytesOf(object.open(0, object.size));
  }

  /** Removes an object. */
  delete(bucket: string, key: string): void {
    this.#buckets.get(bucket)?.delete(key);
  }

  /** Forgets the requests, the peak and the fault. The objects stay. */
  reset(): void {
    this.requests.length = 0;
    this.peakInFlight = this.inFlight;
    this.fault = undefined;
  }

  /** Resolves once a condition on the counts or the requests holds, as in `until(() => s3.inFlight === 0)`. */
  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await once(this.#changes, 'change');
  }

  /** Stops the server and drops its connections. */
  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }

  async #answer(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const { latencyMs, bytesPerSecond } = this.#options;
    const request = parseRequest(message);
    this.requests.push(request);
    this.#track('inFlight', response);
    this.peakInFlight = Math.max(this.peakInFlight, this.inFlight);
    const fault = this.fault?.(request);
    if (latencyMs) await delay(latencyMs);
    if (fault?.type === 'reset') return void message.socket.resetAndDestroy();
    if (fault?.type === 'status') {
      const reply = errorReply(fault.status, fault.code, fault.message);
      return sendReply(response, { ...reply, headers: { ...reply.headers, ...fault.headers } }, fault, bytesPerSecond);
    }
    const body = await bytesOf(message);
    if (fault?.type === 'stall' && fault.afterBytes === undefined) return;
    if (fault?.type === 'wait') await fault.until;
    return sendReply(response, this.#perform(request, body, fault), fault, bytesPerSecond);
  }

  #perform(request: S3Request, body: Buffer, fault: Fault | undefined): Reply {
    const { operation, key, query } = request;
    if (!isIntact(request, body)) return errorReply(400, 'XAmzContentSHA256Mismatch');
    if (operation === 'PUT' && key === '') {
      this.createBucket(request.bucket);
      return { status: 200 };
    }
    const bucket = this.#buckets.get(request.bucket);
    if (!bucket) return errorReply(404, 'NoSuchBucket');
    if (query.has('uploads') || query.has('uploadId')) return answerUpload(this.uploads, bucket, request, body);
    switch (operation) {
      case 'GET':
        return getObject(bucket.get(key), request, fault);
      case 'LIST':
        return listObjects(bucket, request, this.#options.pageSize ?? 1000);
      case 'PUT':
        if (request.headers['if-none-match'] === '*' && bucket.has(key)) return errorReply(412, 'PreconditionFailed');
        bucket.set(key, objectInMemory(body, metadataOf(request)));
        return { status: 200, headers: { etag: bucket.get(key)!.etag } };
      case 'DELETE':
        if (key === '') return deleteObjects(bucket, body, fault);
        bucket.delete(key);
        return { status: 204 };
      default:
        return errorReply(501);
    }
  }

  #bucket(name: string): Bucket {
    const bucket = this.#buckets.get(name) ?? new Map();
    this.#buckets.set(name, bucket);
    return bucket;
  }

  #track(count: 'inFlight' | 'openConnections', resource: EventEmitter): void {
    const add = (change: number) => {
      this[count] += change;
      this.#changes.emit('change');
    };
    add(1);
    resource.once('close', () => add(-1));
  }
}

async function bytesOf(stream: Readable): Promise<Buffer> {
  return Buffer.concat(await stream.toArray());
}
