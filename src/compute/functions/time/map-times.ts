import type { StorageType } from '../../../kernels/codes.js';
import type { Address } from '../../../memory/heap.js';
import { hasZone } from '../../../plan/functions/time.js';
import { type DataType, TICKS_PER_SECOND } from '../../../types/data-type.js';
import { countBits, filledBits } from '../../column/bitmap.js';
import { bytesOf, type Column, makeColumn } from '../../column/column.js';
import type { Checked } from '../../column/operand.js';
import type { Invocation } from '../implementation.js';
import { ZoneTable } from './zone-table.js';

/** How every kernel of `time.ts` ends its parameters. */
type TimeArguments = [
  target: Address,
  failed: Address,
  validity: Address,
  values: Address,
  ticks: number,
  zone: Address,
  count: number,
];

export type TimeKernel = (...rest: TimeArguments) => void;

/** The ticks in a second, or 0 for a date. */
export function ticksOf(type: DataType): number {
  return 'unit' in type ? TICKS_PER_SECOND[type.unit] : 0;
}

export function isShifted({ node }: Invocation, type: DataType): boolean {
  return node.options.timeZone !== undefined && hasZone(type);
}

/** Runs a kernel with the table of the call's zone, if that shifts times of the type. It may run more than once. */
export function inZone<Result>(invocation: Invocation, type: DataType, run: (zone: Address) => Result): Result {
  const { arena, node } = invocation;
  return isShifted(invocation, type) ? ZoneTable.of(node.options.timeZone!).apply(arena, run) : run(0);
}

/** Runs a kernel over times of a type, in the call's zone if they have one. */
export function mapTimes(
  invocation: Invocation,
  times: Column,
  type: DataType,
  storage: StorageType,
  kernel: TimeKernel,
): Checked {
  const { arena, length, validity } = invocation;
  const target = arena.filled(bytesOf(storage, length), 0);
  const failed = inZone(invocation, type, (zone) => {
    const marked = filledBits(arena, length, false);
    kernel(target, marked, validity, times.values, ticksOf(type), zone, length);
    return countBits(arena, marked, length) === 0 ? 0 : marked;
  });
  return { column: makeColumn(storage, length, validity, target), failed };
}
