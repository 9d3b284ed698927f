// Cuts a bound plan into stages, from the bottom up. Each stage is run before the steps above it are divided, so those
// are divided by what it has measured.

import { numbersBelow } from '../../io/store/file-list.js';
import { pruneFiles } from '../../io/table/file-pruning.js';
import type { PinnedFile } from '../../io/table/pinned.js';
import { pinnedConstants } from '../../io/table/pinned.js';
import type { Account } from '../../memory/account.js';
import { argumentsOf } from '../../plan/bound/expressions.js';
import { stepsBeneath } from '../../plan/bound/inputs.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../../plan/bound/plan.js';
import { cutDeepTrees, rewriteSteps } from '../../plan/bound/shared.js';
import type { Estimator } from '../../plan/nodes/definitions.js';
import { bottomUp, postOrder } from '../../plan/post-order.js';
import { forPruning } from '../../plan/statistics/pruning.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { JobRequest } from '../protocol/protocol.js';
import { divideAggregate } from './aggregates.js';
import type { Divider } from './divider.js';
import type { Division } from './division.js';
import { concatenate, inEachTask, isOneTask, mapPlans, mergeTasks, sum, tasksOf, withNote } from './division.js';
import type { RunStage } from './exchanges.js';
import { Exchanges } from './exchanges.js';
import { divideJoin } from './joins.js';
import { divideOrderedJoin } from './ordered-joins.js';
import { divideIfEmpty, divideLimit, divideSample } from './positions.js';
import type { JobInput } from './scans.js';
import { fileTasks, rangeTasks, sizeOfInput } from './scans.js';
import { divideSort, divideWindow } from './sorts.js';
import type { SealedStage, StageSource, StageTask } from './stage.js';

/** A plan that is only explained has no values for its scalars. */
const awaitsScalar = (condition: BoundExpression): boolean =>
  postOrder([condition], argumentsOf).some((node) => node.op === 'call' && node.fn === 'scalar');

export class StagePlanner implements Divider {
  readonly taskSize: number;
  readonly broadcastSize: number;
  readonly sources: StageSource[] = [];
  readonly runStage: RunStage;
  readonly estimateOf: Estimator;
  readonly exchanges: Exchanges;
  readonly #account: Account;
  readonly #inputs: JobInput[] = [];
  /** By their `sharedId`. */
  readonly #shared = new Map<number, SealedStage>();
  #ids = 0;

  constructor({ taskSize, broadcastSize }: JobRequest, runStage: RunStage, estimateOf: Estimator, account: Account) {
    this.taskSize = taskSize;
    this.broadcastSize = broadcastSize;
    this.runStage = runStage;
    this.estimateOf = estimateOf;
    this.exchanges = new Exchanges(this);
    this.#account = account;
  }

  newSourceId(): number {
    return this.#ids++;
  }

  /** Gives the id of a source that the binder has opened. */
  add(input: JobInput, source: StageSource): number {
    const id = this.newSourceId();
    this.#inputs[id] = input;
    this.sources[id] = source;
    return id;
  }

  filesOf(source: number): readonly PinnedFile[] | undefined {
    const input = this.#inputs[source];
    return input?.kind === 'table' ? input.files : undefined;
  }

  readonly inputBytes: (plan: BoundPlan) => number = bottomUp(stepsBeneath, (step) =>
    step.op === 'scan' ? sizeOfInput(this.#inputs[step.source]!) : sum(stepsBeneath(step).map(this.inputBytes)),
  );

  /** Whether a plan has a step that other plans may use too, or a callback whose input has several tasks. */
  readonly #isTied: (plan: BoundPlan) => boolean = bottomUp(stepsBeneath, (step) =>
    step.op === 'shared' && !step.streams
      ? true
      : this.#isDividedAlready(step) || stepsBeneath(step).some(this.#isTied),
  );

