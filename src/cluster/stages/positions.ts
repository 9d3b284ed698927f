// The steps that go by how many rows have come before.

import type { BoundPlan, BoundStep } from '../../plan/bound/plan.js';
import type { Divider } from './divider.js';
import type { Division, TaskGroup } from './division.js';
import { concatenate, inEachTask, isOneTask, pickTasks, tasksOf, withColumnsFor } from './division.js';

/**
 * A limit runs its input's first task, and then as many more as seem to have the missing rows. So that the stages are few and
 * a wrong guess costs little, the number lies between these powers of how many stages have run.
 */
const GROWTH = { least: 2, most: 8 };

/** A task, with how many rows the earlier ones give and how many it does. */
interface PlacedTask extends TaskGroup {
  readonly before: number;
  readonly rows: number;
}

async function placeTasks({ exchanges }: Divider, given: Division, like: BoundPlan): Promise<PlacedTask[]> {
  const rows = exchanges.isRepeatable(given) ? given : await exchanges.materialize(given, like);
  const { taskRows } = await exchanges.run(withColumnsFor(rows, []), { kind: 'count' }, like);
  let before = 0;
  return rows.groups
    .flatMap(({ plan, tasks }) => tasks.map((task) => ({ plan, tasks: [task] })))
    .map((group, place) => {
      before += taskRows![place]!;
      return { ...group, before: before - taskRows![place]!, rows: taskRows![place]! };
    });
}

export async function divideLimit(divider: Divider, step: BoundStep<'limit'>): Promise<Division> {
  const { exchanges } = divider;
  const { schema, offset, count } = step;
  if (count === 0) return exchanges.empty(schema);
  const input = await divider.divide(step.input);
  if (isOneTask(input)) return inEachTask(input, step);

  const wanted = offset + count;
  const written: Division[] = [];
  const total = tasksOf(input).length;
  for (let [first, size, found] = [0, 1, 0]; first < total && found < wanted; first += size) {
    const likely = found > 0 ? Math.ceil((first * (wanted - found)) / found) : Infinity;
    size = Math.min(Math.max(likely, GROWTH.least ** (written.length - 1)), GROWTH.most ** written.length);
    const some = pickTasks(input, (place) => place >= first && place < first + size);
    const stage = await exchanges.write(inEachTask(some, { ...step, offset: 0, count: wanted - found }), step);
    written.push(exchanges.read(stage, schema));
    found += stage.rows;
  }
  const candidates = concatenate(written, schema, divider.taskSize);
  if (isOneTask(candidates)) return inEachTask(candidates, step);

  const groups = (await placeTasks(divider, candidates, step))
    .filter(({ before, rows }) => before < wanted && before + rows > offset)
    .map(({ plan, tasks, before }) => {
      const skipped = Math.max(0, offset - before);
      return { plan: { ...step, input: plan, offset: skipped, count: wanted - before - skipped }, tasks };
    });
  return groups.length > 0 ? { groups } : exchanges.empty(schema);
}

export async function divideSample(divider: Divider, step: BoundStep<'sample'>): Promise<Division> {
  const rows = await divider.divide(step.input);
  if (isOneTask(rows)) return inEachTask(rows, step);
  const placed = await placeTasks(divider, rows, step.input);
  return { groups: placed.map(({ plan, tasks, before }) => ({ plan: { ...step, input: plan, before }, tasks })) };
}

export async function divideIfEmpty(divider: Divider, step: BoundStep<'if empty'>): Promise<Division> {
  const given = await divider.divide(step.input);
  const rows = isOneTask(given) ? given : await divider.exchanges.materialize(given, step.input);
  // Rows in scratch have several tasks only if there are some.
  return isOneTask(rows) ? inEachTask(rows, step) : rows;
}
