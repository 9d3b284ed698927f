import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import type { Run } from '../../exec/run/run.js';
import type { StoreOptions } from '../../io/store/s3/client.js';
import { REQUEST_FILE } from './files.js';
import type { BuiltJob } from './jobs.js';
import type { Scratch } from './scratch.js';

/** What one attempt at an operation works with. It is an ordinary run, under its worker's budget. */
export interface OperationScope {
  readonly run: Run;
  readonly scratch: Scratch;
  readonly job: BuiltJob;
  /** How to reach S3, for a source that does not say. */
  readonly access: StoreOptions;
}

/** Refuses a job that was planned from other pipelines than this worker has built. */
export function checkFingerprint({ request, fingerprint }: BuiltJob, planned: string): void {
  if (fingerprint === planned) return;
  throw invalidPlan(
    `This worker has built other pipelines for the job ${quote(request.job)} than the one that planned it. Give each ` +
      'deployment its own version, and pass whatever changes, such as the time, as an argument of the job.',
  );
}

/** Does some work, and removes what that has written if it fails or if the run has ended meanwhile. `undo` removes more. */
export async function whileOpen<Result>(
  { run, scratch }: OperationScope,
  work: () => Promise<Result>,
  undo?: (failure: unknown) => Promise<void> | undefined,
): Promise<Result> {
  try {
    const result = await work();
    // If the run is still open, its clean-up is yet to list the files, and will find these.
    await scratch.lookUp(REQUEST_FILE);
    return result;
  } catch (error) {
    const failure = run.interrupt(error);
    await Promise.all([undo?.(failure), scratch.undo()]);
    throw failure;
  }
}