  #isDividedAlready(step: BoundPlan): boolean {
    const input = step.op === 'scan' ? this.#inputs[step.source] : undefined;
    return input?.kind === 'callback' && !isOneTask(input.rows);
  }

  /** As `divide`, for a plan whose shared steps have no use outside it. If it is small, it is one task. */
  divideAll(plan: BoundPlan): Promise<Division> {
    const scans = postOrder([plan], stepsBeneath).filter((step) => step.op === 'scan');
    const isSmall =
      sum(scans.map(this.inputBytes)) <= this.taskSize && !scans.some((scan) => this.#isDividedAlready(scan));
    return isSmall ? this.inOneTask(plan) : this.divide(plan);
  }

  /** A whole plan as one task. With `alone`, it depends on no stage, and computes its subplans itself. */
  async inOneTask(plan: BoundPlan, alone = false): Promise<Division> {
    const tasks: StageTask[] = [];
    const notes: string[] = [];
    const divided = new Map<BoundPlan, BoundPlan>();
    for (const step of postOrder([plan], stepsBeneath)) {
      if (step.op !== 'scan') continue;
      const rows =
        alone && step.subplan
          ? this.#over(step, await this.inOneTask(step.subplan, true))
          : await this.#scan(step, Infinity);
      divided.set(step, rows.groups[0]!.plan);
      tasks.push(...tasksOf(rows));
      notes.push(...(rows.notes ?? []));
    }
    const whole = rewriteSteps(plan, (step) => divided.get(step) ?? step);
    return { groups: [{ plan: whole, tasks: [mergeTasks(tasks)] }], notes };
  }

  async divide(plan: BoundPlan): Promise<Division> {
    // The wait also empties the stack, which a long plan would otherwise overflow.
    await yieldIfDue();
    if (plan.op !== 'scan' && this.inputBytes(plan) <= this.taskSize && !this.#isTied(plan))
      return this.inOneTask(plan);
    switch (plan.op) {
      case 'scan':
        return this.#scan(plan, this.taskSize);
      case 'filter':
      case 'project':
      case 'expand':
      case 'explode':
      case 'limit values':
        return inEachTask(await this.divide(plan.input), plan);
      case 'union':
        return this.#union(plan);
      case 'shared':
        return plan.streams ? this.divide(plan.input) : this.#replay(plan);
      case 'aggregate':
        return divideAggregate(this, plan);
      case 'join':
        return divideJoin(this, plan);
      case 'ordered join':
        return divideOrderedJoin(this, plan);
      case 'sort':
        return divideSort(this, plan);
      case 'window':
        return divideWindow(this, plan);
      case 'limit':
        return divideLimit(this, plan);
      case 'sample':
        return divideSample(this, plan);
      case 'if empty':
        return divideIfEmpty(this, plan);
      case 'outputs':
        throw new Error('Outputs have no rows.');
    }
  }

  /** A scan whose subplan has these tasks. */
  #over(scan: BoundStep<'scan'>, rows: Division): Division {
    return mapPlans(rows, (subplan) => ({ ...scan, subplan: cutDeepTrees(subplan) }));
  }

  async #scan(scan: BoundStep<'scan'>, taskSize: number): Promise<Division> {
    const { source } = scan;
    const input = this.#inputs[source]!;
    const withTasks = (tasks: readonly StageTask[]): Division => ({ groups: [{ plan: scan, tasks }] });
    switch (input.kind) {
      case 'memory':
        return withTasks([{ slices: {}, bytes: input.bytes }]);
      case 'range':
        return withTasks(rangeTasks(source, input.values, taskSize));
      case 'callback':
        return this.#over(scan, input.rows);
      case 'shared': {
        const { stage, schema } = input;
        const rows = taskSize === Infinity ? this.exchanges.readAll(stage, schema) : this.exchanges.read(stage, schema);
        return mapPlans(rows, (stored) => ({ ...stored, schema: scan.schema, filters: scan.filters }) as BoundPlan);
      }
      case 'table': {
        const { files, constants, hasParts } = input;
        const conditions = scan.filters.filter((filter) => !awaitsScalar(filter)).flatMap(forPruning);
        const wanted = await pruneFiles(
          this.#account,
          numbersBelow(files.length),
          pinnedConstants(constants, files),
          conditions,
        );
        if (wanted.length === 0) return this.exchanges.empty(scan.schema);
        const kept = wanted.map((place) => files[place]!);
        const rows = withTasks(fileTasks(source, kept, hasParts, taskSize));
        const isUneven = !hasParts && kept.some(({ size }) => size > 2 * taskSize);
        return isUneven ? withNote(rows, 'one task for a large file, since only Parquet can be read in parts') : rows;
      }
    }
  }

  async #union(union: BoundStep<'union'>): Promise<Division> {
    const parts: Division[] = [];
    for (const input of union.inputs) parts.push(await this.divide(input));
    return concatenate(parts, union.schema, this.taskSize);
  }

  async #replay({ sharedId, input, schema }: BoundStep<'shared'>): Promise<Division> {
    const stage = this.#shared.get(sharedId) ?? (await this.exchanges.write(await this.divide(input), input));
    this.#shared.set(sharedId, stage);
    return this.exchanges.read(stage, schema);
  }
}
