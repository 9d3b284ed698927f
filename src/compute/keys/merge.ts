import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { BatchLimits } from '../column/batch-limits.js';
import { type Batch, makeColumn } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';

const CURSOR = 64;
const LEFT = 16;
const ENDED = 0xffffffff;

/**
 * Merges sorted runs, whose batches are a column of keys and one of records. The result has the records, after the keys
 * if `withKeys`. It holds one batch of each run at a time.
 */
export function* mergeSorted(
  account: Account,
  runs: readonly Iterator<Batch, void>[],
  limits: BatchLimits,
  withKeys: boolean,
): Generator<Batch, void> {
  const { heap } = account;
  using state = new Arena(account);
  using arena = new Arena(account);
  try {
    const [tree, cursors] = [state.allocate(4 * runs.length), state.allocate(CURSOR * runs.length)];
    const advance = (run: number): void => {
      const { length = ENDED, columns: [keys, records] = [] } = runs[run]!.next().value ?? {};
      heap
        .view(Uint32Array, cursors + CURSOR * run, 5)
        .set([keys?.values, keys?.offsets, records?.values, records?.offsets, length].map((word) => word ?? 0));
    };
    const leftOfWinner = (): number => heap.u32(cursors + CURSOR * heap.u32(tree) + LEFT);
    for (const run of runs.keys()) advance(run);
    heap.kernels.startMerge(tree, cursors, runs.length);
    for (let room = Math.ceil(limits.bytes), ended = false; !ended; arena.reset()) {
      const most = Math.min(limits.rows, room);
      const makeOutput = () => [arena.allocate(room), allocateOffsets(arena, most)] as const;
      const [keys, records] = [withKeys ? makeOutput() : ([0, 0] as const), makeOutput()];
      let length = 0;
      for (let more = true; more; ) {
        length = heap.kernels.mergeRows(tree, cursors, runs.length, ...keys, ...records, room, length, most);
        more = leftOfWinner() === 0;
        if (more) advance(heap.u32(tree));
      }
      ended = leftOfWinner() === ENDED;
      // Nothing fits only if the next row is larger than a batch should be.
      room = length > 0 ? Math.ceil(limits.bytes) : 2 * room;
      const columns = (withKeys ? [keys, records] : [records]).map((buffers) =>
        makeColumn(StorageType.Bytes, length, 0, ...buffers),
      );
      if (length > 0) yield { length, columns };
    }
  } finally {
    for (const run of runs) run.return?.();
  }
}
