import { isAscii, isUtf8 } from 'node:buffer';
import type { Heap } from '../../memory/heap.js';
import type { Column } from './column.js';

/** `isAscii` reads to the end whatever it meets, so it is first put to this many bytes. */
const SAMPLE = 16_384;

/** Whether every byte string of a column without a dictionary is well-formed UTF-8. */
export function isText(heap: Heap, { values, offsets, length }: Column): boolean {
  const first = heap.u32(offsets);
  const bytes = heap.bytes(values + first, heap.u32(offsets + 4 * length) - first);
  const mayBeAscii = bytes.length <= SAMPLE || isAscii(bytes.subarray(0, SAMPLE));
  return (
    (mayBeAscii && isAscii(bytes)) || (isUtf8(bytes) && heap.kernels.startOnCharacters(values, offsets, length) !== 0)
  );
}
