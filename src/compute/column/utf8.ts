import { isAscii, isUtf8 } from 'node:buffer';
import type { Heap } from '../../memory/heap.js';
import type { Column } from './column.js';

/** Whether every byte string of a column without a dictionary is well-formed UTF-8. */
export function isText(heap: Heap, { values, offsets, length }: Column): boolean {
  const first = heap.u32(offsets);
  const bytes = heap.bytes(values + first, heap.u32(offsets + 4 * length) - first);
  return isAscii(bytes) || (isUtf8(bytes) && heap.kernels.startOnCharacters(values, offsets, length) !== 0);
}
