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

/**
 * Computes a function for every row. It may fail some rows only if its signature says `canFail`, and may add nulls to
 * `validity` only if it says `addsNulls`. A failed row must stay valid, since a null is never an error.
 */
export type Implementation = (invocation: Invocation) => Column | Checked;

/** For a function whose result can dwarf its input: a rough bound on a row's bytes, from those of its arguments. */
export type ResultSize = (sizes: readonly number[], call: BoundCall) => number;
