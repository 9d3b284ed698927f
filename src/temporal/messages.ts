// What the client, the workflow and the workers send each other through Temporal, beyond the cluster's own protocol.

import type { RunProgress } from '../cluster/protocol/coordinator.js';
import type { JobOperations } from '../cluster/protocol/protocol.js';

export const JOB_WORKFLOW = 'spillwayJob';
export const STATS_QUERY = 'stats';
/** The type of a failure that has left something in the outputs. Its message says what, and its cause is the job's own. */
export const AFTERMATH = 'Aftermath';

/** How the activities of a run are scheduled. */
export interface ActivitySettings {
  readonly heartbeatTimeoutMs: number;
  readonly attempts: number;
  /** The public key of the client that started the run. */
  readonly clientKey: string;
}

export interface WorkflowInput {
  readonly settings: ActivitySettings;
  readonly progress: RunProgress;
}

/** The cluster's operations, each with the client's key after its order. */
export type JobActivities = {
  readonly [Name in keyof JobOperations]: (
    order: Parameters<JobOperations[Name]>[0],
    clientKey: string,
  ) => ReturnType<JobOperations[Name]>;
};

/** The details of an activity's failure. */
export interface FailureDetails {
  /** Set for one of Spillway's own errors. */
  readonly code: string | undefined;
  readonly name: string;
  /** The whole message, encrypted for the client. */
  readonly secret: string;
  readonly isUndone: boolean;
}

/** Each version has a queue of its own, so that its tasks reach no worker with other code. */
export function queueFor(taskQueue: string, version: string): string {
  return `${taskQueue}@${version}`;
}
