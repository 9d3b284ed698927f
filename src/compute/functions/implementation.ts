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

/** For a function whose result can dwarf its input: a rough bound on a row's bytes, from those of its arguments. */
export type ResultSize = (sizes: readonly number[], call: BoundCall) => number;
