// Allocates, marks, checks and frees blocks as fast as it can, and reports how many it found spoilt.
import { parentPort, workerData } from 'node:worker_threads';
import { Account } from '../../src/memory/account.js';
import { Allocator } from '../../src/memory/allocator.js';
import { Heap } from '../../src/memory/heap.js';

const { shared, address, common, mark, gate } = workerData;
const allocator = new Allocator(new Heap(shared));
const account = new Account(allocator, address);
const { heap } = allocator;
const live: { block: number; last: number }[] = [];
let spoilt = 0;

function free({ block, last }: (typeof live)[number]): void {
  if (heap.u32(block) !== mark || heap.u32(block + last) !== mark) spoilt++;
  allocator.release(block);
}

Atomics.add(gate, 0, 1);
Atomics.notify(gate, 0);
Atomics.wait(gate, 0, 1);
for (let round = 0; round < 50_000; round++) {
  // A few are large enough to grow the heap under the other thread.
  const last = round % 10_000 === 5000 ? 40 * 2 ** 20 + 1024 * round : 4 * ((round * 7919) % 3000);
  const block = account.allocate(last + 4);
  heap.setU32(block, mark);
  heap.setU32(block + last, mark);
  live.push({ block, last });
  allocator.retain(common);
  if (live.length > 64) free(live.splice((round * 31) % 64, 1)[0]!);
  allocator.release(common);
}
live.forEach(free);
parentPort!.postMessage(spoilt);
