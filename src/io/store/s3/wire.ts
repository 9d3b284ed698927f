// Adapts single commands, and never the client, which may be the caller's.
import { getFips } from 'node:crypto';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type {
  $Command,
  S3Client,
  S3ClientResolvedConfig,
  ServiceInputTypes,
  ServiceOutputTypes,
} from '@aws-sdk/client-s3';
import { unlessAborted } from '../../../streams/abortable.js';
import type { Attempt } from '../remote/attempt.js';
import type { ObjectOptions } from '../remote/object-options.js';
import { errorCodeIn } from '../remote/replies.js';
import { addMd5, addSha256, type ChecksummedRequest, replaceChecksumByMd5 } from './checksums.js';
import type { BucketTraits, Sdk } from './client.js';
import { withObjectOptions } from './command-options.js';
import { type Supplement, supplementFor } from './older-clients.js';
import { SocketPool } from './socket-pool.js';

export type Command<Input extends ServiceInputTypes, Output extends ServiceOutputTypes> = $Command<
  Input,
  Output,
  S3ClientResolvedConfig,
  ServiceInputTypes,
  ServiceOutputTypes
>;

/** How one command is sent. */
export interface SendOptions extends Readonly<BucketTraits> {
  readonly objectOptions: ObjectOptions;
  /** Whether the server may act on the request even if we hang up. */
  readonly changes: boolean;
  /** Gets the request's headers once it is signed and about to leave. */
  onSigned(headers: Readonly<Record<string, string>>): void;
}

interface WireRequest extends ChecksummedRequest {
  readonly protocol: string;
}

interface WireResponse {
  statusCode: number;
  body: Readable | ReadableStream | Blob;
}

/** The SDK's steps that ours replace. */
const SWITCHED_OFF = [
  // Its retries would multiply ours, and run out of tokens when they are most needed.
  { name: 'retryMiddleware', step: 'finalizeRequest', priority: 'high' },
  // It changes the client while it follows a redirect, and remembers nothing.
  { name: 'regionRedirectMiddleware', step: 'initialize' },
  // It costs each part a round trip, on a socket of its own outside the pool.
  { name: 'addExpectContinueMiddleware', step: 'build' },
] as const;

/** An upload shows progress this often, which even a slow link does well within the timeout. */
const SLICE = 64 * 1024;

/** Of the errors that S3 sends under status 200, those that are its own fault. */
const STATUS_OF_CODE: Readonly<Record<string, number>> = { InternalError: 500, ServiceUnavailable: 503, SlowDown: 503 };

/** By client and region. The SDK caches endpoints by the config's identity. */
const configs = new WeakMap<S3Client, Map<string | undefined, S3ClientResolvedConfig>>();

/** Sends a command exactly once, through the client's own middleware, signer and sockets. */
export function sendOnce<Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
  sdk: Sdk,
  client: S3Client,
  command: Command<Input, Output>,
  attempt: Attempt,
  { region, wantsChecksum, objectOptions, changes, onSigned }: SendOptions,
): Promise<Output> {
  const stack = command.middlewareStack;
  for (const step of SWITCHED_OFF) stack.add(<Next>(next: Next) => next, { ...step, override: true } as never);
  stack.add(
    (next, { commandName = '' }) =>
      (args) =>
        next({ ...args, input: withObjectOptions(commandName, args.input, objectOptions) as Input }),
    { name: 'spillwayObjectOptions', step: 'initialize', priority: 'high' },
  );
  stack.add(
    (next, { commandName, isS3ExpressBucket }) =>
      (args) => {
        const request = args.request as WireRequest;
        addSha256(request);
        // Directory buckets take only the newer checksums, and FIPS mode has no MD5.
        const takesMd5 = !isS3ExpressBucket && !getFips();
        if (takesMd5 && commandName === 'DeleteObjectsCommand') replaceChecksumByMd5(request);
        else if (takesMd5 && wantsChecksum) addMd5(request);
        return next(args);
      },
    { name: 'spillwayChecksums', step: 'build', priority: 'low' }, // After the SDK's checksum, before signing.
  );
  stack.add(
    (next, { commandName }) =>
      async (args) => {
        const request = args.request as WireRequest;
        attempt.sent();
        onSigned(request.headers);
        const onLastBytes = () => changes && attempt.irrevocable();
        if (request.body instanceof Uint8Array && request.body.length > SLICE) {
          request.body = Readable.from(slices(request.body, attempt, onLastBytes), { objectMode: false });
        } else {
          // `fetch` refuses a view of shared memory.
          if (request.body instanceof Uint8Array) request.body = Buffer.from(request.body);
          onLastBytes();
        }

        const replying = next(args);
        SocketPool.of(client).measure(request.protocol, replying);
        const result = await replying;
        attempt.progress();
        const response = result.response as WireResponse;
        const body = asReadable(response.body);
        const isObject = commandName === 'GetObjectCommand' && response.statusCode < 300;
        response.body = isObject ? body : await readDocument(response, body, attempt);
        return result;
      },
    { name: 'spillwayWire', step: 'deserialize', priority: 'low' }, // The last step before the socket.
  );
  const resolve = command.resolveMiddleware.bind(command);
  const supplement = supplementFor(sdk, client);
  command.resolveMiddleware = (steps, _, options) =>
    resolve(supplement?.steps.concat(steps) ?? steps, configFor(client, region, supplement), options);
  // The SDK looks at the signal only once it has credentials.
  return unlessAborted(client.send(command, { abortSignal: attempt.signal }), attempt.signal);
}

/** A view of the client's config, from which a command takes its endpoint and the region that it signs for. */
function configFor(client: S3Client, region: string | undefined, supplement?: Supplement): S3ClientResolvedConfig {
  const views = configs.get(client) ?? new Map<string | undefined, S3ClientResolvedConfig>();
  const view: S3ClientResolvedConfig =
    views.get(region) ??
    Object.create(client.config, {
      ...Object.getOwnPropertyDescriptors(supplement?.config ?? {}),
      // Every read is of a range, and a server that sends the whole object's checksum with one would fail it.
      responseChecksumValidation: { value: async () => 'WHEN_REQUIRED' },
      ...(region && { region: { value: async () => region } }),
    });
  configs.set(client, views.set(region, view));
  return view;
}

/** The SDK's `FetchHttpHandler` gives a web stream, or a blob where the reply has no body. */
function asReadable(body: WireResponse['body']): Readable {
  if (body instanceof Readable) return body;
  const stream = Readable.fromWeb(body instanceof Blob ? (body.stream() as ReadableStream) : body);
  return stream.on('error', () => {}); // It may break before it is read, and its reader still gets the error.
}

function* slices(body: Uint8Array, attempt: Attempt, onLastBytes: () => void): Generator<Uint8Array> {
  for (let start = 0; start < body.length; start += SLICE) {
    attempt.progress();
    if (start + SLICE >= body.length) onLastBytes();
    yield body.subarray(start, start + SLICE);
  }
}

/** Reads an XML reply ahead of the SDK, which would not show its progress, and misses some errors under status 200. */
async function readDocument(response: WireResponse, body: Readable, attempt: Attempt): Promise<Readable> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of body as AsyncIterable<Uint8Array>) {
    attempt.progress();
    chunks.push(chunk);
  }
  const document = Buffer.concat(chunks);
  const code = response.statusCode < 300 ? errorCodeIn(document) : undefined;
  if (code) response.statusCode = STATUS_OF_CODE[code] ?? 400;
  return Readable.from([document]);
}
