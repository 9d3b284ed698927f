// The files in a run's scratch folder.
//
//   tasks/request          the job's name and arguments. A task that ends without finding it removes its own files
//   tasks/<stage>-<page>   the plans and the inputs of some tasks of a stage
//   data/<stage>-<task>-<attempt>.rows, .report
//   data/<uuid>.<kind>     what planning has written: states, the indexes of shuffles, and lists

import { randomUUID } from 'node:crypto';
import type { ScratchFile } from '../protocol/protocol.js';

export const SUBFOLDERS = ['tasks', 'data'];
export const REQUEST_FILE = 'tasks/request';

/** A task reads the plans of so many, and then keeps its own. */
export const TASKS_PER_PAGE = 32;

export function pageName(stage: string, task: number): string {
  return `tasks/${stage}-${Math.floor(task / TASKS_PER_PAGE)}`;
}

export function freshFileName(kind: 'state' | 'index' | 'list' | 'files' | 'keys'): string {
  return `data/${randomUUID()}.${kind}`;
}

/** A new id for a stage. That of one which writes an output says which. */
export function newStageId(output: number | undefined): string {
  return randomUUID().slice(0, 8) + (output === undefined ? '' : `o${output}`);
}

export function isStageId(id: unknown): boolean {
  return typeof id === 'string' && /^[\da-f]{8}(?:o\d+)?$/.test(id);
}

/** The output that a file is the report of a task of, if it is. */
export function outputReportedIn(name: string): number | undefined {
  const [, output] = /^data\/[\da-f]{8}o(\d+)-.*\.report$/.exec(name) ?? [];
  return output === undefined ? undefined : Number(output);
}

/** One attempt at a task. Its number is random. */
export interface TaskAttempt {
  readonly stage: string;
  readonly task: number;
  readonly attempt: number;
}

export function attemptFileName({ stage, task, attempt }: TaskAttempt, kind: 'rows' | 'report'): string {
  return `data/${stage}-${task}-${attempt}.${kind}`;
}

/** Short text that leads to an attempt's report, given its stage and its task. */
export function receiptFor(attempt: number, report: ScratchFile): string {
  return `${attempt.toString(36)}-${report.size.toString(36)}`;
}

export function parseReceipt(stage: string, task: number, receipt: string): TaskAttempt & { report: ScratchFile } {
  const [attempt, size] = receipt.split('-').map((digits) => Number.parseInt(digits, 36)) as [number, number];
  return { stage, task, attempt, report: { name: attemptFileName({ stage, task, attempt }, 'report'), size } };
}
