import { MessageChannel, type MessagePort } from 'node:worker_threads';

let closedPort: MessagePort | undefined;

/**
 * Frees a buffer outside the heap at once, and empties every view of it. Left to the garbage collector, a stream of large
 * buffers sets off a full collection for every 64 MB. What is transferred to a closed port is dropped.
 */
export function discard(buffer: ArrayBuffer): void {
  if (!closedPort) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  closedPort.postMessage(undefined, [buffer]);
}
