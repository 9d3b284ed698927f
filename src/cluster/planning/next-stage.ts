// Takes a run one stage further.

import { invalidPlan } from '../../errors/messages.js';
import { pause } from '../../exec/rewriting.js';
import { mapOrdered } from '../../streams/map-ordered.js';
import type { RunPosition } from '../protocol/protocol.js';
import { freshFileName, newStageId, pageName, TASKS_PER_PAGE } from '../run/files.js';
import type { OperationScope } from '../run/scope.js';
import type { RunState } from '../run/state.js';
import type { Division, TaskGroup } from '../stages/division.js';
import { tasksOf } from '../stages/division.js';
import type { StageOutput, StageSource } from '../stages/stage.js';
import { checkTaskCount } from '../stages/stage.js';
import type { TaskPlan } from '../tasks/open-task.js';
import { taskPlanOf } from '../tasks/open-task.js';
import { PlanWriter } from '../tasks/portable.js';
import type { TaskPage } from '../tasks/run-task.js';
import type { JobPlanning } from './plan-job.js';
import { planJob } from './plan-job.js';
import { stageName } from './stage-names.js';

/** So many pages of tasks are written at once. */
const CONCURRENCY = 8;

/** Planning has come to a stage that has not run, and ends there. */
class StageDue extends Error {}

async function writeStage(
  scope: OperationScope,
  { fingerprint, outputs }: RunState,
  rows: Division,
  output: StageOutput,
  sources: readonly StageSource[],
): Promise<string> {
  const id = newStageId(output.kind === 'files' ? output.output : undefined);
  const all = rows.groups.flatMap((group) => group.tasks.map(({ slices }) => ({ group, slices })));
  const target = output.kind === 'files' ? outputs[output.output]!.target : undefined;
  const writer = new PlanWriter(scope);
  await writer.prepare(output);

  async function* pages(): AsyncGenerator<[string, TaskPage]> {
    let plans = new Map<TaskGroup, TaskPlan>();
    for (let first = 0; first < all.length; first += TASKS_PER_PAGE) {
      const own = all.slice(first, first + TASKS_PER_PAGE);
      const earlier = plans;
      plans = new Map();
      for (const group of new Set(own.map(({ group }) => group))) {
        plans.set(group, earlier.get(group) ?? taskPlanOf(scope.run, group.plan, sources));
        if (!earlier.has(group)) await writer.prepare(plans.get(group)!);
      }
      const groups = [...plans.keys()];
      const tasks = own.map(({ group, slices }) => ({ plan: groups.indexOf(group), slices }));
      yield [
        pageName(id, first),
        { fingerprint, taskCount: all.length, output, target, plans: [...plans.values()], tasks },
      ];
      await pause(scope.run);
    }
  }
  for await (const _ of mapOrdered(pages(), ([name, page]) => writer.write(name, page), { concurrency: CONCURRENCY }));
  return id;
}

/** Plans up to the first stage that `state` does not have, and writes that stage's tasks and the new state. */
export async function planNextStage(scope: OperationScope, state: RunState): Promise<RunPosition> {
  let passed = 0;
  state.running = undefined;
  const runStage: JobPlanning['runStage'] = async (rows, output, sources) => {
    const name = stageName(rows, output, sources);
    const sealed = state.stages[passed++];
    if (sealed?.name === name) return sealed;
    if (sealed)
      throw invalidPlan(
        'This worker has planned other stages than an earlier one. All must run the same version of Spillway.',
      );
    const tasks = checkTaskCount(tasksOf(rows).length);
    state.running = {
      id: await writeStage(scope, state, rows, output, sources),
      name,
      notes: [...new Set(rows.notes)],
      tasks,
    };
    throw new StageDue();
  };
  await planJob(scope, { state, explains: false, runStage }).catch((error: unknown) => {
    if (!(error instanceof StageDue)) throw error;
  });
  const file = await scope.scratch.writeJson(freshFileName('state'), state);
  return { state: file, next: state.running, outputs: state.outputs.length };
}
