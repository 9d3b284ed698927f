import { BatchBuilder } from '../../compute/column/batch-builder.js';
import type { Batch, Batches } from '../../compute/column/column.js';
import { type Context, mustSpill } from '../../compute/context.js';
import { AsOfIndexer } from '../../compute/join/as-of-index.js';
import type { AsOfSpec } from '../../compute/join/as-of-matcher.js';
import type { KeyPart } from '../../compute/keys/sort-keys.js';
import { Arena } from '../../memory/arena.js';
import { joinAsOf } from '../../ops/join/as-of.js';
import { mergeJoin } from '../../ops/join/merge-join.js';
import { keyed, SortedCursor } from '../../ops/join/sorted-cursor.js';
import { materialize, replay } from '../../ops/materialize.js';
import { bounded } from '../../ops/reshape.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import type { PhysicalOperator } from '../parallel/operators.js';
import { inputsOfNode, type NodeRef, type PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import type { Run } from '../run/run.js';
import { HeldBlocks } from './held-blocks.js';
import { specOf } from './join.js';
import { type Execution, OperatorChain, onAllThreads } from './operator-chain.js';

/** An indexed right side takes its bytes so many `times`, since its buffers double, and this much more for each row. */
const INDEX = { times: 3, perRow: 64 };

type Sides = Pick<AsOfSpec, 'left' | 'right' | 'parts'>;

/** A join of two sorted inputs. */
export function orderedJoinChain(execution: Execution, plan: PhysicalNode<'ordered join'>): OperatorChain {
  const { run, chainOf } = execution;
  const { type, keys, schema } = plan;
  const sides: Sides = {
    left: { schema: plan.left.schema, keys: keys.map(({ left }) => left) },
    right: { schema: plan.right.schema, keys: keys.map(({ right }) => right) },
    // The keys of both sides must be laid out alike, whichever can be null.
    parts: keys.map(
      ({ left, descending, nullsFirst }): KeyPart => ({ type: left.type, nullable: true, descending, nullsFirst }),
    ),
  };
  if (type === 'backward' || type === 'forward')
    return asOfChain(execution, plan, { ...sides, direction: type, output: schema });
  const [left, right] = [chainOf(plan.left), chainOf(plan.right)];
  const metrics = run.metrics.add(plan.id, 'merge join', 'blocking');
  const spec = specOf({ ...plan, type, build: 'right' });
  return new OperatorChain(schema, async function* (operators) {
    using blocks = new HeldBlocks(run.allocator);
    const rows = comesFromSorts(execution, plan) ? await drained(run, metrics, blocks, left.start()) : left.start();
    yield* walk(run, metrics, sides, [rows, right.start()], operators, (...cursors) => mergeJoin(...cursors, spec));
  });
}

/** Whether all of a node's rows are held by sorts before the first comes out. */
function comesFromSorts(execution: Execution, ref: NodeRef): boolean {
  const node = execution.find(ref);
  if (node.op === 'sort') return true;
  const inputs = node.op === 'shared' || node.op === 'scan' ? [] : inputsOfNode(node);
  return inputs.length > 0 && inputs.every((input) => comesFromSorts(execution, input));
}

/** The same rows, once their sort has ended. Its runs and waiting batches would leave the other side's too little memory. */
async function drained(run: Run, metrics: MetricsHandle, blocks: HeldBlocks, input: Batches): Promise<Batches> {
  run.memory.grant([metrics], PORTIONS['merge join']);
  const context = run.context(metrics);
  const rows = await timeOf(context, () => materialize(waitedFor(input, context), context));
  return replay(context, blocks.add(rows), 'last');
}

/** The calling thread walks both inputs side by side. */
async function* walk(
  run: Run,
  metrics: MetricsHandle,
  sides: Sides,
  inputs: readonly [left: Batches, right: Batches],
  operators: readonly PhysicalOperator[],
  join: (left: SortedCursor, right: SortedCursor, context: Context) => Batches,
): Batches {
  const context = run.context(metrics);
  const cursorOf = (input: Batches, name: 'left' | 'right', nulls: 'keep' | 'drop'): SortedCursor =>
    new SortedCursor(keyed(waitedFor(input, context), context, sides[name], sides.parts, nulls), context);
  const [left, right] = [cursorOf(inputs[0], 'left', 'keep'), cursorOf(inputs[1], 'right', 'drop')];
  try {
    // Both inputs start first, so that the later operators are granted what their sorts leave.
    if (!(await timeOf(context, async () => left.hasRows()))) return;
    await timeOf(context, async () => right.hasRows());
    run.memory.grant([metrics], PORTIONS['merge join']);
    yield* onAllThreads(run, metrics, join(left, right, context), operators);
  } finally {
    await Promise.all([left.close(), right.close()]);
  }
}

/** If the right side fits in memory, every driver looks its left rows up in it, and the left side's sort is left out. */
function asOfChain(
  { run, find, chainOf }: Execution,
  plan: PhysicalNode<'ordered join'>,
  spec: AsOfSpec,
): OperatorChain {
  const right = chainOf(plan.right);
  const metrics = run.metrics.add(plan.id, 'join as of', 'blocking');

  return new OperatorChain(plan.schema, async function* (operators) {
    run.memory.grant([metrics], PORTIONS['merge join']);
    const context = run.context(metrics);
    using held = new BatchBuilder(context.account);
    using blocks = new HeldBlocks(run.allocator);
    const input = bounded(right.start(), context)[Symbol.asyncIterator]();
    async function* resumed(): Batches {
      yield held.batch;
      held.free();
      yield* { [Symbol.asyncIterator]: () => input };
    }
    try {
      if (!(await holdAll(context, input, held))) {
        const rows = await drained(run, metrics, blocks, resumed());
        const inputs = [chainOf(plan.left).start(), rows] as const;
        return yield* walk(run, metrics, spec, inputs, operators, (...cursors) => joinAsOf(...cursors, spec));
      }
      using indexer = new AsOfIndexer();
      const index = await timeOf(context, () => indexer.index(context, spec, held.batch));
      const left = find(plan.left);
      const rows = chainOf(left.op === 'sort' && left.limit === undefined ? left.input : left);
      const lookups = run.metrics.add(plan.id, 'as-of lookup');
      yield* rows.through({ op: 'as-of lookup', spec, index }, lookups, plan.schema).start(operators);
    } finally {
      await input.return?.();
    }
  });
}

/** Copies batches for as long as they and an index of them would fit, and tells whether that was all. */
async function holdAll(context: Context, input: AsyncIterator<Batch>, held: BatchBuilder): Promise<boolean> {
  using arena = new Arena(context.account);
  for (let next = await input.next(); !next.done; next = await input.next()) {
    held.append(arena, next.value);
    arena.reset();
    if (mustSpill(context, INDEX.times * held.bytes + INDEX.perRow * held.length)) return false;
  }
  return true;
}
