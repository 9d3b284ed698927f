import type { Worker } from 'node:worker_threads';
import type { Allocator } from '../../memory/allocator.js';
import type { DriverHost } from './driver.js';
import { type FromWorker, fromWire, type Job, type ToWorker, toWire } from './protocol.js';
import { WorkerChannel } from './worker-channel.js';

type Host = Pick<DriverHost, 'read' | 'report'> & { merge(place: number, result: unknown): void };

/** The calling thread's end of a driver that runs on a worker. Its last report is `finished`, whatever happens. */
export class WorkerDriver {
  readonly slot: number;
  readonly channel: WorkerChannel<ToWorker, FromWorker>;
  readonly #allocator: Allocator;
  readonly #host: Host;
  /** A cloned error would lose the SDK's details, so a failed read is reported from the original. */
  readonly #readErrors = new Map<string, unknown>();

  constructor(worker: Worker, job: Omit<Job, 'port'>, allocator: Allocator, host: Host) {
    this.slot = job.slot;
    this.#allocator = allocator;
    this.#host = host;
    this.channel = new WorkerChannel(worker, job, this.#receive.bind(this), this.#finish.bind(this));
  }

  /** Ends a driver that its worker will never start. */
  withdraw(): void {
    this.#finish();
    this.channel.close();
  }

  #finish(): void {
    if (this.channel.isDone) return;
    this.channel.isDone = true;
    this.#host.report({ kind: 'finished' });
  }

  #receive(message: FromWorker): void {
    if (message.kind === 'read') this.#read(message);
    else if (message.kind === 'result') this.#host.merge(message.place, message.result);
    else if (message.kind === 'finished') this.#finish();
    else if (message.kind !== 'error') this.#host.report(message);
    else {
      const error = this.#readErrors.get(message.error.message) ?? fromWire(message.error);
      this.#host.report({ ...message, error });
    }
  }

  #read({ id, file, start, length, target }: Extract<FromWorker, { kind: 'read' }>): void {
    this.#host.read(file, start, length, target).then(
      () => this.channel.send({ kind: 'read done', id }),
      (error: unknown) => {
        const wire = { ...toWire(error), cause: undefined };
        this.#readErrors.set(wire.message, error);
        this.channel.send({ kind: 'read done', id, error: wire });
      },
    );
    this.#allocator.release(target); // The worker's hold, for the time that the message was on its way.
  }
}
