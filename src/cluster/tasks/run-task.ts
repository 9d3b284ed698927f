// One attempt at a task: it runs its plan, writes the rows where its stage says, and then a report of what it has written.

import { randomInt } from 'node:crypto';
import type { Batches } from '../../compute/column/column.js';
import { localSteps } from '../../compute/join/steps.js';
import { OperatorChain, onAllThreads } from '../../exec/executor/operator-chain.js';
import { materializeAll } from '../../exec/executor/shared.js';
import { NO_NODE } from '../../exec/metrics/run-metrics.js';
import type { PhysicalOperator } from '../../exec/parallel/operators.js';
import { SPLIT_NUMBERS } from '../../exec/run/run.js';
import type { KeySample } from '../../exec/shuffle/key-sample.js';
import { KeySampler } from '../../exec/shuffle/key-sample.js';
import type { ShuffleFile } from '../../exec/shuffle/write-shuffle.js';
import { writeInOrder, writePartitioned } from '../../exec/shuffle/write-shuffle.js';
import { Arena } from '../../memory/arena.js';
import { MIB } from '../../memory/sizes.js';
import { describeKeys } from '../../ops/join/dynamic-filters.js';
import type { BoundExpression, BuildKeys } from '../../plan/bound/plan.js';
import type { OutputFile } from '../outputs/task-files.js';
import { TaskFiles } from '../outputs/task-files.js';
import type { TaskOrder, WorkCounts } from '../protocol/protocol.js';
import type { TaskAttempt } from '../run/files.js';
import { attemptFileName, freshFileName, pageName, receiptFor, TASKS_PER_PAGE } from '../run/files.js';
import type { OperationScope } from '../run/scope.js';
import { checkFingerprint, whileOpen } from '../run/scope.js';
import type { PinnedTarget } from '../run/state.js';
import type { Rejections, StageOutput, StageTask, StoredBitmap } from '../stages/stage.js';
import type { TaskPlan } from './open-task.js';
import { openTask } from './open-task.js';
import { PlanLoader } from './portable.js';

/** A section of rows that are not partitioned is this part of a task's input, so that later tasks can be made even. */
const SECTION = 1 / 4;
/** The tasks of a stage together sample about so many keys, and each at least a few. */
const SAMPLE = { keys: 16_384, least: 8 };
/** A key bitmap takes at most a sixteenth of this, and every task of the probe side loads it. */
const KEY_FILTER_ALLOWANCE = 128 * MIB;

/** Some neighbouring tasks of a stage. */
export interface TaskPage {
  readonly fingerprint: string;
  /** Of the whole stage. */
  readonly taskCount: number;
  readonly output: StageOutput;
  /** Set if that is a table's files. */
  readonly target: PinnedTarget | undefined;
  readonly plans: readonly TaskPlan[];
  readonly tasks: readonly { readonly plan: number; readonly slices: StageTask['slices'] }[];
}

/** What one attempt has written. */
export interface TaskReport {
  readonly rows: number;
  readonly rejections: Rejections;
  readonly shuffle?: ShuffleFile;
  readonly sample?: KeySample | undefined;
  readonly keyFilters?: readonly BuildKeys[];
  readonly files?: readonly OutputFile[];
}

export async function runTask(scope: OperationScope, { stage, index }: TaskOrder): Promise<TaskResult> {
  const { run, scratch, job } = scope;
  const page = await scratch.readJson<TaskPage>(pageName(stage, index));
  checkFingerprint(job, page.fingerprint);
  const { plan: place, slices } = page.tasks[index % TASKS_PER_PAGE]!;
  const [plan, { output }] = [page.plans[place]!, page];
  await new PlanLoader(scope).load([plan, output]);
  const count = Math.floor(SPLIT_NUMBERS / page.taskCount);
  run.splitNumbers = { first: index * count, count };

  const attempt = { stage, task: index, attempt: randomInt(2 ** 32) };
  const files = output.kind === 'files' ? await TaskFiles.open(scope, output.output, page.target, attempt) : undefined;
  if (output.kind === 'rows' || output.kind === 'partitions') scratch.expectLargeFile();
  async function write(): Promise<TaskResult> {
    const rejections: Rejections = {};
    const all = await openTask(scope, plan, slices, rejections);
    const { top } = output;
    const rows = top
      ? all.through({ op: 'top per group', top }, run.metrics.add(NO_NODE, 'top per group', 'blocking'))
      : all;
    const { shuffledBytes = 0, ...written } = files
      ? { files: await files.write(rows) }
      : await writeToScratch(scope, page, attempt, rows);
    const report: TaskReport = { ...written, rejections, rows: run.metrics.output.rows };
    const receipt = receiptFor(attempt.attempt, await scratch.writeJson(attemptFileName(attempt, 'report'), report));
    return { receipt, counts: { rows: files ? report.rows : 0, shuffledBytes } };
  }
  return whileOpen(scope, write, (failure) => files?.undo(failure));
}

export interface TaskResult {
  readonly receipt: string;
  readonly counts: Partial<WorkCounts>;
}

type Written = Omit<TaskReport, 'rows' | 'rejections'> & { readonly shuffledBytes?: number };

async function writeToScratch(
  scope: OperationScope,
  { output, taskCount }: TaskPage,
  attempt: TaskAttempt,
  all: OperatorChain,
): Promise<Written> {
  const { run, scratch, job } = scope;
  if (output.kind === 'key filters') return { keyFilters: await writeKeyFilters(scope, all, output.filters) };
  const keys = 'sample' in output && output.sample;
  const sample = keys ? new KeySampler(keys, Math.max(SAMPLE.least, SAMPLE.keys / taskCount)) : undefined;
  const metrics = run.metrics.add(NO_NODE, 'sample');
  const sampled = (operators: readonly PhysicalOperator[]): Batches =>
    onAllThreads(run, metrics, sample!.watch(all.start(), run.context(metrics), all.schema), operators);
  const rows = sample ? new OperatorChain(all.schema, sampled) : all;
  if (output.kind === 'count') {
    for await (const { length } of rows.start()) run.metrics.countRows(length);
    return { sample };
  }
  const writer = await scratch.open(attemptFileName(attempt, 'rows'));
  const target = { compresses: scratch.isRemote, write: writer.write };
  const shuffle =
    output.kind === 'partitions'
      ? await writePartitioned(run, rows, output.partitioning, output.keepsOrder, target)
      : await writeInOrder(run, rows, SECTION * job.request.taskSize, target);
  return { shuffle, sample, shuffledBytes: (await writer.finish()).size };
}

async function writeKeyFilters(
  { run, scratch }: OperationScope,
  build: OperatorChain,
  filters: readonly (readonly BoundExpression[])[],
): Promise<BuildKeys[]> {
  const rows = await materializeAll(run, NO_NODE, build.start());
  const context = run.context(run.metrics.add(NO_NODE, 'key filters'));
  context.account.allowance = Math.min(KEY_FILTER_ALLOWANCE, run.budget.fairShare() / 2);
  using bitmaps = new Arena(context.account);
  using arena = new Arena(context.account);
  const { schema } = build;
  const stored: BuildKeys[] = [];
  for (const { bitmap, known } of await describeKeys(
    context,
    bitmaps,
    { schema, filters },
    [rows],
    rows.rows,
    localSteps(context, arena),
  )) {
    const writer = await scratch.open(freshFileName('keys'));
    await writer.write(arena.heap.bytes(bitmap.bits, (bitmap.mask + 1) / 8));
    stored.push({ bitmap: { ...bitmap, file: await writer.finish() } as StoredBitmap, known });
  }
  return stored;
}
