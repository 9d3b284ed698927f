import { setImmediate } from 'node:timers/promises';

/** How long a thread computes before it lets the event loop turn. */
const SLICE_MS = 5;

let sliceEnd = 0;
let turn: Promise<void> | undefined;

/**
 * A turn of the event loop, if one is due. Awaiting promises alone never lets timers or I/O run. All work on the thread
 * shares one slice, so the delay does not grow with the number of runs.
 */
export function yieldIfDue(): Promise<void> | undefined {
  if (performance.now() < sliceEnd) return undefined;
  turn ??= setImmediate().then(() => {
    turn = undefined;
    sliceEnd = performance.now() + SLICE_MS;
  });
  return turn;
}
