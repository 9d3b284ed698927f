// A mutex over one word of shared memory. It is not re-entrant.
import { HeapFault } from '../../heap-layout';
import { fail } from '../shared/memory/host';

const FREE = 0;
const HELD = 1;
const CONTENDED = 2;
/** A lock is held for well under a microsecond, so a short spin nearly always wins it. */
const SPINS = 2000;
/** A wait of this many nanoseconds means that the holder has died. */
const PATIENCE: i64 = 30_000_000_000;

export function lock(word: usize): void {
  for (let spin = 0; spin < SPINS; spin++) {
    if (atomic.load<i32>(word) === FREE && atomic.cmpxchg<i32>(word, FREE, HELD) === FREE) return;
  }
  while (atomic.xchg<i32>(word, CONTENDED) !== FREE) {
    if (atomic.wait<i32>(word, CONTENDED, PATIENCE) === AtomicWaitResult.TIMED_OUT) fail(HeapFault.LockAbandoned);
  }
}

export function unlock(word: usize): void {
  if (atomic.xchg<i32>(word, FREE) === CONTENDED) atomic.notify(word, 1);
}
