import type { Flat } from '../typing/flat-types.js';
import type { MeetingOfParts, Unless } from '../typing/value-types.js';
import type { Clash, ValueAt } from './join-types.js';
import type { Dropped, Named } from './row-types.js';

/** The options of `unpivot`. */
export interface UnpivotOptions<Name = string, Value = string> {
  /** The new column that holds the names. The default is `'name'`. */
  readonly name?: Name;
  /** The new column that holds the values. The default is `'value'`. */
  readonly value?: Value;
}

/** The type in which the values of these columns meet. */
export type UnpivotedValue<Row, Names extends readonly unknown[], Others = Names[number]> = {
  [Index in keyof Names]: Others extends unknown
    ? MeetingOfParts<ValueAt<Row, Names[Index]>, ValueAt<Row, Others>>
    : never;
}[number];

/** The row that `unpivot` gives. */
export type Unpivoted<Row, Names extends readonly unknown[], Name, Value> = Row extends unknown
  ? Flat<Dropped<Row, Names> & Named<Name, Names[number]> & Named<Value, UnpivotedValue<Row, Names>>>
  : never;

/** Rejects columns whose values cannot share one. */
export type CheckedUnpivot<Row, Names extends readonly unknown[], Others = Names[number]> = Unless<
  Others extends unknown ? Clash<ValueAt<Row, Names[0]>, ValueAt<Row, Others>> : never
>;
