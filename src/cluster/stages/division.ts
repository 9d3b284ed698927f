// A division is rows that have not been computed yet, with the tasks that would compute them.

import type { PartitionRange } from '../../compute/spill/ordered-blocks.js';
import { keysOf as groupKeysOf } from '../../plan/bound/aggregates.js';
import { columnsOf } from '../../plan/bound/expressions.js';
import type { BoundExpression, BoundPlan, UnaryNode } from '../../plan/bound/plan.js';
import { definitionsOf, passThrough, project } from '../../plan/bound/projections.js';
import { carriedBy } from '../../plan/nodes/definitions.js';
import { pruneColumns } from '../../plan/rules/prune-columns.js';
import type { Schema } from '../../types/data-type.js';
import type { SealedStage, StageTask } from './stage.js';

/** Tasks that run the same plan. */
export interface TaskGroup {
  readonly plan: BoundPlan;
  readonly tasks: readonly StageTask[];
}

export interface Division {
  /** The order of the rows is that of the groups, of their tasks, and then that within each task. */
  readonly groups: readonly TaskGroup[];
  /** Rows that are equal in all the columns of any of these sets are in one task. */
  readonly keys?: readonly (readonly string[])[] | undefined;
  /** Set if the rows are just what this stage has written, in their order. */
  readonly stage?: SealedStage | undefined;
  /** As in a `PlannedStage`. */
  readonly notes?: readonly string[] | undefined;
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

export function tasksOf({ groups }: Division): StageTask[] {
  return groups.flatMap(({ tasks }) => tasks);
}

export function schemaOf({ groups }: Division): Schema {
  return groups[0]!.plan.schema;
}

export function isOneTask({ groups }: Division): boolean {
  return groups.length === 1 && groups[0]!.tasks.length === 1;
}

export function bytesOfTasks(tasks: readonly StageTask[]): number {
  return sum(tasks.map(({ bytes }) => bytes));
}

/** One task that reads what all of these do. */
export function mergeTasks(tasks: readonly StageTask[]): StageTask {
  return {
    slices: Object.fromEntries(tasks.flatMap(({ slices }) => Object.entries(slices))),
    bytes: bytesOfTasks(tasks),
  };
}

/** The same tasks, with further steps after their plans. Nothing is then known of their rows. */
export function mapPlans({ groups, notes }: Division, extend: (plan: BoundPlan) => BoundPlan): Division {
  return { groups: groups.map(({ plan, tasks }) => ({ plan: extend(plan), tasks })), notes };
}

export function withNote(rows: Division, note: string): Division {
  return { ...rows, notes: [...(rows.notes ?? []), note] };
}

/** Only the tasks that pass a test, which is given the place of each. One must. */
export function pickTasks({ groups, notes }: Division, keeps: (place: number) => boolean): Division {
  let place = 0;
  const picked = groups.map(({ plan, tasks }) => ({ plan, tasks: tasks.filter(() => keeps(place++)) }));
  return { groups: picked.filter(({ tasks }) => tasks.length > 0), notes };
}

/** The names of some keys, as a division's `keys`, if all are columns. */
export function asColumns(keys: readonly BoundExpression[]): string[][] {
  const names = keys.flatMap((key) => (key.op === 'column' ? [key.name] : []));
  return names.length === keys.length ? [names] : [];
}

/** The names under which a step puts out the columns of its input that it leaves unchanged. */
export function namesAcross(step: UnaryNode): Map<string, string> {
  const definitions =
    step.op === 'project'
      ? definitionsOf(step)
      : step.op === 'aggregate'
        ? groupKeysOf(step)
        : passThrough(carriedBy(step));
  return new Map(
    definitions.flatMap(([name, source]) => (source.op === 'column' ? [[source.name, name] as const] : [])),
  );
}

/** Has each task run a step on its own rows. */
export function inEachTask(rows: Division, step: UnaryNode): Division {
  const renamed = namesAcross(step);
  const keys = rows.keys?.filter((names) => names.every((name) => renamed.has(name)));
  return {
    ...mapPlans(rows, (input) => ({ ...step, input })),
    keys: keys?.map((names) => names.map((name) => renamed.get(name)!)),
  };
}

/** A stage ends with its last task. While it has few, their number should be one that the usual numbers of workers divide. */
const EVEN_COUNTS = [1, 2, 4, 6, 8, 12, 16, 24, 32];

/** How many tasks share some bytes, with at most `target` for each. */
export function taskCountFor(bytes: number, target: number): number {
  const least = Math.ceil(bytes / target);
  return EVEN_COUNTS.find((count) => count >= least) ?? least;
}

/** Cuts a sequence of sizes into runs of neighbours that add up to about the same, and to about `target` at most. */
export function packNeighbours(sizes: readonly number[], target: number): PartitionRange[] {
  const runs: PartitionRange[] = [];
  const total = sum(sizes);
  const count = taskCountFor(total, target);
  // Each run aims at an even share of what is left, so that the last is no smaller than the others.
  let [first, held, left] = [0, 0, total];
  for (const [place, size] of sizes.entries()) {
    const even = Math.min(target, left / Math.max(1, count - runs.length));
    if (held > 0 && size > 0 && held + size / 2 > even) {
      runs.push({ first, end: place });
      [first, held, left] = [place, 0, left - held];
    }
    held += size;
  }
  return [...runs, { first, end: sizes.length }];
}

/** The rows of each division in turn, as a union with this schema. Neighbours that are small share a task. */
export function concatenate(parts: readonly Division[], schema: Schema, taskSize: number): Division {
  const runs: { readonly groups: TaskGroup[]; bytes: number }[] = [];
  for (const group of parts.flatMap(({ groups }) => groups)) {
    const bytes = group.tasks.length === 1 ? group.tasks[0]!.bytes : Infinity;
    if (!(runs.at(-1) && runs.at(-1)!.bytes + bytes <= taskSize)) runs.push({ groups: [], bytes: 0 });
    runs.at(-1)!.groups.push(group);
    runs.at(-1)!.bytes += bytes;
  }
  const groups = runs.map(({ groups: own }): TaskGroup => {
    const plan: BoundPlan = { op: 'union', inputs: own.map(({ plan }) => plan), schema };
    return { plan, tasks: own.length === 1 ? own[0]!.tasks : [mergeTasks(own.flatMap(({ tasks }) => tasks))] };
  });
  return { groups, notes: parts.flatMap(({ notes }) => notes ?? []) };
}

/** Has each task join its own rows to all those of `other`, which is one task. */
export function broadcastTo(
  rows: Division,
  other: Division,
  join: (own: BoundPlan, all: BoundPlan) => BoundPlan,
): Division {
  const [{ plan: all, tasks: reads }] = other.groups as [TaskGroup];
  const groups = rows.groups.map(({ plan, tasks }) => ({
    plan: join(plan, all),
    tasks: tasks.map((task) => ({ ...mergeTasks([task, ...reads]), bytes: task.bytes })),
  }));
  const joined = { groups, notes: rows.notes };
  return isOneTask(joined) ? joined : withNote(joined, 'broadcasts one side of a join');
}

/** The same tasks, which compute only the columns that some expressions read. */
export function withColumnsFor(rows: Division, expressions: readonly BoundExpression[]): Division {
  const used = columnsOf(expressions);
  const columns = passThrough(schemaOf(rows).filter(({ name }) => used.has(name)));
  return mapPlans(rows, (plan) => pruneColumns(project(plan, columns)));
}
