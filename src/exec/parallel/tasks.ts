// Tasks are short synchronous functions from plain data to plain data, which any thread can run. This is the part of
// them that workers have; `task-pool.ts` hands them out.
import type { MessagePort } from 'node:worker_threads';
import { PARQUET_TASKS } from '../../io/parquet/write/tasks.js';
import { Account } from '../../memory/account.js';
import type { Allocator } from '../../memory/allocator.js';
import type { Address } from '../../memory/heap.js';
import { toWire, type WireError } from './protocol.js';

const TASKS = { ...PARQUET_TASKS };

export type TaskName = keyof typeof TASKS;
export type InputOf<Name extends TaskName> = Parameters<(typeof TASKS)[Name]>[1];
export type ResultOf<Name extends TaskName> = ReturnType<(typeof TASKS)[Name]>;

export interface Task {
  readonly name: TaskName;
  readonly input: unknown;
}

/** Asks a worker to run the tasks that come through `port`, until it closes. */
export interface TaskJob {
  readonly account: Address;
  /** One shared word: how many of the tasks sent have been started, by the worker or in its stead. */
  readonly started: Int32Array;
  readonly port: MessagePort;
}

export interface TaskRequest extends Task {
  /** How many were sent before it. */
  readonly index: number;
}

export type TaskReply = { readonly index: number } & ({ readonly result: unknown } | { readonly error: WireError });

export function runTask(account: Account, { name, input }: Task): unknown {
  return TASKS[name](account, input as never);
}

/** Whether this thread is the one to start a task. A worker must ask before it touches the run's memory. */
export function claim(started: Int32Array, index: number): boolean {
  return Atomics.compareExchange(started, 0, index, index + 1) === index;
}

export function serveTasks(allocator: Allocator, { account, started, port }: TaskJob): void {
  const send = (reply: TaskReply): void => port.postMessage(reply);
  port.on('message', (requests: readonly TaskRequest[]) => {
    for (const request of requests) {
      const { index } = request;
      if (!claim(started, index)) continue;
      try {
        send({ index, result: runTask(new Account(allocator, account), request) });
      } catch (error) {
        send({ index, error: toWire(error) });
      }
    }
  });
}
