// Hash joins. The build side is written first, and its measured size decides whether every task gets all of it, or the
// probe side is shuffled too.

import { filterBy, isNull } from '../../plan/bound/conditions.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { Join, JoinSide } from '../../plan/bound/joins.js';
import { isPadded, keepsUnmatched, OTHER_SIDE, putsOutPairs, SIDES } from '../../plan/bound/joins.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { passThrough, project } from '../../plan/bound/projections.js';
import { ascending, ORDINAL } from '../../plan/bound/sorts.js';
import { shareMatched } from '../../plan/estimates/join-size.js';
import { freshName } from '../../plan/fresh-name.js';
import { keyFilters, mayJoin, pushDynamicFilters } from '../../plan/rules/dynamic-filters.js';
import type { Field } from '../../types/data-type.js';
import { INT64, namesOf } from '../../types/data-type.js';
import { bucketedSides } from './buckets.js';
import type { Divider } from './divider.js';
import type { Division } from './division.js';
import { asColumns, broadcastTo, inEachTask, mapPlans, schemaOf, sum, withColumnsFor, withNote } from './division.js';
import type { PartitionedRows } from './partition-tasks.js';
import { partitionTasks, SPLIT_NOTE } from './partition-tasks.js';
import { inRanges } from './sorts.js';
import type { SealedStage } from './stage.js';

/** One task reads all of a build side for its keys, if that is no more than so many tasks' input. */
const MOST_SURVEYED = 4;
/** Keys that are thought to match more than this share of the probe side are not worth that. */
const MOST_MATCHED = 0.9;

/** Whether several tasks may be given the same rows of a side, which holds if none of its rows comes out alone. */
function mayRepeat({ type }: Join, side: JoinSide): boolean {
  return !keepsUnmatched(type, side) && (side === 'right' || putsOutPairs(type));
}

const keysOn = ({ keys }: Join, side: JoinSide): BoundExpression[] => keys.map((key) => key[side]);

export async function divideJoin(divider: Divider, given: Join): Promise<Division> {
  const { exchanges, broadcastSize } = divider;
  if (given.keys.length === 0) return divideWithoutKeys(divider, given);
  const [build, probe] = [given.build, OTHER_SIDE[given.build]];
  const mayBroadcast = (bytes: number): boolean => mayRepeat(given, build) && bytes <= broadcastSize;
  const bucketed = bucketedSides(divider, given, (side) => mayRepeat(given, OTHER_SIDE[side]));
  if (bucketed && !mayBroadcast(divider.inputBytes(given[build])))
    return withNote(joinPartitions(divider, given, bucketed), 'joins bucket by bucket, without a shuffle');

  const bits = exchanges.bitsFor(Math.max(...SIDES.map((side) => divider.inputBytes(given[side]))));
  const shuffle = (rows: Division, side: JoinSide): Promise<SealedStage> => {
    const partitioning = { kind: 'hash', keys: keysOn(given, side), bits, purpose: 'join' } as const;
    return exchanges.run(rows, { kind: 'partitions', partitioning, keepsOrder: false }, given[side]);
  };
  const buildRows = await divider.divide(given[build]);
  const { stage: written } = buildRows;
  const built = written && mayBroadcast(sum(written.bytes)) ? written : await shuffle(buildRows, build);
  if (built.rows === 0 && !keepsUnmatched(given.type, probe)) return exchanges.empty(given.schema);

  const join = await withKeyFilters(divider, given, built);
  const probeRows = await divider.divide(join[probe]);
  const bytes = sum(built.bytes);
  if (mayBroadcast(bytes) || (exchanges.isSmall(probeRows) && bytes <= divider.taskSize))
    return broadcast(divider, join, built, probeRows);

  const place: Field = {
    name: freshName('place', new Set(namesOf([...join.left.schema, ...join.right.schema, ...join.schema]))),
    type: INT64,
    nullable: false,
  };
  const numbering = project(join[probe], [...passThrough(join[probe].schema), [place.name, ORDINAL]]);
  const probing = join.keepsOrder ? inEachTask(probeRows, numbering) : probeRows;
  const stages = { [build]: built, [probe]: await shuffle(probing, probe) } as Record<JoinSide, SealedStage>;
  const partitioned = (side: JoinSide): PartitionedRows =>
    exchanges.partitionsOf(stages[side], schemaOf(side === build ? buildRows : probing), () =>
      mayRepeat(join, OTHER_SIDE[side]),
    );
  const wholeRight = join.type === 'mark' ? await describeRight(divider, join, built) : undefined;
  const shuffled: Join = { ...join, isFiltered: true, keepsOrder: false, wholeRight };
  const sides = { left: partitioned('left'), right: partitioned('right') };
  if (!join.keepsOrder) return joinPartitions(divider, shuffled, sides);

  const rows = joinPartitions(divider, { ...shuffled, schema: [...join.schema, place] }, sides);
  const keys = [ascending(columnReference(place))];
  const sorted = mapPlans(await inRanges(divider, rows, join, keys), (input) => ({
    op: 'sort',
    input,
    keys,
    schema: input.schema,
  }));
  return inEachTask(sorted, project(join, passThrough(join.schema)));
}

