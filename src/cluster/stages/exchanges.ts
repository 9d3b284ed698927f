// The ways in which rows pass from the tasks of one stage to those of the next.

import type { RowsSize } from '../../ops/repartition.js';
import { stepsBeneath } from '../../plan/bound/inputs.js';
import type { BoundExpression, BoundPlan } from '../../plan/bound/plan.js';
import type { TopRows } from '../../plan/bound/window.js';
import { rowWidth } from '../../plan/estimates/estimate.js';
import type { Estimator } from '../../plan/nodes/definitions.js';
import { postOrder } from '../../plan/post-order.js';
import type { Schema } from '../../types/data-type.js';
import type { JobRequest } from '../protocol/protocol.js';
import type { Division } from './division.js';
import { asColumns, bytesOfTasks, isOneTask, schemaOf, sum, taskCountFor, tasksOf, withNote } from './division.js';
import type { PartitionedRows } from './partition-tasks.js';
import { partitionTasks, SPLIT_NOTE, WHOLE } from './partition-tasks.js';
import type { SealedStage, StageOutput, StageSource } from './stage.js';
import { checkTaskCount, MOST_PARTITIONS } from './stage.js';

/** Exploding steps can make much of a small input, so a shuffle has at least so many partitions. */
const LEAST_BITS = 4;
/** Rows take more room in memory than in their files, and a task should have several partitions, to even them out. */
const PARTITIONS_PER_TASK = 8;

/** Has a stage run, and gives what it has measured. `estimate` is a guess at that, for a plan that is only explained. */
export type RunStage = (rows: Division, output: StageOutput, estimate: () => RowsSize) => Promise<SealedStage>;

/** What a job is divided by. */
export interface DividingContext extends Pick<JobRequest, 'taskSize' | 'broadcastSize'> {
  /** By their ids. Shuffles are added as they are planned. */
  readonly sources: StageSource[];
  readonly runStage: RunStage;
  readonly estimateOf: Estimator;
  newSourceId(): number;
}

export class Exchanges {
  readonly #context: DividingContext;
  readonly #numbers = new Map<SealedStage, number>();

  constructor(context: DividingContext) {
    this.#context = context;
  }

  /** Whether one task may take all further steps of some rows, since that is no more than a task's work. */
  isSmall(rows: Division): boolean {
    return isOneTask(rows) && tasksOf(rows)[0]!.bytes <= this.#context.taskSize;
  }

  /** Runs a stage, whose rows are about those of the step `like`. */
  async run(rows: Division, output: StageOutput, like: BoundPlan, times = 1): Promise<SealedStage> {
    const estimate = (): RowsSize => {
      const guess = this.#context.estimateOf(like);
      const bytes = guess.known ? times * guess.rows * rowWidth(guess, like.schema) : bytesOfTasks(tasksOf(rows));
      return { rows: times * guess.rows, bytes };
    };
    const stage = await this.#context.runStage(rows, output, estimate);
    this.#numbers.set(stage, this.#numbers.size + 1);
    return stage;
  }

