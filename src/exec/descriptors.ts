import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';

/** A worker's event loop takes this many file descriptors. */
const PER_WORKER = 4;
/** These are left for the files and sockets of runs, and for the application. */
const KEPT_FREE = 32;

/** How many of `wanted` more workers can start without using up the process's file descriptors. */
export function workersWithinDescriptorLimit(wanted: number): number {
  const opened: number[] = [];
  try {
    // Node has no call that tells how many are left.
    while (opened.length < KEPT_FREE + PER_WORKER * wanted) opened.push(openSync(devNull, 'r'));
    return wanted;
  } catch (error) {
    const ranOut = ['EMFILE', 'ENFILE'].includes((error as NodeJS.ErrnoException).code ?? '');
    return ranOut ? Math.max(0, Math.floor((opened.length - KEPT_FREE) / PER_WORKER)) : wanted;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
