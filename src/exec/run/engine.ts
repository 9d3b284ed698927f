import { Worker } from 'node:worker_threads';
import { SpillwayError } from '../../errors/spillway-error.js';
import { kernelModule } from '../../kernels/load.js';
import { Allocator } from '../../memory/allocator.js';
import { Heap, type SharedHeap } from '../../memory/heap.js';
import { workersWithinLimits } from './worker-limits.js';
import { WORKER_SOURCE } from './worker-source.generated.js';

/** Idle workers are kept this long for the next run. Once they are gone, the heap can be collected. */
const IDLE_MS = 10_000;
/** Workers make only short-lived objects, so a small young generation serves, and keeps the process small. */
const YOUNG_GENERATION_MB = 4;

let current: WeakRef<Engine> | undefined;

/** The process's heap and the workers that share it. If a worker dies, both are replaced. */
export class Engine {
  readonly allocator = new Allocator(Heap.create(kernelModule()));
  /** Those that are running. */
  readonly workers: Worker[] = [];
  /** Whether a worker has died that may have been using the heap. */
  broken = false;
  readonly #runs = new Set<(error: Error) => void>();
  #idle: NodeJS.Timeout | undefined;
  /** Set once a worker could not be started. No other is tried for as long as any run goes on. */
  #cannotStart = false;

  static current(): Engine {
    let engine = current?.deref();
    if (!engine || engine.broken) {
      engine = new Engine();
      current = new WeakRef(engine);
    }
    return engine;
  }

  /** Registers a run, by the function that fails it, until the returned function is called. */
  join(fail: (error: Error) => void): () => void {
    clearTimeout(this.#idle);
    this.#runs.add(fail);
    return () => {
      this.#runs.delete(fail);
      if (this.#runs.size === 0) this.#becomeIdle();
    };
  }

  /** The first `count` workers, started if need be, or as many as the system allows. None keeps the process alive. */
  ensureWorkers(count: number): Worker[] {
    const missing = count - this.workers.length;
    if (missing > 0 && !this.#cannotStart) {
      try {
        for (let left = workersWithinLimits(missing); left > 0; left--) this.workers.push(this.#start());
      } catch {
        // As under Node's permission model. The calling thread can do all the work.
      }
      this.#cannotStart = this.workers.length < count;
    }
    return this.workers.slice(0, count);
  }

  /** Apart from `join`, so that the timer does not keep the last run alive. */
  #becomeIdle(): void {
    this.#cannotStart = false;
    if (this.workers.length === 0) return;
    // With no run in progress, no worker can be holding the allocator's lock.
    const dismiss = (): void => void this.workers.splice(0).map((worker) => worker.terminate());
    this.#idle = setTimeout(dismiss, this.broken ? 0 : IDLE_MS).unref();
  }

  #start(): Worker {
    const ready = new Int32Array(new SharedArrayBuffer(4));
    const worker = new Worker(WORKER_SOURCE, {
      eval: true,
      // Without a type, Node parses the source once more to find it.
      execArgv: ['--input-type=commonjs'],
      workerData: { heap: this.allocator.heap.shared, ready } satisfies WorkerData,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
    const lose = (cause?: Error): void => this.#lose(worker, Atomics.load(ready, 0) === 1, cause);
    worker.on('error', lose).on('exit', () => lose());
    worker.unref();
    return worker;
  }

  /** A worker that was never ready has taken no work and has not touched the heap, so runs go on without it. */
  #lose(worker: Worker, wasReady: boolean, cause?: Error): void {
    const position = this.workers.indexOf(worker);
    if (position < 0) return;
    this.workers.splice(position, 1);
    if (!wasReady) {
      this.#cannotStart = true;
      return;
    }
    this.broken = true;
    const message = `A worker thread died${cause ? `: ${cause.message}` : ''}. The next run starts afresh.`;
    for (const fail of this.#runs) fail(new SpillwayError('IO', message, cause && { cause }));
  }
}

/** What a worker starts with. It sets `ready` to 1 before it takes any work. */
export interface WorkerData {
  readonly heap: SharedHeap;
  readonly ready: Int32Array;
}
