import { checkOptions, wrongArgument } from '../arguments.js';
import type { Typed } from '../typing/value-types.js';
import { Expression } from './expression.js';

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

/** The signature of `asc` and `desc`. `sort` checks the name, and supplies the callback's columns. */
export interface Direction {
  <Name extends string>(key: Name, options?: OrderingOptions): Ordering<Name, unknown>;
  <Columns>(key: SortTarget<never, Columns>, options?: OrderingOptions): Ordering<never, Columns>;
}

/**
 * Sorts by the key, least first.
 *
 * @example
 * sales.sort(asc('region', { nulls: 'first' }));
 */
export const asc: Direction = direction('asc');

/**
 * Sorts by the key, greatest first.
 *
 * @example
 * sales.sort(desc('price'), desc((c) => c.qty.abs()));
 */
export const desc: Direction = direction('desc');

function direction(caller: 'asc' | 'desc'): Direction {
  // The key comes back as it went in, so each overload's promise about it holds.
  return ((key: unknown, options?: OrderingOptions) => new Ordering(caller, key, options)) as Direction;
}
