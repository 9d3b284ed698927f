// Several outputs of one run. All destinations are opened first. The run then computes as many outputs side by side as its
// memory allows, and the others in their turn. No output appears until all are ready, so a failure leaves none partial.

import pLimit from 'p-limit';
import { SpillwayError, withSentence } from '../../errors/spillway-error.js';
import { nameFiles, withLeftBehind } from '../../io/store/left-behind.js';
import type { Uploader } from '../../io/store/s3/upload/uploader.js';
import { unlessAborted } from '../../streams/abortable.js';
import { deferred } from '../../streams/deferred.js';
import { onAbort } from '../../streams/on-abort.js';
import { during, type Hooks, type OutputEncoding, type Plan, withResults } from '../execute.js';
import type { OperatorChain } from '../executor/operator-chain.js';
import { Pacing } from '../executor/pacing.js';
import type { WrittenFile } from '../metrics/stats.js';
import { planRun } from '../planning.js';
import type { CheckedOptions } from '../run/options.js';
import type { Run } from '../run/run.js';
import { ENCODING } from '../run-needs.js';
import type { PlannedOutput } from './output.js';
import { makeCommonFolders } from './related-destinations.js';

/** Where an output and the run wait for each other. */
class Handshake {
  /** The output's plans, once its destination is open. */
  readonly plans = deferred<readonly Plan[]>();
  /** The run's leave to start. */
  readonly turn = deferred<{ readonly run: Run; readonly chains: readonly OperatorChain[] }>();
  /** The output has no more use for the run: it is ready to appear, or has been undone. */
  readonly released = deferred();
}

/** `closed` has the signal of `options`. Aborting it stops the run and undoes every output. */
export async function writeTogether(
  outputs: readonly PlannedOutput[],
  uploaders: readonly Uploader[],
  options: CheckedOptions,
  hooks: Hooks,
  closed: AbortController,
): Promise<WrittenFile[]> {
  await makeCommonFolders(outputs);
  const handshakes = outputs.map(() => new Handshake());
  const ended = runInTurns(handshakes, uploaders, options, hooks).catch((error: unknown) => closed.abort(error));
  let isCommitting = false;

  async function writeOne(output: PlannedOutput, position: number): Promise<WrittenFile[]> {
    const { plans, turn, released } = handshakes[position]!;
    const own = new AbortController();
    const stopListening = onAbort(closed.signal, () => own.abort(closed.signal.reason));
    // Once some may have appeared, the others are better finished than undone.
    const fail = (reason: unknown): void => (isCommitting ? own : closed).abort(reason);
    async function* itemsOf<Item>(encoding: OutputEncoding<Item>): AsyncGenerator<Item, void> {
      plans.resolve(encoding.plans);
      const { run, chains } = await unlessAborted(turn.promise, own.signal);
      try {
        yield* encoding.encode(run, chains, (rows) => run.metrics.countRows(rows));
      } catch (error) {
        fail(run.explainFailure(error));
        throw closed.signal.reason;
      }
    }
    async function whenReady(): Promise<void> {
      released.resolve();
      await ended;
      if (!isCommitting) closed.signal.throwIfAborted();
      isCommitting = true;
    }
    try {
      return await output.write({
        uploader: uploaders[position]!,
        options,
        signal: own.signal,
        fail,
        itemsOf,
        whenReady,
      });
    } catch (error) {
      fail(error);
      throw error;
    } finally {
      stopListening();
      released.resolve();
    }
  }

  const outcomes = await Promise.allSettled(outputs.map(writeOne));
  await ended;
  const files = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  const errors: unknown[] = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
  if (errors.length === 0) return files;
  if (!isCommitting) {
    // Each has the same reason, with whatever it could not remove.
    const uncleaned = errors.filter(
      (error): error is SpillwayError => error instanceof SpillwayError && !!error.leftBehind,
    );
    throw uncleaned.length === 1 ? uncleaned[0] : withLeftBehind(closed.signal.reason, uncleaned);
  }
  if (files.length === 0) throw errors[0];
  throw withSentence(
    errors[0],
    `These files of other outputs are complete, and stay: ${nameFiles(files.map(({ path }) => path))}.`,
  );
}

async function runInTurns(
  handshakes: readonly Handshake[],
  uploaders: readonly Uploader[],
  options: CheckedOptions,
  hooks: Hooks,
): Promise<void> {
  const groups = await unlessAborted(Promise.all(handshakes.map(({ plans }) => plans.promise)), options.signal!);
  const plan = withResults(groups.flat());
  const needs = [ENCODING, ...(uploaders.find((uploader) => uploader.needs.length > 0)?.needs ?? [])];

  async function* work(run: Run): AsyncGenerator<undefined, void> {
    const each = needs.reduce((sum, { wanted }) => sum + wanted, 0);
    const atOnce = Math.max(1, Math.min(groups.length, Math.floor(run.budget.fairShare() / each)));
    run.memory.outputs = atOnce;
    const pacing = new Pacing(run.signal);
    const chains = (await planRun(run, plan, false, pacing)).chains();
    // From here on the run cannot start again.
    yield;
    let next = 0;
    const resultsOf = groups.map((plans) => plans.map(() => next++));

    async function takeTurn({ turn, released }: Handshake, position: number): Promise<void> {
      if (run.signal.aborted) return;
      const [uploader, results] = [uploaders[position]!, resultsOf[position]!];
      uploader.attach({ budget: run.budget, counters: run.metrics.output, outputs: atOnce });
      pacing.start();
      turn.resolve({ run, chains: results.map((result) => chains[result]!) });
      await released.promise;
      uploader.finishParts();
      await pacing.finish(results);
    }
    // Every output that has started must have let go of the run before that closes.
    await pLimit(atOnce).map(handshakes, (handshake, position) => takeTurn(handshake, position).catch(hooks.interrupt));
  }
  for await (const _ of during(plan, 'consumed', options, work, { ...hooks, needs: () => needs }));
}
