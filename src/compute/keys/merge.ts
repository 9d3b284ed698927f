import { StorageType } from '../../kernels/codes.js';
import type { Account } from '../../memory/account.js';
import { Arena } from '../../memory/arena.js';
import type { Address, Heap } from '../../memory/heap.js';
import type { BatchLimits } from '../column/batch-limits.js';
import { type Batch, makeColumn } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';

/** The size of a cursor of the merge kernel. */
export const CURSOR = 64;
const LEFT = 16;
const ENDED = 0xffffffff;

/** Points a cursor at the rows of a block from `start` on, or without a block, ends it. */
export function setCursor(heap: Heap, cursor: Address, block: Batch | undefined, start = 0): void {
  heap.setU32(cursor + LEFT, block ? block.length - start : ENDED);
  for (let index = 0; index < 2; index++) {
    const column = block?.columns[index];
    heap.setU32(cursor + 8 * index, column ? column.values : 0);
    heap.setU32(cursor + 8 * index + 4, column ? column.offsets + 4 * start : 0);
  }
}

/**
 * What a merge puts out. Records `in place` are not copied: their column has no values, and its offsets are their
 * addresses, so it serves only `fromRecords`.
 */
type MergeOutput = 'keys and records' | 'records' | 'records in place';

/** Merges sorted runs, whose batches are a column of keys and one of records. It holds one batch of each at a time. */
export function* mergeSorted(
  account: Account,
  runs: readonly Iterator<Batch, void>[],
  limits: BatchLimits,
  output: Exclude<MergeOutput, 'records in place'>,
): Generator<Batch, void> {
  using state = new Arena(account);
  try {
    const cursors = state.allocate(CURSOR * runs.length);
    const next = (run: number): Batch | undefined => runs[run]!.next().value ?? undefined;
    for (const run of runs.keys()) setCursor(account.heap, cursors + CURSOR * run, next(run));
    yield* mergeCursors(account, { cursors, count: runs.length }, limits, output, next);
  } finally {
    for (const run of runs) run.return?.();
  }
}

/** As `mergeSorted`, from cursors that have been set. `next` gives the block that follows one that is used up. */
export function* mergeCursors(
  account: Account,
  { cursors, count }: { readonly cursors: Address; readonly count: number },
  limits: BatchLimits,
  output: MergeOutput,
  next?: (cursor: number) => Batch | undefined,
): Generator<Batch, void> {
  const { heap } = account;
  const [withKeys, copies] = [output === 'keys and records', output !== 'records in place'];
  using state = new Arena(account);
  using arena = new Arena(account);
  const tree = state.allocate(4 * count);
  const winner = (): Address => cursors + CURSOR * heap.u32(tree);
  if (!next) heap.kernels.fetchCursors(cursors, count);
  heap.kernels.startMerge(tree, cursors, count);
  for (let room = Math.ceil(limits.bytes), ended = false; !ended; arena.reset()) {
    const most = Math.min(limits.rows, room);
    const [keys, keyOffsets] = withKeys ? [arena.allocate(room), allocateOffsets(arena, most)] : [0, 0];
    const [records, offsets] = [arena.allocate(copies ? room : 4 * most), allocateOffsets(arena, most)];
    const target = [keys, keyOffsets, records, offsets, copies] as const;
    let length = 0;
    for (let more = true; more; ) {
      length = heap.kernels.mergeRows(tree, cursors, count, ...target, room, length, most);
      more = heap.u32(winner() + LEFT) === 0;
      if (more) setCursor(heap, winner(), next?.(heap.u32(tree)));
    }
    ended = heap.u32(winner() + LEFT) === ENDED;
    // Nothing fits only if the next row is larger than a batch should be.
    room = length > 0 ? Math.ceil(limits.bytes) : 2 * room;
    const columns = [makeColumn(StorageType.Bytes, length, 0, copies ? records : 0, copies ? offsets : records)];
    if (withKeys) columns.unshift(makeColumn(StorageType.Bytes, length, 0, keys, keyOffsets));
    if (length > 0) yield { length, columns };
  }
}
