// Completing a multipart upload can take minutes. AWS sends blanks meanwhile, but other stores are silent, may drop the
// work if we hang up, and refuse a second request while the first runs. Silence can also mean that the request was
// lost. So the first request is left open, and others ask beside it until one of them learns that the object is there.
import { setTimeout as delay } from 'node:timers/promises';
import { withSentence } from '../../../../errors/spillway-error.js';
import type { S3Address } from '../../address.js';
import { type Attempt, LONGEST_TIMER_MS, PATIENT_TIMEOUTS } from '../../remote/attempt.js';
import { failureOf } from '../../remote/failure.js';
import type { S3Connection, Send } from '../connection.js';

/** The two requests that completing an upload takes. */
export interface Completion {
  readonly address: S3Address;
  /** Asks the server to make the object. `onSent` hears when the request leaves. */
  complete(send: Send, onSent: () => void): Promise<void>;
  /** Whether the object is the one that this upload makes. */
  isWritten(send: Send): Promise<boolean>;
}

/** The pauses between the later requests start at one timeout, and double up to this many. */
const LONGEST_PAUSE = 6;

/** Resolves once the object is known to be in place. */
export async function completeUpload(owner: S3Connection, { address, complete, isWritten }: Completion): Promise<void> {
  const settled = new AbortController();
  const connection = owner.until(settled.signal);
  const { signal, settings } = connection.context;
  let sent = 0;
  let open: Attempt | undefined;

  async function ask(patiently: boolean): Promise<void> {
    try {
      await connection.request('write', address, (send, attempt) => {
        const completing = complete(send, () => sent++);
        if (!patiently) return completing;
        attempt.bePatient();
        open = attempt;
        return completing.finally(() => {
          open = undefined;
        });
      });
    } catch (error) {
      // After a lost reply, the next attempt finds the upload gone because it has succeeded.
      if (sent <= 1 && failureOf(error)?.recovery !== 'retry') throw error;
      const verdict = await connection.request('read', address, isWritten).catch((failure: unknown) => failure);
      if (verdict === true) return;
      const isKnown = verdict === false || failureOf(verdict)?.status === 404;
      throw isKnown
        ? error
        : withSentence(error, 'The object could not be read back, so it may have been written all the same.');
    }
  }

  async function keepAsking(): Promise<boolean> {
    const deadline = performance.now() + PATIENT_TIMEOUTS * settings.timeout;
    for (let pause = 1; performance.now() < deadline; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      await delay(Math.min(pause * settings.timeout, LONGEST_TIMER_MS), undefined, { signal });
      if (open && !open.isSilent) continue;
      const asking = ask(false).then(() => true);
      if (await asking.catch(() => false)) return true;
    }
    return false;
  }

  const first = ask(true);
  const later = keepAsking().catch(() => false);
  try {
    await Promise.race([first, later.then((isDone) => (isDone ? undefined : first))]);
  } catch (error) {
    // A proxy may have ended the first request, while the store works on.
    if (isInProgress(error) && (await later)) return;
    signal.throwIfAborted();
    throw error;
  } finally {
    settled.abort();
  }
}

/** Ceph says so under status 500, and AWS under 409. */
function isInProgress(error: unknown): boolean {
  return /in progress/i.test(failureOf(error)?.message ?? '');
}
