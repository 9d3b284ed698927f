import { once } from 'node:events';
import { finished, type Writable } from 'node:stream';
import { unlessAborted } from '../../../streams/abortable.js';
import { deferred } from '../../../streams/deferred.js';
import { prematureClose, type Sink, type SinkControl } from './sink.js';

/** Writes to a Node writable. Standard output and error outlive the run, so they are never ended or destroyed. */
export function openNodeSink(writable: Writable, { signal, fail }: SinkControl): Sink {
  if (writable.writableEnded) throw prematureClose();
  const isStandardStream = writable === process.stdout || writable === process.stderr;
  let touched = false;
  /** Resolves once the writable has dealt with the last chunk. */
  let taken = Promise.resolve();
  let onFinish = () => fail(prematureClose());
  const stopWatching = finished(writable, { readable: false }, (error) => (error ? fail(error) : onFinish()));

  return {
    async write(chunk) {
      touched = true;
      const { promise, resolve } = deferred();
      taken = promise;
      // A failed write also emits its error, which arrives through `fail`.
      if (!writable.write(chunk, (error) => error || resolve())) await once(writable, 'drain', { signal });
    },
    prepare: () => unlessAborted(taken, signal),
    async commit() {
      touched = true;
      const flushed = new Promise<void>((resolve) => {
        onFinish = resolve;
        if (isStandardStream) writable.write('', (error) => error || resolve());
        else writable.end();
      });
      await unlessAborted(flushed, signal);
      stopWatching();
    },
    async discard(reason) {
      // A destroyed stream stays watched, so that the error which it is about to emit has a listener.
      if (touched && !isStandardStream) writable.destroy(reason as Error);
      else stopWatching();
    },
  };
}
