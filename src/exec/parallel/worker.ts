// The entry point of a worker thread. It serves lanes and tasks of any number of runs at once, and never blocks.
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { Allocator } from '../../memory/allocator.js';
import { Heap } from '../../memory/heap.js';
import { SpillFile } from '../../memory/spill-file.js';
import { Bell } from '../../streams/notify.js';
import type { WorkerData } from '../run/engine.js';
import { type LaneHost, runLane } from './driver.js';
import { Board, type FromWorker, fromWire, type Job, type ToWorker, toWire, type WireError } from './protocol.js';
import type { Unit } from './split-source.js';
import { serveTasks, type TaskJob } from './tasks.js';

const { heap, ready } = workerData as WorkerData;
const allocator = new Allocator(new Heap(heap));
Atomics.store(ready, 0, 1);

function hostOf({ port, credit, lanes, spill, firstUnit }: Job, board: Board): LaneHost {
  const units = new Map<number, string>();
  const reads = new Map<number, (error: WireError | undefined) => void>();
  const bell = new Bell();
  const send = (message: FromWorker): void => port.postMessage(message);
  let known = 0;
  let ended = false;
  let waiting = 0;
  let readCount = 0;

  function receive(message: ToWorker): void {
    if (message.kind === 'unit') {
      units.set(message.index, message.json);
      known = message.index + 1;
    } else if (message.kind === 'no more units') ended = true;
    else if (message.kind === 'consumed') waiting -= message.bytes;
    else {
      reads.get(message.id)!(message.error);
      reads.delete(message.id);
    }
    bell.ring();
  }

  async function nextMessage(): Promise<void> {
    const queued = receiveMessageOnPort(port);
    if (queued) receive(queued.message);
    else await bell.wait();
  }

  port.on('message', receive);
  return {
    lanes,
    firstUnit,
    spill: new SpillFile(allocator, spill),
    get cancelled() {
      return board.cancelled;
    },
    async claim() {
      for (; !board.cancelled; await nextMessage()) {
        const index = board.claim(known);
        const json = index === undefined ? undefined : units.get(index);
        for (const taken of units.keys()) if (taken < (index ?? known)) units.delete(taken);
        if (json) return JSON.parse(json) as Unit;
        if (ended) break;
      }
      return undefined;
    },
    read: (file, start, length, target) =>
      new Promise((resolve, reject) => {
        const id = readCount++;
        reads.set(id, (error) => (error ? reject(fromWire(error)) : resolve()));
        allocator.retain(target); // Until the calling thread holds it: the lane may let go before the message arrives.
        send({ kind: 'read', id, file, start, length, target });
      }),
    report(report) {
      if (report.kind === 'batch') waiting += report.bytes;
      send(report.kind === 'error' ? { ...report, error: toWire(report.error) } : report);
    },
    async credit(account) {
      while (waiting > (account.crowded ? 0 : credit) && !board.cancelled) await nextMessage();
    },
  };
}

parentPort!.on('message', async (job: Job | TaskJob) => {
  if ('started' in job) return serveTasks(allocator, job);
  const board = new Board(job.board);
  if (board.takeSeat(job.seat)) await runLane(allocator, job.fragment, hostOf(job, board));
  job.port.close();
});
