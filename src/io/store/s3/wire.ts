// Adapts single commands, and never the client, which may be the caller's.
import { Readable } from 'node:stream';
import type {
  $Command,
  S3Client,
  S3ClientResolvedConfig,
  ServiceInputTypes,
  ServiceOutputTypes,
} from '@aws-sdk/client-s3';
import { unlessAborted } from '../../../streams/abortable.js';
import type { Attempt } from '../remote/attempt.js';
import { errorCodeIn } from '../remote/replies.js';
import { SocketPool } from './socket-pool.js';

export type Command<Input extends ServiceInputTypes, Output extends ServiceOutputTypes> = $Command<
  Input,
  Output,
  S3ClientResolvedConfig,
  ServiceInputTypes,
  ServiceOutputTypes
>;

/** How one command is sent. */
export interface Handling {
  /** The bucket's region, if it is not the client's. */
  readonly region: string | undefined;
  /** Whether the server may act on the request even if we hang up. */
  readonly changes: boolean;
  /** Gets the request's headers once it is signed and about to leave. */
  onSigned(headers: Readonly<Record<string, string>>): void;
}

interface WireRequest {
  readonly protocol: string;
  readonly headers: Record<string, string>;
  body?: unknown;
}

interface WireResponse {
  statusCode: number;
  body: AsyncIterable<Uint8Array>;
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
  client: S3Client,
  command: Command<Input, Output>,
  attempt: Attempt,
  { region, changes, onSigned }: Handling,
): Promise<Output> {
  const stack = command.middlewareStack;
  for (const step of SWITCHED_OFF) stack.add(<Next>(next: Next) => next, { ...step, override: true } as never);
  stack.add(
    (next, { commandName }) =>
      async (args) => {
        const request = args.request as WireRequest;
        attempt.sent();
        onSigned(request.headers);
        const onLastBytes = () => changes && attempt.irrevocable();
        if (request.body instanceof Uint8Array && request.body.length > SLICE) {
          request.body = Readable.from(slices(request.body, attempt, onLastBytes), { objectMode: false });
        } else onLastBytes();

        const replying = next(args);
        SocketPool.of(client).measure(request.protocol, replying);
        const result = await replying;
        attempt.progress();
        const response = result.response as WireResponse;
        if (commandName !== 'GetObjectCommand' || response.statusCode >= 300) await readDocument(response, attempt);
        return result;
      },
    { name: 'spillwayWire', step: 'deserialize', priority: 'low' }, // The last step before the socket.
  );
  const resolve = command.resolveMiddleware.bind(command);
  command.resolveMiddleware = (steps, _, options) => resolve(steps, configFor(client, region), options);
  // The SDK looks at the signal only once it has credentials.
  return unlessAborted(client.send(command, { abortSignal: attempt.signal }), attempt.signal);
}

/** A view of the client's config, from which a command takes its endpoint and the region that it signs for. */
function configFor(client: S3Client, region: string | undefined): S3ClientResolvedConfig {
  const views = configs.get(client) ?? new Map<string | undefined, S3ClientResolvedConfig>();
  const view: S3ClientResolvedConfig =
    views.get(region) ??
    Object.create(client.config, {
      // Every read is of a range, and a server that sends the whole object's checksum with one would fail it.
      responseChecksumValidation: { value: async () => 'WHEN_REQUIRED' },
      ...(region && { region: { value: async () => region } }),
    });
  configs.set(client, views.set(region, view));
  return view;
}

function* slices(body: Uint8Array, attempt: Attempt, onLastBytes: () => void): Generator<Uint8Array> {
  for (let start = 0; start < body.length; start += SLICE) {
    attempt.progress();
    if (start + SLICE >= body.length) onLastBytes();
    yield body.subarray(start, start + SLICE);
  }
}

/** Reads an XML reply ahead of the SDK, which would not show its progress, and misses some errors under status 200. */
async function readDocument(response: WireResponse, attempt: Attempt): Promise<void> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of response.body) {
    attempt.progress();
    chunks.push(chunk);
  }
  const document = Buffer.concat(chunks);
  const code = response.statusCode < 300 ? errorCodeIn(document) : undefined;
  if (code) response.statusCode = STATUS_OF_CODE[code] ?? 400;
  response.body = Readable.from([document]);
}
