import { gather } from './gather.js';
import type { Members } from './members.js';
import type { WindowFunction } from './recorder.js';
import { rowAt } from './row-numbers.js';

/** The value at a position in each frame: 1 is its first, and -1 its last. `steady` says that frames never move back. */
export function pick({ tape, source, framer }: Members, position: number, steady: boolean): WindowFunction {
  return async function* (span) {
    const { arena, length } = span;
    const { starts, ends, floor } = await framer(span);
    const rows = arena.allocate(8 * length);
    arena.kernels.pickRows(rows, starts, ends, position, length);
    tape.dropBefore(steady ? Math.max(floor, rowAt(arena.heap, rows, 0)) : floor);
    yield* gather(arena, source, rows, length);
  };
}