/** Gives each task of the probe side all the rows of the build side. */
function broadcast(divider: Divider, join: Join, built: SealedStage, probeRows: Division): Division {
  const [build, probe] = [join.build, OTHER_SIDE[join.build]];
  const rows = broadcastTo(probeRows, divider.exchanges.readAll(built, join[build].schema), (own, all) => ({
    ...join,
    [probe]: own,
    [build]: all,
    estimatedBytes: sum(built.bytes),
  }));
  const names = namesOf(join.schema);
  const keys = isPadded(join.type, probe) ? [] : probeRows.keys?.filter((own) => own.every((name) => names.has(name)));
  return { ...rows, keys };
}

/** Joins sides that are partitioned alike, and holds the smaller. */
function joinPartitions(divider: Divider, join: Join, sides: Record<JoinSide, PartitionedRows>): Division {
  const { tasks, isSplit } = partitionTasks([sides.left, sides.right], divider.taskSize);
  const build = join.type !== 'mark' && sum(sides.left.bytes) < sum(sides.right.bytes) ? 'left' : 'right';
  const estimatedBytes = sum(sides[build].bytes) / tasks.length;
  const plan: Join = { ...join, left: sides.left.plan, right: sides.right.plan, build, estimatedBytes };
  if (isSplit) return { groups: [{ plan, tasks }], notes: [SPLIT_NOTE] };
  // Rows with a null key may be in any task.
  const hasNoNulls = (side: JoinSide): boolean =>
    !isPadded(join.type, side) &&
    (!keepsUnmatched(join.type, side) || keysOn(join, side).every(({ nullable }) => !nullable));
  const names = namesOf(join.schema);
  const keys = SIDES.filter(hasNoNulls).flatMap((side) => asColumns(keysOn(join, side)));
  return { groups: [{ plan, tasks }], keys: keys.filter((own) => own.every((name) => names.has(name))) };
}

/** Every row must meet every other, so one side is broadcast, however large it is. */
async function divideWithoutKeys(divider: Divider, given: Join): Promise<Division> {
  const { exchanges } = divider;
  const build = [given.build, OTHER_SIDE[given.build]].find((side) => mayRepeat(given, side)) ?? given.build;
  const [join, probe] = [{ ...given, build }, given[OTHER_SIDE[build]]];
  const built = await exchanges.write(await divider.divide(join[build]), join[build]);
  const rows = await divider.divide(probe);
  return broadcast(
    divider,
    join,
    built,
    mayRepeat(join, build) ? rows : await exchanges.gather(rows, probe, 'a full join without keys'),
  );
}

/** The join with the build side's keys as filters within its probe side, where those are likely to pay. */
async function withKeyFilters(divider: Divider, join: Join, built: SealedStage): Promise<Join> {
  const { exchanges, estimateOf, taskSize } = divider;
  const [build, probe] = [join.build, OTHER_SIDE[join.build]];
  const filters = keyFilters(join);
  const sides = { left: estimateOf(join.left), right: estimateOf(join.right) };
  const isSelective =
    !sides[build].known ||
    shareMatched(join, probe, { ...sides, [build]: { ...sides[build], rows: built.rows } }) < MOST_MATCHED;
  const isWorthIt = divider.inputBytes(join[probe]) > taskSize && sum(built.bytes) <= MOST_SURVEYED * taskSize;
  if (filters.length === 0 || !isSelective || !isWorthIt) return join;

  const rows = withColumnsFor(exchanges.readAll(built, join[build].schema), keysOn(join, build));
  const output = { kind: 'key filters', filters: filters.map((keys) => keys[build]) } as const;
  const { keyFilters: described } = await exchanges.run(rows, output, join[build]);
  // The slots of a task's own dynamic filters are not negative.
  const conditions = filters.map((keys, at) => ({
    ...mayJoin(keys[probe], -1 - divider.newSourceId()),
    keys: described![at],
  }));
  return { ...join, [probe]: pushDynamicFilters(join[probe], conditions), isFiltered: true };
}

/** A `mark` is null instead of false if any row of the right side has a null key, whichever task has that row. */
async function describeRight({ exchanges }: Divider, join: Join, built: SealedStage): Promise<Join['wholeRight']> {
  const [key] = keysOn(join, 'right') as [BoundExpression];
  if (!key.nullable) return { hasRows: built.rows > 0, hasNullKey: false };
  const rows = exchanges.divide(exchanges.partitionsOf(built, join.right.schema));
  const nulls = withColumnsFor(
    mapPlans(rows, (plan) => filterBy(plan, isNull(key))),
    [],
  );
  return { hasRows: built.rows > 0, hasNullKey: (await exchanges.run(nulls, { kind: 'count' }, join.right)).rows > 0 };
}
