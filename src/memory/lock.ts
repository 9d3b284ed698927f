import { SpillwayError } from '../errors/spillway-error.js';

const FREE = 0;
const HELD = 1;
const CONTENDED = 2;
/** The lock is held for well under a microsecond, so a short spin nearly always wins it. */
const SPINS = 200;
/** A wait this long means that the holder has died. */
const PATIENCE_MS = 30_000;

/** A mutex over one word of shared memory. It is not re-entrant. */
export class Lock {
  readonly #word: Int32Array;

  constructor(word: Int32Array) {
    this.#word = word;
  }

  during<Result>(action: () => Result): Result {
    this.#acquire();
    try {
      return action();
    } finally {
      if (Atomics.exchange(this.#word, 0, FREE) === CONTENDED) Atomics.notify(this.#word, 0, 1);
    }
  }

  #acquire(): void {
    for (let spin = 0; spin < SPINS; spin++) {
      if (Atomics.compareExchange(this.#word, 0, FREE, HELD) === FREE) return;
    }
    while (Atomics.exchange(this.#word, 0, CONTENDED) !== FREE) {
      if (Atomics.wait(this.#word, 0, CONTENDED, PATIENCE_MS) === 'timed-out') {
        throw new SpillwayError('IO', 'A thread stopped while it held the memory allocator.');
      }
    }
  }
}
