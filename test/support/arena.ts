import { kernelModule } from '../../src/kernels/load.js';
import { Account } from '../../src/memory/account.js';
import { Allocator } from '../../src/memory/allocator.js';
import { Arena } from '../../src/memory/arena.js';
import { Heap } from '../../src/memory/heap.js';

/** An arena on a heap of its own, where fresh and freed memory is poisoned. */
export function testArena(limit = 256 * 2 ** 20): Arena {
  const allocator = new Allocator(Heap.create(kernelModule()));
  allocator.poisoning = true;
  return new Arena(Account.open(allocator, limit));
}
