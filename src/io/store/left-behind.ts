// Errors that name what a write should have removed, and could not.
import { quote, SpillwayError } from '../../errors/spillway-error.js';

/** A message names this many files. The error's `leftBehind` has them all. */
const MOST_NAMED = 100;

/** The first failure of a deletion, with the files that it has left. */
export function leaving({ code, message, cause }: SpillwayError, leftBehind: readonly string[]): SpillwayError {
  return new SpillwayError(code, message, { cause, leftBehind });
}

/** What a write that failed for `reason` rejects with, given the `failures` of cleaning up after it. */
export function withLeftBehind(reason: unknown, failures: readonly SpillwayError[]): unknown {
  const leftBehind = failures.flatMap((failure) => failure.leftBehind ?? []);
  if (leftBehind.length === 0) return reason;
  const { code, message } =
    reason instanceof SpillwayError ? reason : { code: 'IO' as const, message: 'The write did not finish.' };
  const advice = `These files of the failed write may remain, and must be removed by hand: ${nameFiles(leftBehind)}.`;
  return new SpillwayError(code, `${message} ${failures[0]!.message} ${advice}`, { cause: reason, leftBehind });
}

export function nameFiles(locations: readonly string[]): string {
  const more = locations.length - MOST_NAMED;
  const names = locations.slice(0, MOST_NAMED).map(quote).join(', ');
  return more > 0 ? `${names} and ${more} more, which the error's leftBehind lists` : names;
}
