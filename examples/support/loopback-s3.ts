import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import { type Bucket, objectInMemory, objectOnDisk } from './loopback-s3/bucket.js';
import { getObject } from './loopback-s3/get-object.js';
import { listObjects } from './loopback-s3/list-objects.js';
import { describeRequest, type Fault, parseRequest, type S3Request } from './loopback-s3/requests.js';
import { sendError } from './loopback-s3/xml.js';

export type { Fault, S3Request };

/** How a {@link LoopbackS3} behaves. */
export interface LoopbackOptions {
  /** Added before every reply. */
  readonly latencyMs?: number;
  /** The most keys in one page of a listing; 1,000 by default, as on AWS. */
  readonly pageSize?: number;
}

/**
 * A small S3 server on 127.0.0.1, for examples, tests and benchmarks: GET, PUT and ListObjectsV2, with any credentials.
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

  readonly #options: LoopbackOptions;
  readonly #buckets = new Map<string, Bucket>();
  readonly #changes = new EventEmitter();
  // Clients close their idle sockets. If the server did, it could race with a new request and add a retry to the log.
  readonly #server = createServer({ keepAliveTimeout: 0 });

  private constructor(options: LoopbackOptions) {
    this.#options = options;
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
    const { latencyMs, pageSize = 1000 } = this.#options;
    const request = parseRequest(message);
    this.requests.push(request);
    this.#track('inFlight', response);
    this.peakInFlight = Math.max(this.peakInFlight, this.inFlight);
    const fault = this.fault?.(request);
    if (latencyMs) await delay(latencyMs);
    if (fault?.type === 'status') return sendError(response, fault.status, fault.code);
    if (fault?.type === 'stall' && fault.afterBytes === undefined) return;

    if (request.operation === 'PUT') return this.#store(request, await buffer(message), response);
    const bucket = this.#buckets.get(request.bucket);
    if (!bucket) return sendError(response, 404, 'NoSuchBucket');
    if (request.operation === 'LIST') return listObjects(bucket, request, response, pageSize);
    if (request.operation === 'GET') return getObject(bucket.get(request.key), request, response, fault);
    sendError(response, 501);
  }

  /** A PUT without a key only makes the bucket. */
  #store({ bucket, key }: S3Request, body: Uint8Array, response: ServerResponse): void {
    const objects = this.#bucket(bucket);
    if (key !== '') {
      const object = objectInMemory(body);
      objects.set(key, object);
      response.setHeader('etag', object.etag);
    }
    response.end();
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
