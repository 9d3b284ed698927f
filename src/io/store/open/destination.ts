import { extname } from 'node:path';
import type { Writable } from 'node:stream';
import type { WritableStream } from 'node:stream/web';
import { invalidPlan } from '../../../errors/messages.js';
import { quote, SpillwayError } from '../../../errors/spillway-error.js';
import { onAbort } from '../../../streams/on-abort.js';
import { describeAddress, parseAddress } from '../address.js';
import { withLeftBehind } from '../left-behind.js';
import { openFileSink } from '../local/file-sink.js';
import type { Uploader } from '../s3/upload/uploader.js';
import { openNodeSink } from '../sinks/node-sink.js';
import type { Sink, SinkControl } from '../sinks/sink.js';
import { openWebSink } from '../sinks/web-sink.js';

/**
 * Where output goes: a path, a `file:` or `s3://` URL, or a Node or web writable.
 *
 * A file is replaced atomically, through any symbolic link, and keeps its permissions; a pipe or a device is written in
 * place. A writable is ended on success, unless it is `process.stdout` or `process.stderr`. A failure before the first
 * bytes leaves it untouched, and a later one destroys it. An object on S3 appears only once it is complete.
 */
export type Destination = string | URL | Writable | WritableStream<Uint8Array>;

/**
 * Writes `chunks` at the pace of the destination, which is opened before the first is pulled and may keep them.
 *
 * @param uploader Serves an `s3://` destination. The run that makes `chunks` must have lent it memory by the first.
 * @param abort Called when the destination fails or closes early, to end a wait for the next chunk. The promise then
 *   rejects with the same reason, whose code is `ERR_STREAM_PREMATURE_CLOSE` for a writable that merely closed.
 * @param signal Ends a wait for a writable that has stopped taking bytes, and rejects the promise with its reason.
 * @param whenReady Called once all is written but has not appeared. The output appears only if it resolves.
 */
export async function writeTo(
  destination: Destination,
  chunks: AsyncIterable<Uint8Array>,
  uploader: Uploader,
  abort: (reason: unknown) => void,
  signal?: AbortSignal,
  whenReady?: () => Promise<void>,
): Promise<void> {
  signal?.throwIfAborted();
  const stopped = new AbortController();

  function fail(reason: unknown): void {
    if (stopped.signal.aborted) return;
    stopped.abort(reason);
    abort(reason);
  }

  /** A failure reaches `abort` before the loop closes `chunks`, which may otherwise wait for work in flight. */
  async function attempt(step: () => Promise<void>): Promise<void> {
    stopped.signal.throwIfAborted();
    await step().catch((error: unknown) => {
      fail(error);
      throw error;
    });
  }

  let sink: Sink | undefined;
  const stopListening = onAbort(signal, () => stopped.abort(signal?.reason));
  try {
    sink = await openSink(destination, uploader, { signal: stopped.signal, fail });
    for await (const chunk of chunks) await attempt(() => sink!.write(chunk));
    if (whenReady) {
      await attempt(async () => sink!.prepare?.());
      await attempt(whenReady);
    }
    await attempt(() => sink!.commit());
  } catch (error) {
    stopped.abort(error); // The first reason wins, and what the sink reports while it is discarded is ignored.
    const { reason } = stopped.signal;
    await sink?.discard(reason).catch((failure: SpillwayError) => {
      throw withLeftBehind(reason, [failure]);
    });
    throw reason;
  } finally {
    stopListening();
  }
}

export function isLocation(destination: unknown): destination is string | URL {
  return typeof destination === 'string' || destination instanceof URL;
}

/** The last extension of a path or a URL, with its dot and in lower case. A writable has none. */
export function extensionOf(destination: Destination): string {
  if (!isLocation(destination)) return '';
  return extname(destination instanceof URL ? destination.pathname : destination).toLowerCase();
}

async function openSink(destination: Destination, uploader: Uploader, control: SinkControl): Promise<Sink> {
  if (isLocation(destination)) {
    const address = parseAddress(destination);
    if (address.store === 'file') return openFileSink(address.path, control);
    if (address.store === 's3') {
      const { S3Sink } = await import('../s3/upload/s3-sink.js');
      return new S3Sink(address, uploader, control);
    }
    throw new SpillwayError(
      'UNSUPPORTED',
      `${quote(describeAddress(destination))} can only be read. Write to a path, an s3:// URL or a writable.`,
    );
  }
  if (typeof destination === 'object' && destination !== null) {
    if ('getWriter' in destination) return openWebSink(destination, control);
    if ('write' in destination) return openNodeSink(destination, control);
  }
  throw invalidPlan('A destination must be a path, a file: or s3:// URL, or a Node or web writable.');
}
