/**
 * What the compiler knows of the parts of an expression. Whether it may hold an aggregate, or name a column as text,
 * depends on the step that gets it. So `Uses` in `Expression<T, Uses>` is a union of the markers here, for that step to
 * check. A method that does not pass them on leaves the check to the run.
 */
import type { Patterns } from './name-types.js';

/** Holds the markers. It has no member, so they never decide whether one expression is assignable to another. */
// biome-ignore lint/suspicious/noEmptyInterface: the compiler infers an interface's arguments, even unused ones.
export interface Using<_Uses> {}

/** The markers of some operands. */
export type UsesOf<Operands> = Operands extends { readonly '~uses': Using<infer Uses> } ? Uses : never;

/** Marks an aggregate that has no window. */
export interface UsesAggregate {
  readonly '~aggregate': true;
}

/** Marks a window function. */
export interface UsesWindow {
  readonly '~window': true;
}

/** Marks the columns that are named as text. */
export interface UsesNames<Names> {
  readonly '~names': Names;
}

/** Marks a key that `grouping` asks about. */
export interface UsesKey<Name> {
  readonly '~key': Name;
}

/** Marks a column that has many values in a group. */
export interface UsesUngrouped<Name> {
  readonly '~ungrouped': Name;
}

/** The name, unless it is an expression or only known at run time. */
export type Spelt<Name> = Name extends string ? Exclude<Name, Patterns<Name>> : never;
