import { checkValues, oneOf } from '../../errors/options.js';
import { checkOptions } from '../arguments.js';

/** The options of `describe`. */
export interface DescribeOptions {
  /**
   * How `distinct` is found. The default, `'estimate'`, has a standard error of 0.4% and needs little memory. `'exact'`
   * keeps every different value, on disk if need be, and takes several times as long.
   */
  readonly distinct?: 'estimate' | 'exact' | undefined;
}

/** What `describe` says of one column. */
export type ColumnDescription = {
  /** The column's name. */
  column: string;
  /** Its type, as a schema spells it. */
  type: string;
  /** How many of its values are not null. */
  count: number;
  /** How many are null. */
  nulls: number;
  /** How many different values it has, null apart: an estimate, unless the options say otherwise. Null for variants. */
  distinct: number | null;
  /** Its least value, as text. Null without values, and for the types that have no order. */
  min: string | null;
  /** Its greatest value, as `min` gives the least. */
  max: string | null;
  /** The mean of a column of numbers. */
  mean: number | null;
};

/** The step for `describe`. */
export function describeStep(options: unknown): { readonly op: 'describe'; readonly exact: boolean } {
  const given = checkOptions('describe', options, ['distinct']);
  checkValues(given, { distinct: oneOf('estimate', 'exact') });
  return { op: 'describe', exact: given.distinct === 'exact' };
}
