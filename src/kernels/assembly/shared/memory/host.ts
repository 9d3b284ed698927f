// What the allocator asks of JavaScript. `memory/heap.ts` supplies it.
import { HeapFault } from '../../../heap-layout';

/** Makes the addresses below `end` exist, unless the system refuses. */
export declare function growTo(end: usize): bool;

/** Throws. */
export declare function fail(fault: HeapFault): void;
