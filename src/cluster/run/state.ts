// What planning has fixed for a run. Planning starts again from the top after each stage, and takes from here all that it
// has found out before, so it comes to the same stages and then goes one further.

import type { OpenCallback } from '../../exec/planning.js';
import type { TableVersion } from '../../io/lakehouse/snapshot.js';
import type { CommitBase } from '../../io/lakehouse/write/commit.js';
import type { PinnedTable } from '../../io/table/pinned.js';
import { plansIn } from '../../plan/binder/step-definitions.js';
import type { ColumnStatistics, ColumnSummary, SourceDescription } from '../../plan/statistics/source-description.js';
import type { Schema } from '../../types/data-type.js';
import type { PlannedStage, ScratchFile } from '../protocol/protocol.js';
import type { SealedStage } from '../stages/stage.js';
import type { BuiltJob, JobOutput } from './jobs.js';
import type { OperationScope } from './scope.js';
import { checkFingerprint } from './scope.js';

/** A `SourceDescription` as plain data, with what the tasks need to read the source. */
export interface PinnedSource extends Pick<SourceDescription, 'label' | 'schema' | 'order'> {
  /** The place of its step among the job's. */
  readonly step: number;
  readonly statistics?: { readonly rows: number; readonly columns: readonly [string, ColumnStatistics][] } | undefined;
  readonly summary?: { readonly rows: number; readonly columns: readonly [string, ColumnSummary][] } | undefined;
  readonly table?: PinnedTable | undefined;
  /** Whether `table` has all the rows of the source. */
  readonly isWhole: boolean;
  /** Whether its rows come through a `view`. */
  readonly hasView: boolean;
  /** What another use of the source must agree with: the files that it has listed and does not read, and the skipped folders. */
  readonly others?:
    | { readonly files: readonly (readonly [string, string])[]; readonly folders: readonly string[] }
    | undefined;
  readonly versionsRead: readonly TableVersion[];
}

export interface PinnedCallback extends Pick<OpenCallback, 'label' | 'schema'> {
  /** Unset if no sample was taken, since one task runs the callback and the later steps use only declared columns. */
  readonly resultColumns: Schema | undefined;
}

/** The table that an output's files are written for. */
export interface PinnedTarget extends Omit<CommitBase, 'blank'> {
  /** Where its new files go. */
  readonly folder: string;
  /** The columns of the rows, which a new table takes. */
  readonly given: Schema;
}

export interface PinnedOutput {
  /** Of a folder: its files as the job began. */
  readonly existing?: readonly string[];
  /** Of a table: whether its transaction has been made already. */
  readonly isSkipped?: boolean;
  target?: PinnedTarget;
  /** The list of its new files, once they are written. */
  files?: ScratchFile | undefined;
}

/** Each list is in the order in which planning meets its items. */
export interface RunState {
  readonly fingerprint: string;
  readonly seeds: readonly number[];
  /** The most bytes in a batch, which the plan depends on. */
  readonly batchBytes: number;
  readonly sources: PinnedSource[];
  readonly callbacks: PinnedCallback[];
  readonly outputs: PinnedOutput[];
  readonly stages: SealedStage[];
  /** The stage after those. */
  running?: PlannedStage | undefined;
}

/** The seeds of a job's samples, as this worker has drawn them. */
export function seedsOf({ steps }: BuiltJob): number[] {
  return steps.flatMap((step) => (step.op === 'sample' ? [step.seed] : []));
}

export function firstState({ job, run }: Pick<OperationScope, 'job' | 'run'>): RunState {
  const batchBytes = run.memory.settings.limits.bytes;
  return {
    fingerprint: job.fingerprint,
    seeds: seedsOf(job),
    batchBytes,
    sources: [],
    callbacks: [],
    outputs: [],
    stages: [],
  };
}

export async function readState({ scratch, job }: OperationScope, file: ScratchFile): Promise<RunState> {
  scratch.hold(file.size);
  const state = await scratch.readJson<RunState>(file);
  checkFingerprint(job, state.fingerprint);
  return state;
}

/** The versions of tables that an output's rows come from. */
export function versionsReadBy({ steps }: BuiltJob, { sources }: RunState, { plan }: JobOutput): TableVersion[] {
  const own = new Set(plansIn(plan));
  return sources.flatMap(({ step, versionsRead }) => (own.has(steps[step]!) ? versionsRead : []));
}
