import { checkOptions, wrongArgument } from './arguments.js';
import { Expression } from './expression.js';
import type { Typed } from './value-types.js';

/** What to sort by: a column's name, an expression, or a callback that builds one from the columns. */
export type SortTarget<Name, Columns> = Name | Typed<unknown> | ((columns: Columns) => Typed<unknown>);

/** The options of `asc` and `desc`. */
export interface OrderingOptions {
  /** Where nulls go, whatever the direction. The default is last. */
  readonly nulls?: 'first' | 'last';
}

/** A sort key with its direction, as `asc` and `desc` make it. */
export class Ordering<Name, Columns> {
  readonly target: SortTarget<Name, Columns>;
  readonly descending: boolean;
  readonly nullsFirst: boolean;

  constructor(caller: 'asc' | 'desc', target: SortTarget<Name, Columns>, options?: OrderingOptions) {
    if (!isSortTarget(target)) throw wrongArgument(caller, "a column's name or an expression", target);
    const { nulls = 'last' } = checkOptions(caller, options, ['nulls']);
    if (nulls !== 'first' && nulls !== 'last') throw wrongArgument(caller, "nulls: 'first' or 'last'", nulls);
    this.target = target;
    this.descending = caller === 'desc';
    this.nullsFirst = nulls === 'first';
  }
}

/** Whether the value has the shape of a `SortTarget`. */
export function isSortTarget(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'function' || value instanceof Expression;
}

/**
 * Sorts by the key, least first.
 *
 * @example
 * sales.sort(asc('region', { nulls: 'first' }));
 */
export function asc<Name extends string = never, Columns = unknown>(
  key: SortTarget<Name, Columns>,
  options?: OrderingOptions,
): Ordering<Name, Columns> {
  return new Ordering('asc', key, options);
}

/**
 * Sorts by the key, greatest first.
 *
 * @example
 * sales.sort(desc('price'), desc((c) => c.qty.abs()));
 */
export function desc<Name extends string = never, Columns = unknown>(
  key: SortTarget<Name, Columns>,
  options?: OrderingOptions,
): Ordering<Name, Columns> {
  return new Ordering('desc', key, options);
}
