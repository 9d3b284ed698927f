import { MessageChannel, type MessagePort, receiveMessageOnPort, type Worker } from 'node:worker_threads';
import { MIB } from '../../memory/sizes.js';

/** Work on less data than this is over in a few milliseconds, long before a worker would have loaded. */
export const WORTH_A_WORKER = 8 * MIB;

/** The calling thread's end of the messages about one job on a worker. The worker gets the job with a `port`. */
export class WorkerChannel<Sent, Received> {
  /** Set once the worker has nothing more to do, after which its port may close. */
  isDone = false;
  readonly #port: MessagePort;
  readonly #receive: (message: Received) => void;

  /** `onLost` is called if the port closes before the job is done, once the worker has exited. */
  constructor(worker: Worker, job: object, receive: (message: Received) => void, onLost: () => void) {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ ...job, port: port2 }, [port2]);
    this.#port = port1.on('message', receive);
    this.#receive = receive;
    // A dying worker's port closes before its exit fails the run, and until then it may still be using the heap.
    port1.on('close', () => this.isDone || worker.terminate().then(onLost));
  }

  /** Whether waiting for the worker keeps the process alive. */
  set awaited(awaited: boolean) {
    if (awaited) this.#port.ref();
    else this.#port.unref();
  }

  send(message: Sent): void {
    this.#port.postMessage(message);
  }

  /** Takes the messages that have arrived, without waiting for the event loop to turn. */
  poll(): void {
    for (let queued = receiveMessageOnPort(this.#port); queued; queued = receiveMessageOnPort(this.#port)) {
      this.#receive(queued.message);
    }
  }

  close(): void {
    this.isDone = true;
    this.#port.close();
  }
}
