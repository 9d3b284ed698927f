// Gets tasks done on all of a run's threads. Each is sent to the worker with the least to do, which takes its
// own in order. Whenever the calling thread has to wait, it takes back one that has not started and runs it itself. So
// a worker that is busy with a scan, or is still loading, holds nothing up.

import type { Worker } from 'node:worker_threads';
import type { Account } from '../../memory/account.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { Run } from '../run/run.js';
import { fromWire } from './protocol.js';
import {
  claim,
  type InputOf,
  type ResultOf,
  runTask,
  type Task,
  type TaskJob,
  type TaskName,
  type TaskReply,
  type TaskRequest,
} from './tasks.js';
import { WORTH_A_WORKER, WorkerChannel } from './worker-channel.js';

interface Pending extends Task {
  readonly bytes: number;
  /** Its place among all the pool's tasks. */
  readonly order: number;
  done(result: unknown): void;
}

/** The tasks that have been sent to one worker. */
class TaskQueue {
  /** The bytes of its unfinished tasks. */
  load = 0;
  readonly channel: WorkerChannel<readonly TaskRequest[], TaskReply>;
  readonly #started = new Int32Array(new SharedArrayBuffer(4));
  readonly #unfinished = new Map<number, Pending>();
  readonly #outbox: TaskRequest[] = [];
  #sent = 0;

  constructor(worker: Worker, account: Account, receive: (reply: TaskReply) => void, onLost: () => void) {
    const job: Omit<TaskJob, 'port'> = { account: account.address, started: this.#started };
    this.channel = new WorkerChannel(worker, job, receive, onLost);
    this.channel.awaited = false;
  }

  get isIdle(): boolean {
    return this.#unfinished.size === 0;
  }

  /** The first task that nobody has started. */
  get next(): Pending | undefined {
    return this.#unfinished.get(Atomics.load(this.#started, 0));
  }

  send(task: Pending): void {
    const index = this.#sent++;
    this.#unfinished.set(index, task);
    this.load += task.bytes;
    if (this.#outbox.push({ index, name: task.name, input: task.input }) === 1) queueMicrotask(() => this.flush());
  }

  /** Tasks come in bursts, and a message costs much the same however many it holds. */
  flush(): void {
    if (this.#outbox.length > 0) this.channel.send(this.#outbox.splice(0));
  }

  /** Takes back a task that the worker has not started, and now never will. */
  takeBack(): Pending | undefined {
    for (let index = Atomics.load(this.#started, 0); index < this.#sent; index++) {
      if (claim(this.#started, index)) return this.finish(index);
    }
    return undefined;
  }

  finish(index: number): Pending {
    const task = this.#unfinished.get(index)!;
    this.#unfinished.delete(index);
    this.load -= task.bytes;
    return task;
  }
}

/** Whoever makes a pool must `close` it before freeing anything that a task was given. */
export class TaskPool {
  readonly #run: Run;
  readonly #account: Account;
  readonly #threads: number;
  readonly #queues = new Set<TaskQueue>();
  /** Those submitted while there was no worker. */
  readonly #local: Pending[] = [];
  readonly #waiters: (() => void)[] = [];
  readonly #submitted = { count: 0, bytes: 0 };
  #started = false;
  #stopped: { reason: unknown } | undefined;

  /** Tasks charge `account`, and at most `threads` of them run at once. */
  constructor(run: Run, account: Account, threads: number) {
    this.#run = run;
    this.#account = account;
    this.#threads = Math.min(threads, run.options.threads);
    run.signal.addEventListener('abort', () => this.#stop(run.signal.reason));
  }

  /** `bytes` is about how much data the task goes through. `done` is called later, if the task runs and succeeds. */
  submit<Name extends TaskName>(
    name: Name,
    input: InputOf<Name>,
    bytes: number,
    done: (result: ResultOf<Name>) => void,
  ): void {
    if (this.#stopped) return;
    const task = { name, input, bytes, done, order: this.#submitted.count++ };
    this.#submitted.bytes += bytes;
    if (!this.#started && (this.#submitted.bytes > WORTH_A_WORKER || this.#run.options.tuning.forceWorkers))
      this.#start();
    let idlest: TaskQueue | undefined;
    for (const queue of this.#queues) if (!idlest || queue.load < idlest.load) idlest = queue;
    if (idlest) idlest.send(task);
    else this.#local.push(task);
  }

  /** Works on tasks until the condition holds. Rejects with the first failure of any, or of the run. */
  async until(condition: () => boolean): Promise<void> {
    for (;;) {
      for (const { channel } of this.#queues) channel.poll();
      if (this.#stopped) throw this.#stopped.reason;
      if (condition()) return;
      const task = this.#local.shift() ?? this.#takeBack();
      for (const queue of this.#queues) queue.flush();
      if (task) this.#runHere(task);
      await (task ? yieldIfDue() : this.#nextReply());
    }
  }

  /** Drops the tasks that have not started, and waits for those that have. */
  async close(): Promise<void> {
    this.#stop(new Error('The task pool is closed.'));
    while ([...this.#queues].some(({ isIdle }) => !isIdle)) await this.#nextReply();
    for (const queue of this.#queues) queue.channel.close();
    this.#queues.clear();
  }

  #start(): void {
    this.#started = true;
    for (const worker of this.#run.engine.ensureWorkers(this.#threads - 1)) {
      const onLost = (): void => {
        this.#queues.delete(queue);
        // If the worker could not start, the run goes on, and its tasks are done here.
        for (let task = queue.takeBack(); task; task = queue.takeBack()) this.#local.push(task);
        this.#wake();
      };
      const queue: TaskQueue = new TaskQueue(worker, this.#account, (reply) => this.#receive(queue, reply), onLost);
      this.#queues.add(queue);
    }
  }

  #takeBack(): Pending | undefined {
    if (this.#run.options.tuning.forceWorkers) return undefined;
    const behind = [...this.#queues].map((queue) => ({ queue, order: queue.next?.order ?? Infinity }));
    for (const { queue } of behind.sort((left, right) => left.order - right.order)) {
      const task = queue.takeBack();
      if (task) return task;
    }
    return undefined;
  }

  #runHere(task: Pending): void {
    try {
      task.done(runTask(this.#account, task));
    } catch (error) {
      this.#stop(error);
    }
    this.#wake();
  }

  #receive(queue: TaskQueue, reply: TaskReply): void {
    const task = queue.finish(reply.index);
    if ('error' in reply) this.#stop(fromWire(reply.error));
    else task.done(reply.result);
    this.#wake();
  }

  /** Workers keep the process alive only while they are waited for. */
  #nextReply(): Promise<void> {
    for (const { channel } of this.#queues) channel.awaited = true;
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  #wake(): void {
    if (this.#waiters.length === 0) return;
    for (const { channel } of this.#queues) channel.awaited = false;
    for (const wake of this.#waiters.splice(0)) wake();
  }

  #stop(reason: unknown): void {
    this.#stopped ??= { reason };
    this.#local.length = 0;
    for (const queue of this.#queues) while (queue.takeBack());
    this.#wake();
  }
}
