import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import type { Allocator } from '../../memory/allocator.js';
import type { DriverHost } from './driver.js';
import { type FromWorker, fromWire, type Job, type ToWorker, toWire } from './protocol.js';

type Host = Pick<DriverHost, 'read' | 'report'>;

/** The calling thread's end of a driver that runs on a worker. Its last report is `finished`, whatever happens. */
export class WorkerDriver {
  readonly slot: number;
  readonly #port: MessagePort;
  readonly #allocator: Allocator;
  readonly #host: Host;
  /** A cloned error would lose the SDK's details, so a failed read is reported from the original. */
  readonly #readErrors = new Map<string, unknown>();
  #finished = false;

  constructor(worker: Worker, job: Omit<Job, 'port'>, allocator: Allocator, host: Host) {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ ...job, port: port2 } satisfies Job, [port2]);
    this.slot = job.slot;
    this.#port = port1;
    this.#allocator = allocator;
    this.#host = host;
    port1.on('message', (message: FromWorker) => this.#receive(message));
    // A dying worker's port closes before its exit fails the run. To finish in between would give a short result.
    port1.on('close', () => this.#finished || worker.terminate().then(() => this.#finish()));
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

  /** Whether waiting for this driver keeps the process alive. */
  set awaited(awaited: boolean) {
    if (awaited) this.#port.ref();
    else this.#port.unref();
  }

  /** Ends a driver that its worker will never start. */
  withdraw(): void {
    this.#finish();
    this.#port.close();
  }

  #finish(): void {
    if (this.#finished) return;
    this.#finished = true;
    this.#host.report({ kind: 'finished' });
  }

  #receive(message: FromWorker): void {
    if (message.kind === 'read') this.#read(message);
    else if (message.kind === 'finished') this.#finish();
    else if (message.kind !== 'error') this.#host.report(message);
    else {
      const error = this.#readErrors.get(message.error.message) ?? fromWire(message.error);
      this.#host.report({ ...message, error });
    }
  }

  #read({ id, file, start, length, target }: Extract<FromWorker, { kind: 'read' }>): void {
    this.#host.read(file, start, length, target).then(
      () => this.send({ kind: 'read done', id }),
      (error: unknown) => {
        const wire = { ...toWire(error), cause: undefined };
        this.#readErrors.set(wire.message, error);
        this.send({ kind: 'read done', id, error: wire });
      },
    );
    this.#allocator.release(target); // The worker's hold, for the time that the message was on its way.
  }
}
