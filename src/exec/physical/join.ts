import type { Batches } from '../../compute/column/column.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import { type JoinTable, TableBuilder, tableBytes } from '../../compute/join/table.js';
import { bitsFor, type Partitioning } from '../../compute/spill/partitioner.js';
import { concatSpillable, readSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import { type Collected, fitsWhole } from '../../ops/join/build.js';
import { dynamicFiltersOf } from '../../ops/join/dynamic-filters.js';
import { isFruitful, type PartitionPair } from '../../ops/join/partition-pair.js';
import { partitionSide } from '../../ops/join/partitioner.js';
import { leftovers } from '../../ops/join/probe.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../../plan/bound/plan.js';
import { pushDynamicFilters } from '../../plan/rules/dynamic-filters.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { timeOf } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import type { PhysicalOperator } from '../parallel/fragment.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { Run } from '../run/run.js';
import { Flow, onAllThreads } from './flow.js';
import { Holdings } from './holdings.js';
import { inInputOrder } from './input-order.js';

const LEAST_BITS = 5;
/** Of a build side that does not fit, partitions are held up to this part of the allowance. Dealing out needs the rest. */
const HELD_SHARE = 0.35;
/** Joining a pair of partitions takes about this many times as long as decoding their bytes. */
const JOIN_COST = 2;

/** Which rows of the left and of the right side come out alone. */
const ALONE = {
  inner: ['none', 'none'],
  left: ['unmatched', 'none'],
  right: ['none', 'unmatched'],
  full: ['unmatched', 'unmatched'],
  semi: ['matched', 'none'],
  anti: ['unmatched', 'none'],
  mark: ['marked', 'none'],
} as const;

export function specOf(plan: BoundStep<'join'>): JoinSpec {
  const [left, right] = (['left', 'right'] as const).map((name, index) => ({
    side: { schema: plan[name].schema, keys: plan.keys.map((pair) => pair[name]) },
    alone: ALONE[plan.type][index]!,
  }));
  const [probe, build] = plan.build === 'right' ? [left!, right!] : [right!, left!];
  return {
    probe: probe.side,
    build: build.side,
    where: plan.where,
    pairs: !['semi', 'anti', 'mark'].includes(plan.type),
    probeRows: probe.alone,
    buildRows: build.alone as JoinSpec['buildRows'],
    output: plan.schema,
    unknown: 'never',
  };
}

/** The build side once it has been read: all of it, and if it does not fit, its partitions. */
interface BuildSide {
  readonly all: SpillableBatches;
  readonly partitions: readonly SpillableBatches[] | undefined;
  readonly hasNullKey: boolean;
}

async function readBuildSide(
  run: Run,
  flow: Flow,
  operator: PhysicalOperator,
  spec: JoinSpec,
  partitioning: Partitioning,
  holdings: Holdings,
): Promise<BuildSide> {
  const results: Collected[] = [];
  await flow.drain<Collected>(operator, (result) => {
    results.push(result);
    holdings.add([result.loose]);
  });
  const context = run.context(operator.metrics);
  const loose = concatSpillable(results.map((result) => result.loose));
  const divided = results.flatMap(({ partitions }) => (partitions ? [partitions] : []));
  const hasNullKey = results.some((result) => result.hasNullKey);
  if (divided.length === 0 && (loose.rows === 0 || fitsWhole(loose, context.account.allowance)))
    return { all: loose, partitions: undefined, hasNullKey };
  divided.push(await partitionSide(context, spec.build, partitioning, loose));
  holdings.free();
  const partitions = divided[0]!.map((_, index) => concatSpillable(divided.map((spillables) => spillables[index]!)));
  return { all: concatSpillable(partitions), partitions, hasNullKey };
}

/** How many of the first partitions fit in `room` together. */
function partitionsThatFit(partitions: readonly SpillableBatches[], room: number): number {
  let bytes = 0;
  const count = partitions.findIndex((spillable) => {
    bytes += tableBytes(spillable);
    return bytes > room;
  });
  return count < 0 ? partitions.length : count;
}

async function makeTable(
  run: Run,
  metrics: MetricsHandle,
  builder: TableBuilder,
  spillable: SpillableBatches,
  holdings: Holdings,
): Promise<JoinTable> {
  const context = run.context(metrics);
  for (const batch of readSpillable(context, spillable, 'last')) {
    builder.add(batch, spillable);
    await context.pause();
  }
  holdings.free();
  return builder.finish(context.account.allowance / 2);
}

function joinPairs(
  run: Run,
  spec: JoinSpec,
  pairs: readonly PartitionPair[],
  operators: readonly PhysicalOperator[],
): Batches {
  const source = spillableSplits(
    pairs.filter((pair) => isFruitful(spec, pair)),
    ({ build, probe }) => [build, probe],
    JOIN_COST,
  );
  const metrics = run.addMetrics('join partitions', 'gathering');
  return exchange(run, source, {
    input: { kind: 'join partitions', spec },
    metrics,
    operators,
    settings: run.settings,
  });
}

/** The probe side's operators are made only once the build side has been seen, so that its keys can filter them. */
export function joinFlow(run: Run, plan: BoundStep<'join'>, flowOf: (plan: BoundPlan) => Flow): Flow {
  const [probePlan, buildPlan] = plan.build === 'right' ? [plan.left, plan.right] : [plan.right, plan.left];
  const planned = specOf(plan);
  const bits = plan.keys.length === 0 ? 0 : bitsFor(2 * (plan.estimatedBytes ?? 0), run.partitionBytes, LEAST_BITS);
  const partitioning = { level: 0, bits };
  const buildFlow = flowOf(buildPlan);
  const collect = buildFlow.operator({
    op: 'join build',
    side: planned.build,
    partitioning,
    watchNulls: plan.type === 'mark',
  });
  const context = run.context(collect.metrics);
  const resume = run.metrics.resumer();

  return new Flow(run, plan.schema, async function* (operators) {
    const holdings = new Holdings(run);
    const builder = new TableBuilder(context, planned.build);
    const bitmaps = new Arena(context.account);
    try {
      const { all, partitions, hasNullKey } = await readBuildSide(
        run,
        buildFlow,
        collect,
        planned,
        partitioning,
        holdings,
      );
      const spec: JoinSpec = { ...planned, unknown: hasNullKey ? 'always' : all.rows > 0 ? 'for null keys' : 'never' };
      if (!isFruitful(spec, { build: all, probe: { rows: 1 } })) return;
      let filters: BoundExpression[] = [];
      if (run.options.tuning.optimize && (spec.probeRows === 'none' || spec.probeRows === 'matched')) {
        filters = await dynamicFiltersOf(context, bitmaps, spec, readSpillable(context, all, 'again'), all.rows);
      }
      const held = partitions ? partitionsThatFit(partitions, HELD_SHARE * context.account.allowance) : 0;
      const table = await timeOf(context, () =>
        makeTable(
          run,
          collect.metrics,
          builder,
          partitions ? concatSpillable(partitions.slice(0, held)) : all,
          holdings,
        ),
      );

      const overflow = partitions && { ...partitioning, held };

      async function* meet(probeFlow: Flow, output: Schema, after: readonly PhysicalOperator[]): Batches {
        const whole = { ...spec, probe: { ...spec.probe, schema: probeFlow.schema }, output };
        const probe = resume(() => probeFlow.operator({ op: 'join', spec: whole, table, overflow }));
        const later: (readonly SpillableBatches[])[] = [];
        run.listen(probe.metrics, (spillables: SpillableBatches[]) => later.push(spillables));
        yield* probeFlow.start([probe, ...after]);
        if (spec.buildRows !== 'none') {
          const metrics = resume(() => run.addMetrics('join leftovers'));
          yield* onAllThreads(run, metrics, leftovers(run.context(metrics), whole, table), after);
        }
        builder.free();
        bitmaps.clear();
        if (!partitions) return;
        const pairs = partitions.map((build, index) => ({
          build,
          probe: concatSpillable(later.map((spillables) => spillables[index]!)),
        }));
        yield* resume(() => joinPairs(run, whole, pairs.slice(held), after));
      }

      const probeFlow = resume(() => flowOf(pushDynamicFilters(probePlan, filters)));
      // Partitions come out one after another, so only a table of the whole build side keeps the order by itself.
      if (partitions && plan.keepsOrder)
        yield* resume(() => inInputOrder(run, probeFlow, plan.schema, meet)).start(operators);
      else yield* meet(probeFlow, plan.schema, operators);
    } finally {
      holdings.free();
      builder.free();
      bitmaps.clear();
    }
  });
}
