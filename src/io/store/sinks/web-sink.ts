import type { WritableStream } from 'node:stream/web';
import { unlessAborted } from '../../../streams/abortable.js';
import { prematureClose, type Sink, type SinkControl } from './sink.js';

/** Writes to a web writable, and holds its lock only until the output is committed or discarded. */
export function openWebSink(stream: WritableStream<Uint8Array>, { signal, fail }: SinkControl): Sink {
  const writer = stream.getWriter();
  let state: 'untouched' | 'writing' | 'closing' | 'released' = 'untouched';

  function onFailure(cause: unknown): void {
    if (state === 'released') return;
    // A reader that leaves errors the writable too, but with no reason or with an abort. Any other error is its own.
    fail(cause instanceof Error && cause.name !== 'AbortError' ? cause : prematureClose({ cause }));
  }

  function release(): void {
    state = 'released';
    writer.releaseLock();
  }

  async function perform(operation: Promise<void>): Promise<void> {
    await unlessAborted(operation.catch(onFailure), signal);
  }

  writer.closed.then(() => state === 'closing' || onFailure(undefined), onFailure);
  return {
    write(chunk) {
      state = 'writing';
      return perform(writer.write(chunk));
    },
    async commit() {
      state = 'closing';
      await perform(writer.close());
      release();
    },
    async discard(reason) {
      // Not awaited: an abort waits behind a write that the reader may never take.
      if (state !== 'untouched') writer.abort(reason).catch(() => {});
      release();
    },
  };
}
