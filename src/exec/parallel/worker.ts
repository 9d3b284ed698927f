// The entry point of a worker thread. It serves drivers and tasks of any number of runs at once, and never blocks.

import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { Allocator } from '../../memory/allocator.js';
import { Heap } from '../../memory/heap.js';
import { SpillFile } from '../../memory/spill-file.js';
import { Notify } from '../../streams/notify.js';
import type { WorkerData } from '../run/engine.js';
import { type DriverHost, runDriver } from './driver.js';
import { withMerges } from './fragment.js';
import { type FromWorker, fromWire, type Job, SharedState, type ToWorker, toWire, type WireError } from './protocol.js';
import type { Split } from './split-source.js';
import { serveTasks, type TaskJob } from './tasks.js';

const { heap, ready } = workerData as WorkerData;
const allocator = new Allocator(new Heap(heap));
Atomics.store(ready, 0, 1);

function hostOf({ port, credit, drivers, spill, firstSplit }: Job, state: SharedState): DriverHost {
  const splits = new Map<number, string>();
  const reads = new Map<number, (error: WireError | undefined) => void>();
  const changed = new Notify();
  const send = (message: FromWorker): void => port.postMessage(message);
  let known = 0;
  let ended = false;
  let waiting = 0;
  let readCount = 0;

  function receive(message: ToWorker): void {
    if (message.kind === 'split') {
      splits.set(message.index, message.json);
      known = message.index + 1;
    } else if (message.kind === 'no more splits') ended = true;
    else if (message.kind === 'consumed') waiting -= message.bytes;
    else {
      reads.get(message.id)!(message.error);
      reads.delete(message.id);
    }
    changed.notify();
  }

  async function nextMessage(): Promise<void> {
    const queued = receiveMessageOnPort(port);
    if (queued) receive(queued.message);
    else await changed.wait();
  }

  port.on('message', receive);
  return {
    drivers,
    firstSplit,
    spill: new SpillFile(allocator, spill),
    get cancelled() {
      return state.cancelled;
    },
    async claim() {
      for (; !state.cancelled; await nextMessage()) {
        const index = state.claim(known);
        const json = index === undefined ? undefined : splits.get(index);
        for (const taken of splits.keys()) if (taken < (index ?? known)) splits.delete(taken);
        if (json) return JSON.parse(json) as Split;
        if (ended) break;
      }
      return undefined;
    },
    read: (file, start, length, target) =>
      new Promise((resolve, reject) => {
        const id = readCount++;
        reads.set(id, (error) => (error ? reject(fromWire(error)) : resolve()));
        allocator.retain(target); // The driver may let go of it before the calling thread has the message.
        send({ kind: 'read', id, file, start, length, target });
      }),
    report(report) {
      if ('bytes' in report) waiting += report.bytes;
      send(report.kind === 'error' ? { ...report, error: toWire(report.error) } : report);
    },
    async credit(account) {
      while (waiting > (account.underPressure ? 0 : credit) && !state.cancelled) await nextMessage();
    },
  };
}

parentPort!.on('message', async (job: Job | TaskJob) => {
  if ('started' in job) return serveTasks(allocator, job);
  const state = new SharedState(job.state);
  const send = (message: FromWorker): void => job.port.postMessage(message);
  const fragment = withMerges(job.fragment, (place) => (result) => send({ kind: 'result', place, result }));
  if (state.takeSlot(job.slot)) await runDriver(allocator, fragment, hostOf(job, state));
  job.port.close();
});
