// The operators that divide a task's rows among the partitions of a shuffle.

import type { Batches, Column } from '../compute/column/column.js';
import { columnOfScalars } from '../compute/column/scalars.js';
import type { Context } from '../compute/context.js';
import type { EvalContext } from '../compute/expression/eval-context.js';
import { keysOf } from '../compute/join/keys.js';
import { encodeSortKeys, keyPartOf } from '../compute/keys/sort-keys.js';
import { Partitioner, partitionsOf, partitionsOfKeys } from '../compute/spill/partitioner.js';
import type { SpillableBatches } from '../compute/spill/spillable-batches.js';
import { Arena } from '../memory/arena.js';
import type { BoundExpression, BoundSortKey } from '../plan/bound/plan.js';
import type { Schema } from '../types/data-type.js';
import { BINARY } from '../types/data-type.js';
import { makeRoom } from './make-room.js';
import { bounded } from './reshape.js';
import type { Workspace } from './workspaces.js';
import { workspaces } from './workspaces.js';

/** A spilling operator hashes afresh at each of its levels, and none reaches this one. */
const HASH_LEVEL = 200;

/** Every task must put equal keys in the same partition. */
export type ShufflePartitioning =
  | {
      readonly kind: 'hash';
      readonly keys: readonly BoundExpression[];
      readonly bits: number;
      /** As in a `HashPartitioning`. */
      readonly purpose: 'grouping' | 'join';
    }
  /** Each of the `bounds`, which are sort keys in hexadecimal, starts a partition after the first. */
  | { readonly kind: 'ranges'; readonly keys: readonly BoundSortKey[]; readonly bounds: readonly string[] };

export function partitionCount(partitioning: ShufflePartitioning): number {
  return partitioning.kind === 'hash' ? 2 ** partitioning.bits : partitioning.bounds.length + 1;
}

/** The sort key of each of so many rows. */
export function sortKeysOf(
  arena: Arena,
  evaluation: EvalContext,
  keys: readonly BoundSortKey[],
  length: number,
): Column {
  const values = keys.map(({ expression }) => evaluation.evaluate(expression));
  return encodeSortKeys(arena, keys.map(keyPartOf), values, length);
}

/** Adds each row's partition as a last column. */
export async function* choosePartitions(
  input: Batches,
  context: Context,
  schema: Schema,
  partitioning: ShufflePartitioning,
): Batches {
  using constants = new Arena(context.account);
  const bounds = columnOfScalars(constants, BINARY, partitioning.kind === 'ranges' ? partitioning.bounds : []);

  function partitions({ arena, evaluation, batch: { length } }: Workspace): Column {
    if (partitioning.kind === 'ranges')
      return partitionsOfKeys(arena, sortKeysOf(arena, evaluation, partitioning.keys, length), bounds);
    const { keys, bits, purpose } = partitioning;
    const { columns, validity } = keysOf(arena, evaluation, { schema, keys }, length);
    const types = keys.map(({ type }) => type);
    return partitionsOf(arena, columns, types, length, { level: HASH_LEVEL, bits }, purpose === 'join' ? validity : 0);
  }

  const expressions = partitioning.keys.map((key) => ('expression' in key ? key.expression : key));
  const batches = makeRoom(bounded(input, context), context, schema, expressions);
  for await (const workspace of workspaces(batches, context, schema))
    yield { ...workspace.batch, columns: [...workspace.batch.columns, partitions(workspace)] };
}

/** Materializes rows by the partition in their last column. They keep their order within each. */
export async function collectPartitions(input: Batches, context: Context, count: number): Promise<SpillableBatches[]> {
  using partitioner = new Partitioner(context, { level: 0, bits: Math.ceil(Math.log2(count)) }, true);
  for await (const { batch, arena } of workspaces(input, context, []))
    await partitioner.add(arena, { ...batch, columns: batch.columns.slice(0, -1) }, batch.columns.at(-1)!);
  return (await partitioner.finish()).slice(0, count);
}
