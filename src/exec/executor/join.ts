// Runs the two nodes of a hash join. docs/architecture.md gives an account of its three phases, under "Joins".
// Whatever the size and skew of the input, a driver holds at most one table and one buffer of partitions.

import type { JoinInput } from '../../compute/join/keys.js';
import type { JoinSpec } from '../../compute/join/prober.js';
import { rangeConditionOf, withTree } from '../../compute/join/range-condition.js';
import { localSteps, type StepRunner } from '../../compute/join/steps.js';
import { TableBuilder, tableBytes } from '../../compute/join/table.js';
import { bitsFor } from '../../compute/spill/partitioner.js';
import { concatSpillable, divideSpillable, type SpillableBatches } from '../../compute/spill/spillable-batches.js';
import { Arena } from '../../memory/arena.js';
import type { HashPartitioning } from '../../ops/hash-partitioner.js';
import { type BuildRows, fitsWhole } from '../../ops/join/build.js';
import { describeKeys } from '../../ops/join/dynamic-filters.js';
import { canGiveRows } from '../../ops/join/partition-pair.js';
import { leftovers } from '../../ops/join/probe.js';
import { columnReference } from '../../plan/bound/expressions.js';
import { OTHER_SIDE } from '../../plan/bound/joins.js';
import { ORDINAL } from '../../plan/bound/sorts.js';
import { freshName } from '../../plan/fresh-name.js';
import { type Field, INT64, namesOf, type Schema } from '../../types/data-type.js';
import { timeOf } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { spillableSplits } from '../parallel/split-source.js';
import type { NodeRef, PhysicalNode } from '../physical/plan.js';
import type { Run } from '../run/run.js';
import { stepsOnAllThreads } from './join-steps.js';
import { type Execution, exhaust, OperatorChain, onAllThreads } from './operator-chain.js';
import { PartitionMerger } from './partitions.js';
import { selected } from './scan.js';
import { sorted } from './sort.js';

/** A build side with keys that does not fit has at least 32 partitions, since its estimate may be far too low. */
const LEAST_BITS = 5;
/** Of a build side that does not fit, the table holds up to this part of the allowance. Partitioning needs the rest. */
const HELD_SHARE = 0.35;
/** A table of less than this part of the partitions saves less than its memory does in the buffers of the others. */
const LEAST_HELD = 1 / 8;
/** Joining a pair of partitions takes about this many times as long as decoding their bytes. */
const JOIN_COST = 2;
/** A smaller table is made sooner by the calling thread than the others can be told of it. */
const SHARED_BUILD_ROWS = 250_000;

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

export function specOf(plan: Omit<PhysicalNode<'join probe'>, 'op'>): JoinSpec {
  const [left, right] = (['left', 'right'] as const).map((name, index) => ({
    side: { schema: plan[name].schema, keys: plan.keys.map((pair) => pair[name]) },
    alone: ALONE[plan.type][index]!,
  }));
  const [probe, build] = plan.build === 'right' ? [left!, right!] : [right!, left!];
  const pairs = !['semi', 'anti', 'mark'].includes(plan.type);
  const range = plan.where && rangeConditionOf(plan.where, build.side.schema, probe.side.schema);
  return {
    probe: probe.side,
    build: { ...build.side, range: range && !pairs && build.alone !== 'none' ? withTree(range) : range },
    where: plan.where,
    pairs,
    probeRows: probe.alone,
    buildRows: build.alone as JoinSpec['buildRows'],
    output: plan.schema,
    unknown: 'never',
  };
}

/** How many of the first partitions to hold in a table that fits `room`. */
function partitionsThatFit(partitions: readonly SpillableBatches[], side: JoinInput, room: number): number {
  let bytes = 0;
  const count = partitions.findIndex((spillable) => {
    bytes += tableBytes(spillable, side);
    return bytes > room;
  });
  if (count < 0) return partitions.length;
  return count < LEAST_HELD * partitions.length ? 0 : count;
}

