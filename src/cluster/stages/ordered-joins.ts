// Joins of sorted sides.

import type { Join, JoinSide, OrderedJoin } from '../../plan/bound/joins.js';
import { SIDES } from '../../plan/bound/joins.js';
import type { BoundStep } from '../../plan/bound/plan.js';
import { rowOrderOf } from '../../plan/nodes/definitions.js';
import type { Divider } from './divider.js';
import type { Division } from './division.js';
import { broadcastTo, inEachTask } from './division.js';
import type { PartitionedRows } from './partition-tasks.js';
import { partitionTasks, SPLIT_NOTE } from './partition-tasks.js';

export async function divideOrderedJoin(divider: Divider, join: OrderedJoin): Promise<Division> {
  const { type, left, right, keys, where, schema } = join;
  if (type === 'backward' || type === 'forward')
    return keys.length > 1 ? divideByKeys(divider, join) : broadcastRight(divider, join);
  // A merge join would need both sides in the same ranges. A hash join needs none, but later steps may count on the order.
  const hashed: Join = {
    op: 'join',
    type,
    left,
    right,
    keys,
    where,
    schema,
    build: 'right',
    keepsOrder: type !== 'inner',
  };
  const order = rowOrderOf(join);
  return divider.divide(
    hashed.keepsOrder || order.length === 0 ? hashed : { op: 'sort', input: hashed, keys: order, schema },
  );
}

/** The sort that puts a side in order. If the side ends in one, only the tasks that join need to run it. */
function sortOf(join: OrderedJoin, side: JoinSide): BoundStep<'sort'> {
  const input = join[side];
  if (input.op === 'sort' && input.limit === undefined) return input;
  const keys = join.keys.map(({ descending, nullsFirst, [side]: expression }) => ({
    expression,
    descending,
    nullsFirst,
  }));
  return { op: 'sort', input, keys, schema: input.schema };
}

/** An as-of join looks only among the rows that are equal in all its keys but the last. */
async function divideByKeys(divider: Divider, join: OrderedJoin): Promise<Division> {
  const { exchanges } = divider;
  const bits = exchanges.bitsFor(Math.max(...SIDES.map((side) => divider.inputBytes(join[side]))));
  async function partitioned(side: JoinSide): Promise<PartitionedRows> {
    const sort = sortOf(join, side);
    const keys = join.keys.slice(0, -1).map((key) => key[side]);
    const partitioning = { kind: 'hash', keys, bits, purpose: 'join' } as const;
    const output = { kind: 'partitions', partitioning, keepsOrder: side === 'right' } as const;
    const stage = await exchanges.run(await divider.divide(sort.input), output, sort.input);
    const rows = exchanges.partitionsOf(stage, sort.schema, () => side === 'left');
    return { ...rows, plan: { ...sort, input: rows.plan } };
  }
  const [left, right] = [await partitioned('left'), await partitioned('right')];
  const { tasks, isSplit } = partitionTasks([left, right], divider.taskSize);
  return {
    groups: [{ plan: { ...join, left: left.plan, right: right.plan }, tasks }],
    notes: isSplit ? [SPLIT_NOTE] : [],
  };
}

/** Without such keys, any right row may be the nearest. */
async function broadcastRight(divider: Divider, join: OrderedJoin): Promise<Division> {
  const [left, right] = [sortOf(join, 'left'), sortOf(join, 'right')];
  const built = await divider.exchanges.write(await divider.divide(right.input), right.input);
  const rows = inEachTask(await divider.divide(left.input), left);
  return broadcastTo(rows, divider.exchanges.readAll(built, right.schema), (own, all) => ({
    ...join,
    left: own,
    right: { ...right, input: all },
  }));
}
