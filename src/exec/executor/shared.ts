import type { Batches } from '../../compute/column/column.js';
import { releaseSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { materialize, replay } from '../../ops/materialize.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import { inputsOfNode, type NodeRef, type PhysicalNode } from '../physical/plan.js';
import { PORTIONS } from '../run/memory-policy.js';
import type { Run } from '../run/run.js';
import { type Execution, OperatorChain, onAllThreads } from './operator-chain.js';
import type { Pacing } from './pacing.js';
import { Tee, usesBeneath } from './tee.js';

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

/** Gives the chain of a use of a shared input that several results depend on, which streams to them. */
export function teedChains(
  { run, find, chainOf }: Execution,
  results: readonly NodeRef[],
  pacing: Pacing,
): (node: PhysicalNode<'shared'>) => OperatorChain | undefined {
  const inputsOf = (node: PhysicalNode): PhysicalNode[] => (node.op === 'scan' ? [] : inputsOfNode(node).map(find));
  const inputs = usesBeneath(results.map(find), inputsOf, (node) =>
    node.op === 'shared' && !node.streams ? node.input.id : undefined,
  );
  const tees = new Map<number, Tee>();
  return ({ id, input, schema }) => {
    const uses = inputs.get(input.id)!;
    if (new Set([...uses.values()].flat()).size === 1) return undefined;
    if (!tees.has(input.id)) {
      tees.set(input.id, new Tee(run, id, () => chainOf(input), pacing));
      tees.get(input.id)!.expect(uses);
    }
    return new OperatorChain(schema, (operators) => {
      const metrics = run.metrics.add(id, 'replay');
      return onAllThreads(run, metrics, tees.get(input.id)!.read(id, run.context(metrics)), operators);
    });
  };
}
