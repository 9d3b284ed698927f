import type { Batches } from '../../compute/column/column.js';
import { readSpillable, releaseSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { limit } from '../../ops/limit.js';
import { materialize } from '../../ops/materialize.js';
import type { BoundPlan, BoundStep } from '../../plan/bound/plan.js';
import { onFreshStack } from '../../streams/fresh-stack.js';
import { timeOf, waitedFor } from '../metrics/timing.js';
import { measured } from '../parallel/fragment.js';
import type { Run } from '../run/run.js';
import { aggregateFlow, sortedAggregateFlow } from './aggregate.js';
import { Flow, onAllThreads, onCallingThread, type Start } from './flow.js';
import { joinFlow } from './join.js';
import { orderedJoinFlow } from './ordered-join.js';
import { reshapingFlow } from './reshaping.js';
import { sortFlow } from './sort.js';
import { windowFlow } from './window.js';

/** The operators that carry out a plan. */
export function flowOf(run: Run, root: BoundPlan, read: (step: BoundStep<'scan'>) => Flow): Flow {
  const shared = new Map<number, Promise<SpillableBatches>>();

  function sharedFlow({ sharedId, input, schema }: BoundStep<'shared'>): Flow {
    const resume = run.metrics.resumer();
    async function fill(): Promise<SpillableBatches> {
      const flow = resume(() => build(input));
      const batches = onFreshStack(() => flow.batches());
      const metrics = resume(() => run.addMetrics('materialize', 'gathering'));
      run.grantMemory([metrics], 1 / 2);
      const context = run.context(metrics);
      const spillable = await timeOf(context, () => materialize(waitedFor(batches, context), context));
      run.defer(() => releaseSpillable(run.allocator, spillable));
      return spillable;
    }
    return new Flow(run, schema, async function* (operators) {
      if (!shared.has(sharedId)) shared.set(sharedId, fill());
      const spillable = await shared.get(sharedId)!;
      const metrics = resume(() => run.addMetrics('replay'));
      const replay = async function* (): Batches {
        const context = run.context(metrics);
        for (const batch of readSpillable(context, spillable, 'again')) {
          yield batch;
          await context.pause();
        }
      };
      yield* onAllThreads(run, metrics, replay(), operators);
    });
  }

  function streamedFlow({ input, schema }: BoundStep<'shared'>): Flow {
    const resume = run.metrics.resumer();
    return new Flow(run, schema, (operators) => onFreshStack(() => resume(() => build(input)).start(operators)));
  }

  function build(plan: BoundPlan): Flow {
    return run.metrics.post(plan, () => operatorsOf(plan));
  }

  function operatorsOf(plan: BoundPlan): Flow {
    const { schema } = plan;
    switch (plan.op) {
      case 'scan':
        return read(plan);
      case 'filter': {
        const input = build(plan.input);
        return input.through({ op: 'filter', condition: plan.condition }, schema, input.narrow);
      }
      case 'project': {
        const input = build(plan.input);
        return input.through({ op: 'project', expressions: plan.expressions }, schema, (column, conditions) => {
          const source = plan.expressions[schema.findIndex(({ name }) => name === column)];
          if (source?.op === 'column') input.narrow(source.name, conditions);
        });
      }
      case 'expand':
      case 'if empty':
      case 'explode':
      case 'sample':
        return reshapingFlow(run, plan, build(plan.input));
      case 'limit': {
        const input = build(plan.input);
        const context = run.context(run.addMetrics('limit'));
        return new Flow(run, schema, (operators) =>
          onCallingThread(
            run,
            measured(limit(waitedFor(input.batches(), context), context, plan.count, plan.offset), context),
            operators,
          ),
        );
      }
      case 'union': {
        const inputs = plan.inputs.map(build);
        const start: Start = async function* (operators) {
          for (const input of inputs) yield* onFreshStack(() => input.start(operators));
        };
        return new Flow(run, schema, start, (column, conditions) => {
          const place = schema.findIndex(({ name }) => name === column);
          for (const input of inputs) input.narrow(input.schema[place]!.name, conditions);
        });
      }
      case 'sort': {
        const [input, top] = [build(plan.input), plan.perGroup];
        return sortFlow(run, plan, top ? input.through({ op: 'top per group', top }, schema) : input);
      }
      case 'window':
        return windowFlow(run, plan, build(plan.input));
      case 'aggregate':
        return (plan.sorted ? sortedAggregateFlow : aggregateFlow)(run, plan, build(plan.input));
      case 'join':
        return joinFlow(run, plan, build);
      case 'ordered join':
        return orderedJoinFlow(run, plan, build(plan.left), build(plan.right));
      case 'shared':
        return plan.streams ? streamedFlow(plan) : sharedFlow(plan);
    }
  }

  return build(root);
}