export function joinChain(execution: Execution, node: PhysicalNode<'join probe'>): OperatorChain {
  const { run, find, chainOf, buildKeys } = execution;
  const build = find(node[node.build]) as PhysicalNode<'join build'>;
  const planned = specOf(node);
  const bits = node.keys.length === 0 ? 0 : bitsFor(node.estimatedBytes ?? 0, run.memory.partitionBytes, LEAST_BITS);
  const partitioning: HashPartitioning = { level: 0, bits, ...planned.build, purpose: 'join' };
  const buildChain = chainOf(build.input);
  const buildMetrics = run.metrics.add(build.id, 'join build', 'blocking');
  const context = run.context(buildMetrics);

  return new OperatorChain(node.schema, async function* (operators) {
    using merger = new PartitionMerger(run.allocator);
    using builder = new TableBuilder(context, planned.build);
    using bitmaps = new Arena(context.account);
    using scratch = new Arena(context.account);

    // Phase 1: materialize the build side, fill the slots of the dynamic filters, and make the table.
    let hasNullKey = false;
    const merge = (rows: BuildRows): void => {
      merger.merge(rows);
      hasNullKey ||= rows.hasNullKey;
    };
    const watchNulls = node.type === 'mark';
    await exhaust(buildChain.through({ op: 'join build', partitioning, watchNulls, merge }, buildMetrics).start());
    const { all, partitions } = await merger.finish(context, partitioning, (size) =>
      fitsWhole(size, planned.build, context.account.allowance),
    );
    const right = node.wholeRight ?? { hasNullKey, hasRows: all.rows > 0 };
    const unknown = right.hasNullKey ? 'always' : right.hasRows ? 'for null keys' : 'never';
    const spec: JoinSpec = { ...planned, unknown };
    if (!canGiveRows(spec, { build: all, probe: { rows: 1 } })) return;

    const stepsFor = ({ rows, largest }: SpillableBatches): StepRunner =>
      run.memory.threads > 1 && (rows >= SHARED_BUILD_ROWS || run.options.tuning.forceWorkers)
        ? stepsOnAllThreads(run, buildMetrics, largest)
        : localSteps(context, scratch);
    const { allowance } = context.account;
    const held = partitions ? partitionsThatFit(partitions, spec.build, HELD_SHARE * allowance) : 0;
    const table = await timeOf(context, async () => {
      const filtered = { schema: build.schema, filters: build.dynamicFilters.map(({ keys }) => keys) };
      const surveying = stepsFor(all);
      const parts = surveying.shared && all.rows > 0 ? divideSpillable(all) : [all];
      const described = await describeKeys(context, bitmaps, filtered, parts, all.rows, surveying);
      for (const [index, { slot }] of build.dynamicFilters.entries()) buildKeys.set(slot, described[index]!);

      const inTable = partitions ? concatSpillable(partitions.slice(0, held)) : all;
      const steps = stepsFor(inTable);
      await builder.addAll(inTable, steps, namesOf(node.schema));
      merger.free();
      return builder.finish(allowance / 2, steps);
    });
    scratch.free();
    const overflow = partitions && { level: 0, bits, held };

    const joined = (probe: OperatorChain, output: Schema): OperatorChain =>
      new OperatorChain(output, async function* (after) {
        // Phase 2: stream the probe side past the table, and then put out the table's rows that come out alone.
        const whole = { ...spec, probe: { ...spec.probe, schema: probe.schema }, output };
        const spilled: (readonly SpillableBatches[])[] = [];
        const probing = { op: 'join probe', spec: whole, table, overflow, merge: spilled.push.bind(spilled) } as const;
        yield* probe.through(probing, run.metrics.add(node.id, 'join', overflow && 'blocking'), output).start(after);
        if (spec.buildRows !== 'none') {
          const metrics = run.metrics.add(node.id, 'join leftovers');
          yield* onAllThreads(run, metrics, leftovers(run.context(metrics), whole, table), after);
        }
        builder.free();
        bitmaps.free();
        if (!partitions) return;

        // Phase 3: join each pair of partitions that the table did not hold, as a split of its own.
        const pairs = partitions
          .map((build, index) => ({ build, probe: concatSpillable(spilled.map((all) => all[index]!)) }))
          .filter((pair, index) => index >= held && canGiveRows(whole, pair));
        const splits = spillableSplits(pairs, (pair) => [pair.build, pair.probe], JOIN_COST);
        const metrics = run.metrics.add(node.id, 'join partitions', 'blocking');
        yield* exchange(run, splits, { input: { kind: 'join partitions', spec: whole }, metrics, operators: after });
      });

    const probe = chainOf(node[OTHER_SIDE[node.build]]);
    // Partitions come out one after another, so only a table of the whole build side keeps the order by itself.
    const rows = partitions && node.keepsOrder ? inInputOrder(run, node, probe, joined) : joined(probe, node.schema);
    yield* rows.start(operators);
  });
}

/** The rows of a join that loses their order, put back in it: they are numbered before the join, and sorted after. */
function inInputOrder(
  run: Run,
  { id, schema }: NodeRef,
  input: OperatorChain,
  join: (input: OperatorChain, output: Schema) => OperatorChain,
): OperatorChain {
  const name = freshName('place', new Set(namesOf([...input.schema, ...schema])));
  const place: Field = { name, type: INT64, nullable: false };
  const expressions = [...input.schema.map(columnReference), ORDINAL];
  const metrics = run.metrics.add(id, 'project');
  const numbered = input.through({ op: 'project', expressions }, metrics, [...input.schema, place]);
  const keys = [{ expression: columnReference(place), descending: false, nullsFirst: false }];
  return selected(run, id, sorted(run, { id, keys }, join(numbered, [...schema, place])), schema);
}
