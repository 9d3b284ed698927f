import type { Batches } from '../compute/column/column.js';
import { type Context, canKeep } from '../compute/context.js';
import { releaseSpillable, type SpillableBatches, SpillableWriter } from '../compute/spill/spillable-batches.js';
import { Arena } from '../memory/arena.js';
import { Composite } from '../memory/freeable.js';
import { MIB } from '../memory/sizes.js';
import { HashPartitioner, type HashPartitioning } from './hash-partitioner.js';

/** Fewer rows than this are handled sooner by one thread than they are partitioned. */
const FEW_ROWS = 50_000;
/** The same goes for their bytes, since a row may hold a long list. */
const FEW_BYTES = 4 * MIB;

/** The rows that a driver has consumed: `whole` in the heap, or else in `partitions`. */
export interface Repartitioned {
  readonly whole: SpillableBatches;
  readonly partitions: readonly SpillableBatches[] | undefined;
}

export type RowsSize = Pick<SpillableBatches, 'rows' | 'bytes'>;

/** Whether rows are too few to be worth partitioning, and can wait in the heap. */
export function areFew({ rows, bytes }: RowsSize, context: Context): boolean {
  const { account, limits } = context;
  // Even a driver's small results add up when a union feeds the operator, so they stay only while memory is plentiful.
  const isSmall = bytes < Math.min(limits.bytes, account.allowance / 4) && !account.underPressure;
  return rows <= FEW_ROWS && bytes <= FEW_BYTES && (isSmall || canKeep(context));
}

/** Materializes its input: in one piece for as long as `staysWhole` holds, and from then on in partitions. */
export async function repartition(
  input: Batches,
  context: Context,
  partitioning: HashPartitioning,
  staysWhole: (size: RowsSize) => boolean,
): Promise<Repartitioned> {
  using arena = new Arena(context.account);
  using whole = new SpillableWriter(context, { keepsDictionaries: partitioning.purpose === 'join' });
  using scope = new Composite();
  let partitioner: HashPartitioner | undefined;
  for await (const batch of input) {
    if (partitioner) {
      await partitioner.add(batch);
      continue;
    }
    whole.add(arena, batch, true);
    arena.reset();
    if (staysWhole(whole)) continue;
    arena.free();
    partitioner = scope.own(new HashPartitioner(context, partitioning));
    const held = whole.finish();
    await partitioner.addAll(held).finally(() => releaseSpillable(context.account.allocator, held));
  }
  return { partitions: await partitioner?.finish(), whole: whole.finish() };
}
