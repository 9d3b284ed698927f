// The one workflow that runs every job. It knows nothing of plans, which activities make, so it seldom changes.

import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  ChildWorkflowCancellationType,
  continueAsNew,
  defineQuery,
  defineSignal,
  executeChild,
  getExternalWorkflowHandle,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { OperationRunner } from '../cluster/protocol/coordinator.js';
import { Coordinator } from '../cluster/protocol/coordinator.js';
import type { JobStats, Tally } from '../cluster/protocol/job-stats.js';
import { addTallies, NO_COUNTS } from '../cluster/protocol/job-stats.js';
import type { RunName } from '../cluster/protocol/protocol.js';
import type { ActivitySettings, FailureDetails, JobActivities, WorkflowInput } from './messages.js';
import { AFTERMATH, STATS_QUERY } from './messages.js';

/** A task takes about six events, and Temporal warns of a history with 10,240. So a larger stage has child workflows. */
const TASKS = { inParent: 500, inChild: 1000 };
/** Temporal advises no more than 500 pending activities. */
const PENDING = { tasks: 500, children: 2 };
/** A child tells its parent of its progress after so many tasks. */
const TASKS_PER_SIGNAL = 100;
/** Lost workers are found by their heartbeats, so this only ends a task that never would. */
const LONGEST_ATTEMPT = '24 hours';

const NO_TALLY: Tally = { counts: NO_COUNTS, tasks: 0, retries: 0 };
const statsQuery = defineQuery<JobStats>(STATS_QUERY);
const tallySignal = defineSignal<[Tally]>('tally');

/** `summary` is what Temporal's UI shows beside an activity. */
function activities({ heartbeatTimeoutMs, attempts }: ActivitySettings, summary: string): JobActivities {
  return proxyActivities<JobActivities>({
    summary,
    startToCloseTimeout: LONGEST_ATTEMPT,
    heartbeatTimeout: heartbeatTimeoutMs,
    retry: { maximumAttempts: attempts, maximumInterval: '1 minute' },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** Does some work for each number below `count`, so many at once. After a failure it cancels the rest, and waits for them. */
async function mapUpTo<Result>(
  count: number,
  atOnce: number,
  work: (index: number) => Promise<Result>,
): Promise<Result[]> {
  const scope = new CancellationScope();
  const results: Result[] = [];
  const failures: unknown[] = [];
  let next = 0;
  async function takeTurns(): Promise<void> {
    try {
      for (let index = next++; index < count; index = next++) results[index] = await work(index);
    } catch (failure) {
      failures.push(failure);
      scope.cancel();
    }
  }
  await scope.run(() => Promise.all(Array.from({ length: Math.min(count, atOnce) }, takeTurns)));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** Some neighbouring tasks of a stage. */
interface TaskRange extends RunName {
  readonly settings: ActivitySettings;
  readonly stage: string;
  readonly title: string;
  readonly first: number;
  readonly count: number;
}

function runRange(
  { settings, title, first, count, ...order }: TaskRange,
  atOnce: number,
  onDone: (tally: Tally) => unknown,
): Promise<string[]> {
  const { runTask } = activities(settings, title);
  return mapUpTo(count, atOnce, async (place) => {
    const { receipt, ...tally } = await runTask({ ...order, index: first + place }, settings.clientKey);
    await onDone({ ...tally, tasks: 1 });
    return receipt;
  });
}

/** Runs a part of a large stage, and gives the receipts. */
export async function spillwayTasks(range: TaskRange): Promise<string[]> {
  const parent = getExternalWorkflowHandle(workflowInfo().parent!.workflowId);
  let [untold, left] = [NO_TALLY, range.count];
  return runRange(range, PENDING.tasks / PENDING.children, (tally) => {
    const all = addTallies(untold, tally);
    const isDue = --left % TASKS_PER_SIGNAL === 0;
    untold = isDue ? NO_TALLY : all;
    return isDue && parent.signal(tallySignal, all);
  });
}

function runnerFor(settings: ActivitySettings, stagesSoFar: () => number): OperationRunner {
  const { clientKey } = settings;
  const scope = CancellationScope.current();
  return {
    plan: (request) => activities(settings, 'Plan').plan(request, clientKey),
    seal: (order) => activities(settings, `Seal stage ${stagesSoFar()}`).seal(order, clientKey),
    commit: (order) =>
      CancellationScope.nonCancellable(() =>
        activities(settings, `Commit output ${order.output + 1}`).commit(order, clientKey),
      ),
    cleanUp: (order) =>
      CancellationScope.nonCancellable(() => activities(settings, 'Clean up').cleanUp(order, clientKey)),
    async runTasks(run, { id, name, tasks }, onDone) {
      const whole = { ...run, settings, stage: id, title: `Stage ${stagesSoFar()}: ${name}` };
      if (tasks <= TASKS.inParent) return runRange({ ...whole, first: 0, count: tasks }, PENDING.tasks, onDone);
      setHandler(tallySignal, onDone);
      const receipts = await mapUpTo(Math.ceil(tasks / TASKS.inChild), PENDING.children, (child) => {
        const first = child * TASKS.inChild;
        return executeChild(spillwayTasks, {
          args: [{ ...whole, first, count: Math.min(TASKS.inChild, tasks - first) }],
          workflowId: `${run.run}/stage-${stagesSoFar()}/tasks-${first}`,
          staticSummary: whole.title,
          cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
        });
      });
      return receipts.flat();
    },
    isUndone(failure) {
      const cause = failure instanceof ActivityFailure && failure.cause;
      return (
        cause instanceof ApplicationFailure && (cause.details?.[0] as FailureDetails | undefined)?.isUndone === true
      );
    },
    throwIfCancelled() {
      if (scope.consideredCancelled) throw new CancelledFailure('The job was cancelled.');
    },
    wantsPause: () => workflowInfo().continueAsNewSuggested && !scope.consideredCancelled,
  };
}

export async function spillwayJob({ settings, progress }: WorkflowInput): Promise<JobStats> {
  const coordinator: Coordinator = new Coordinator(
    runnerFor(settings, () => coordinator.stats.stages.length),
    progress,
  );
  setHandler(statsQuery, () => coordinator.stats);
  await coordinator.run().catch((cause: Error) => {
    const message = coordinator.aftermath.join(' ');
    throw message ? ApplicationFailure.create({ type: AFTERMATH, message, cause, nonRetryable: true }) : cause;
  });
  return coordinator.stats.done
    ? coordinator.stats
    : continueAsNew<typeof spillwayJob>({ settings, progress: coordinator.progress });
}
