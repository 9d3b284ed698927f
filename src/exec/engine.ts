import { Worker } from 'node:worker_threads';
import { SpillwayError } from '../errors.js';
import { kernelModule } from '../kernels/load.js';
import { Allocator } from '../memory/allocator.js';
import { Heap } from '../memory/heap.js';
import { WORKER_SOURCE } from './worker-source.generated.js';

/** Idle workers are kept this long for the next run. Once they are gone, the heap can be collected. */
const IDLE_MS = 10_000;
/** Workers make only short-lived objects, so a small young generation serves, and keeps the process small. */
const YOUNG_GENERATION_MB = 4;

let current: WeakRef<Engine> | undefined;

/** The process's heap and the workers that share it. If a worker dies, both are replaced. */
export class Engine {
  readonly allocator = new Allocator(Heap.create(kernelModule()));
  readonly #workers: Worker[] = [];
  readonly #runs = new Set<(error: Error) => void>();
  #idle: NodeJS.Timeout | undefined;
  #broken = false;

  static current(): Engine {
    let engine = current?.deref();
    if (!engine || engine.#broken) {
      engine = new Engine();
      current = new WeakRef(engine);
    }
    return engine;
  }

  get broken(): boolean {
    return this.#broken;
  }

  /** The workers that are running. */
  get workers(): readonly Worker[] {
    return this.#workers;
  }

  /** Registers a run, by the function that fails it, until the returned function is called. */
  join(fail: (error: Error) => void): () => void {
    clearTimeout(this.#idle);
    this.#runs.add(fail);
    return () => {
      this.#runs.delete(fail);
      if (this.#runs.size > 0 || this.#workers.length === 0) return;
      // With no run in progress, no worker can be holding the allocator's lock.
      const dismiss = (): void => void this.#workers.splice(0).map((worker) => worker.terminate());
      this.#idle = setTimeout(dismiss, this.#broken ? 0 : IDLE_MS).unref();
    };
  }

  /** The first `count` workers, started if need be. They never keep the process alive. */
  hire(count: number): Worker[] {
    while (this.#workers.length < count) {
      const worker = new Worker(WORKER_SOURCE, {
        eval: true,
        execArgv: [],
        workerData: this.allocator.heap.shared,
        resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
      });
      worker.on('error', (cause) => this.#lose(worker, cause));
      worker.on('exit', () => this.#lose(worker));
      worker.unref();
      this.#workers.push(worker);
    }
    return this.#workers.slice(0, count);
  }

  #lose(worker: Worker, cause?: Error): void {
    const position = this.#workers.indexOf(worker);
    if (position < 0) return;
    this.#workers.splice(position, 1);
    this.#broken = true;
    const message = `A worker thread died${cause ? `: ${cause.message}` : ''}. The next run starts afresh.`;
    for (const fail of this.#runs) fail(new SpillwayError('IO', message, cause && { cause }));
  }
}