  /** The bits of the number of partitions for an input of about so many bytes. */
  bitsFor(bytes: number): number {
    const wanted = Math.ceil(Math.log2((PARTITIONS_PER_TASK * bytes) / this.#context.taskSize));
    return Math.min(Math.max(wanted, LEAST_BITS), Math.log2(MOST_PARTITIONS));
  }

  /** A stage's rows as the input of later tasks. Its partitions may be split where `maySplit` says so. */
  partitionsOf(
    stage: SealedStage,
    schema: Schema,
    maySplit: (partition: number) => boolean = () => false,
  ): PartitionedRows {
    const { index, bytes } = stage;
    const source = this.#context.newSourceId();
    this.#context.sources[source] = { kind: 'shuffle', schema, index };
    const number = this.#numbers.get(stage);
    return {
      plan: { op: 'scan', source, label: number ? `stage ${number}` : 'no rows', schema, filters: [] },
      bytes,
      mostParts: (partition) => (maySplit(partition) ? (index?.sections ?? 1) : 1),
      slices: (slice) => ({ [source]: slice }),
    };
  }

  /** Tasks that each read some partitions. */
  divide(rows: PartitionedRows): Division {
    const { tasks, isSplit } = partitionTasks([rows], this.#context.taskSize);
    return { groups: [{ plan: rows.plan, tasks }], notes: isSplit ? [SPLIT_NOTE] : [] };
  }

  /** All the rows of a stage, in one task. */
  readAll(stage: SealedStage, schema: Schema): Division {
    const { plan, bytes, slices } = this.partitionsOf(stage, schema);
    const task = { slices: slices({ first: 0, end: bytes.length, part: WHOLE }), bytes: sum(bytes) };
    return { groups: [{ plan, tasks: [task] }] };
  }

  /** The rows of a stage that has not partitioned them, in their order, and in tasks of the usual size. */
  read(stage: SealedStage, schema: Schema): Division {
    const { plan, bytes, slices, mostParts } = this.partitionsOf(stage, schema, () => true);
    const count = Math.min(mostParts(0), taskCountFor(sum(bytes), this.#context.taskSize));
    const tasks = Array.from({ length: checkTaskCount(count) }, (_, part) => ({
      slices: slices({ first: 0, end: 1, part: [part, count] }),
      bytes: sum(bytes) / count,
    }));
    return { groups: [{ plan, tasks }], stage };
  }

  /** A task that gives no rows. */
  empty(schema: Schema): Division {
    return this.readAll({ name: '', rows: 0, bytes: [0] }, schema);
  }

  /** Has rows written to scratch, unless they are there. They are about those of `like`. */
  async write(rows: Division, like: BoundPlan): Promise<SealedStage> {
    return rows.stage ?? this.run(rows, { kind: 'rows' }, like);
  }

  /** The same rows, once they are in scratch and their size is known. */
  async materialize(rows: Division, like: BoundPlan): Promise<Division> {
    return this.read(await this.write(rows, like), schemaOf(rows));
  }

  /** The same rows in one task, for a step that cannot be divided. `what` names that step. */
  async gather(rows: Division, like: BoundPlan, what: string): Promise<Division> {
    const all = isOneTask(rows) ? rows : this.readAll(await this.write(rows, like), schemaOf(rows));
    return withNote(all, `one task, since ${what} cannot be divided`);
  }

  /** Whether rows with equal keys are in one task already, and the tasks are worth keeping. */
  areTogether(rows: Division, keys: readonly BoundExpression[]): boolean {
    const names = new Set(keys.flatMap((key) => (key.op === 'column' ? [key.name] : [])));
    return this.isSmall(rows) || (rows.keys ?? []).some((own) => own.every((name) => names.has(name)));
  }

  /** The same rows, with those of equal keys in one task, and in their order. */
  async bringTogether(
    rows: Division,
    like: BoundPlan,
    keys: readonly BoundExpression[],
    top?: TopRows,
  ): Promise<Division> {
    if (this.areTogether(rows, keys)) return rows;
    const partitioning = {
      kind: 'hash',
      keys,
      bits: this.bitsFor(bytesOfTasks(tasksOf(rows))),
      purpose: 'grouping',
    } as const;
    const stage = await this.run(rows, { kind: 'partitions', partitioning, keepsOrder: !top, top }, like);
    return { ...this.divide(this.partitionsOf(stage, schemaOf(rows))), keys: asColumns(keys) };
  }

  /** Whether the tasks are cheap to run once more for only some columns, and are sure to give the same rows again. */
  isRepeatable({ groups }: Division): boolean {
    const { sources } = this.#context;
    const isCheap = (step: BoundPlan): boolean => {
      if (step.op !== 'scan') return step.op === 'filter' || step.op === 'project' || step.op === 'union';
      const source = sources[step.source]!;
      return source.kind === 'table' ? source.isRepeatable : source.kind === 'range' || source.kind === 'shuffle';
    };
    return postOrder(
      groups.map(({ plan }) => plan),
      stepsBeneath,
    ).every(isCheap);
  }
}
