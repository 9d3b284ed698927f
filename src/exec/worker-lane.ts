import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import type { LaneHost, Report } from './lane.js';
import { type FromWorker, fromWire, type Job, type ToWorker, toWire } from './protocol.js';

/** The calling thread's end of a lane that runs on a worker. */
export class WorkerLane {
  readonly seat: number;
  readonly #port: MessagePort;
  readonly #report: (report: Report) => void;
  readonly #read: LaneHost['read'];
  /** A cloned error would lose the SDK's details, so a failed read is reported from the original. */
  readonly #readErrors = new Map<string, unknown>();

  constructor(worker: Worker, job: Omit<Job, 'port'>, report: (report: Report) => void, read: LaneHost['read']) {
    const { port1, port2 } = new MessageChannel();
    this.seat = job.seat;
    this.#port = port1;
    this.#report = report;
    this.#read = read;
    port1.on('message', (message: FromWorker) => this.#receive(message));
    // This follows the lane's own last report, unless the worker has died.
    port1.on('close', () => report({ kind: 'finished' }));
    worker.postMessage({ ...job, port: port2 } satisfies Job, [port2]);
  }

  send(message: ToWorker): void {
    this.#port.postMessage(message);
  }

  /** Takes the messages that have arrived, without waiting for the event loop to turn. */
  poll(): void {
    for (let queued = receiveMessageOnPort(this.#port); queued; queued = receiveMessageOnPort(this.#port)) {
      this.#receive(queued.message);
    }
  }

  /** Whether waiting for this lane keeps the process alive. */
  set awaited(awaited: boolean) {
    if (awaited) this.#port.ref();
    else this.#port.unref();
  }

  close(): void {
    this.#port.close();
  }

  #receive(message: FromWorker): void {
    if (message.kind === 'read') {
      const { id, file, start, length, target } = message;
      this.#read(file, start, length, target).then(
        () => this.send({ kind: 'read done', id }),
        (error: unknown) => {
          const wire = { ...toWire(error), cause: undefined };
          this.#readErrors.set(wire.message, error);
          this.send({ kind: 'read done', id, error: wire });
        },
      );
    } else if (message.kind === 'error') {
      this.#report({ ...message, error: this.#readErrors.get(message.error.message) ?? fromWire(message.error) });
    } else this.#report(message);
  }
}
