import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import type { BoundCall } from '../../plan/bound/plan.js';
import type { Column } from '../column/column.js';
import type { Checked } from '../column/operand.js';

/** One call over some rows. */
export interface Invocation {
  readonly arena: Arena;
  readonly node: BoundCall;
  readonly args: readonly [Column, ...Column[]];
  readonly length: number;
  /** The rows in which no argument is null. */
  readonly validity: Address;
}

/** Computes a function for every row. Only one whose signature says that it can overflow may fail some. */
export type Implementation = (invocation: Invocation) => Column | Checked;

/** Text as kernels take it, with or without a dictionary. */
export function textArguments(column: Column): [values: Address, offsets: Address, codes: Address] {
  const { values, offsets } = column.dictionary ?? column;
  return [values, offsets, column.dictionary ? column.values : 0];
}

/** The bytes of all texts in a column without a dictionary. */
export function bytesOfTexts({ heap }: Arena, { offsets, length }: Column): number {
  return heap.u32(offsets + 4 * length) - heap.u32(offsets);
}
