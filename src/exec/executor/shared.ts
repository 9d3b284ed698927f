import type { Batches } from '../../compute/column/column.js';
import { releaseSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { materialize, replay } from '../../ops/materialize.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import type { PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import type { Run } from '../run/run.js';
import { type Execution, OperatorChain, onAllThreads } from './operator-chain.js';

/** Runs rows to their end, and holds them in the heap or on disk until the run closes. */
export async function materializeAll(run: Run, id: number, batches: Batches): Promise<SpillableBatches> {
  const metrics = run.metrics.add(id, 'materialize', 'blocking');
  run.memory.grant([metrics], PORTIONS.materialize);
  const context = run.context(metrics);
  const rows = await timeOf(context, () => materialize(waitedFor(batches, context), context));
  run.defer(() => releaseSpillable(run.allocator, rows));
  return rows;
}

/** One use of a shared input. The first to start materializes it, under the input's id, and every use replays it. */
export function sharedChain(
  { run, chainOf }: Execution,
  { id, input, schema }: PhysicalNode<'shared'>,
  materialized: Map<number, Promise<SpillableBatches>>,
): OperatorChain {
  return new OperatorChain(schema, async function* (operators) {
    if (!materialized.has(input.id)) {
      const chain = chainOf(input);
      const batches = onFreshStack(() => chain.start());
      materialized.set(input.id, materializeAll(run, id, batches));
    }
    const rows = await materialized.get(input.id)!;
    const metrics = run.metrics.add(id, 'replay');
    yield* onAllThreads(run, metrics, replay(run.context(metrics), rows, 'again'), operators);
  });
}
