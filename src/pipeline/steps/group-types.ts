import type { Flat } from '../typing/flat-types.js';
import type { Uncertain } from '../typing/name-types.js';
import type { InRow } from '../typing/value-types.js';
import type { Optional } from './row-types.js';

/** The row of a group: its keys, of which the `Unsure` ones may be missing, and new columns under other names. */
export type Grouped<Keys, Unsure, New> = Flat<Optional<Keys, Unsure> & New>;

/** A value that `pivot` can name a column after. */
export type PivotValue = string | number | bigint | boolean | null;

/** The columns of a pivot, one for each value. */
export type Cells<Values extends readonly PivotValue[], T> = Optional<
  Record<`${Values[number]}`, InRow<T>>,
  `${Uncertain<Values> & PivotValue}`
>;
