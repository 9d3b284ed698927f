// Tables that are partitioned by the same hash of their keys are joined bucket by bucket, without a shuffle.

import { groupBy } from '../../io/table/members.js';
import type { FilePart, PinnedFile } from '../../io/table/pinned.js';
import type { Join, JoinSide } from '../../plan/bound/joins.js';
import { SIDES } from '../../plan/bound/joins.js';
import type { BoundExpression, BoundPlan } from '../../plan/bound/plan.js';
import { namesOf } from '../../types/data-type.js';
import type { Divider } from './divider.js';
import { namesAcross, sum } from './division.js';
import type { PartitionedRows } from './partition-tasks.js';

/** Says that the rows of a plan with one value of `column` all come from one bucket of each table beneath it. */
interface Bucketing {
  readonly column: string;
  /** The same for bucketings that put equal values in the same bucket. */
  readonly scheme: string;
  readonly tables: readonly BucketedTable[];
}

interface BucketedTable {
  readonly source: number;
  readonly files: ReadonlyMap<number, readonly PinnedFile[]>;
}

function bucketingsOfTable(source: number, files: readonly PinnedFile[]): Bucketing[] {
  return (files[0]?.buckets ?? []).flatMap(([column, type, count]) => {
    const bucketOf = ({ buckets }: PinnedFile): number | undefined =>
      buckets?.find((own) => own[0] === column && own[1] === type && own[2] === count)?.[3];
    const byBucket = groupBy(files, bucketOf);
    if (byBucket.has(undefined)) return [];
    return [{ column, scheme: `${count} ${type}`, tables: [{ source, files: byBucket as BucketedTable['files'] }] }];
  });
}

/** The column that a key is, perhaps as a wider integer. */
function columnIn(key: BoundExpression): string | undefined {
  const isWidened = key.op === 'cast' && key.type.kind === 'int' && key.args[0].type.kind === 'int' && !key.lenient;
  const inner = isWidened ? key.args[0] : key;
  return inner.op === 'column' ? inner.name : undefined;
}

function matching(divider: Divider, join: Join, depth: number): Record<JoinSide, Bucketing> | undefined {
  if (join.type === 'mark' || join.keepsOrder) return undefined;
  const lefts = bucketingsOf(divider, join.left, depth);
  const rights = lefts.length > 0 ? bucketingsOf(divider, join.right, depth) : [];
  for (const key of join.keys) {
    for (const left of lefts.filter(({ column }) => column === columnIn(key.left))) {
      const right = rights.find(({ column, scheme }) => column === columnIn(key.right) && scheme === left.scheme);
      if (right) return { left, right };
    }
  }
  return undefined;
}

/** Each join looks no further down than this, which keeps a long chain of them quick to plan. */
const MOST_DEPTH = 16;

function bucketingsOf(divider: Divider, plan: BoundPlan, depth: number): Bucketing[] {
  if (depth === MOST_DEPTH) return [];
  if (plan.op === 'scan') return bucketingsOfTable(plan.source, divider.filesOf(plan.source) ?? []);
  if (plan.op === 'filter' || plan.op === 'project') {
    const renamed = namesAcross(plan);
    const kept = bucketingsOf(divider, plan.input, depth + 1).filter(({ column }) => renamed.has(column));
    return kept.map((bucketing) => ({ ...bucketing, column: renamed.get(bucketing.column)! }));
  }
  const sides = plan.op === 'join' ? matching(divider, plan, depth + 1) : undefined;
  const names = namesOf(plan.schema);
  const both = sides ? [sides.left, sides.right] : [];
  return both
    .filter(({ column }) => names.has(column))
    .map((side) => ({ ...side, tables: both.flatMap(({ tables }) => tables) }));
}

/** Some of a bucket's files, which have about one of so many even parts of its bytes. */
function partOfFiles(files: readonly PinnedFile[], [part, count]: FilePart): PinnedFile[] {
  const total = sum(files.map(({ size }) => size)) + 1;
  let before = 0;
  return files.filter(({ size }) => {
    before += size;
    return Math.floor(((before - size) * count) / total) === part;
  });
}

/** The sides of a join by their buckets, if they are bucketed alike. `maySplit` tells whose buckets may be read in parts. */
export function bucketedSides(
  divider: Divider,
  join: Join,
  maySplit: (side: JoinSide) => boolean,
): Record<JoinSide, PartitionedRows> | undefined {
  const sides = matching(divider, join, 0);
  if (!sides) return undefined;
  const buckets = [...new Set(SIDES.flatMap((side) => sides[side].tables.flatMap(({ files }) => [...files.keys()])))];
  function partitioned(side: JoinSide): PartitionedRows {
    const { tables } = sides![side];
    const filesIn = ({ files }: BucketedTable, first: number, end = first + 1): PinnedFile[] =>
      buckets.slice(first, end).flatMap((bucket) => files.get(bucket) ?? []);
    return {
      plan: join[side],
      bytes: buckets.map((_, place) => sum(tables.flatMap((table) => filesIn(table, place)).map(({ size }) => size))),
      mostParts: (place) => (maySplit(side) && tables.length === 1 ? filesIn(tables[0]!, place).length : 1),
      slices: ({ first, end, part }) =>
        Object.fromEntries(
          tables.map((table) => [table.source, { files: partOfFiles(filesIn(table, first, end), part) }]),
        ),
    };
  }
  return { left: partitioned('left'), right: partitioned('right') };
}
