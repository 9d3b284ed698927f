import { gather } from './gather.js';
import type { FrameMembers } from './members.js';
import { rowAt } from './row-numbers.js';
import type { WindowEvaluator } from './window-input.js';

/** The value at a position in each frame: 1 is its first, and -1 its last. `steady` if frames never move back. */
export function pick({ rowBuffer, source, framer }: FrameMembers, position: number, steady: boolean): WindowEvaluator {
  return async function* (span) {
    const { arena, length } = span;
    const { starts, ends, floor } = await framer(span);
    const rows = arena.allocate(8 * length);
    arena.kernels.pickRows(rows, starts, ends, position, length);
    rowBuffer.dropBefore(steady ? Math.max(floor, rowAt(arena.heap, rows, 0)) : floor);
    yield* gather(arena, source, rows, length);
  };
}
