// A worker that starts can leave too little for the run's files, and one that finds no address space ends the process.
import { closeSync, openSync, readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { GIB, KIB } from '../../memory/sizes.js';

/** What a worker takes, and what is left for the runs and the application. */
const DESCRIPTORS = { perWorker: 4, keptFree: 32 };
const ADDRESS_SPACE = { perWorker: 0.75 * GIB, keptFree: 0.5 * GIB };

/** How many of `wanted` more workers can start within the process's limits. */
export function workersWithinLimits(wanted: number): number {
  return Math.max(0, Math.floor(Math.min(wanted, withinDescriptors(wanted), withinAddressSpace())));
}

function withinAddressSpace(): number {
  try {
    const limit = /^Max address space\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
    if (limit === undefined) return Infinity;
    const used = KIB * Number(/^VmSize:\s+(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))![1]);
    return (Number(limit) - used - ADDRESS_SPACE.keptFree) / ADDRESS_SPACE.perWorker;
  } catch {
    return Infinity; // Only Linux tells.
  }
}

function withinDescriptors(wanted: number): number {
  const { perWorker, keptFree } = DESCRIPTORS;
  const opened: number[] = [];
  try {
    // Node has no call that tells how many are left.
    while (opened.length < keptFree + perWorker * wanted) opened.push(openSync(devNull, 'r'));
    return wanted;
  } catch (error) {
    const ranOut = ['EMFILE', 'ENFILE'].includes((error as NodeJS.ErrnoException).code ?? '');
    return ranOut ? (opened.length - keptFree) / perWorker : wanted;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
