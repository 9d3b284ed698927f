import type { InRow, NullIfEmpty, Nulls, Numbers, Settled, Typed } from './value-types.js';

/** The result of `minBy` and `maxBy`. A column that is only named may be null in every row, for all the compiler knows. */
export type ChosenBy<T, By> = Settled<T> | NullIfEmpty | (By extends Typed<infer Measure> ? Nulls<Measure> : null);

/** The result of `list` and `set`. */
export type Listed<T> = InRow<T>[] | NullIfEmpty;

/** The `T` of expressions that have values between any two. A time of day is a string in rows. */
export type Spaced = Numbers | Date | string;

/** The result of `median` and `quantile`. Between two integers lies a float. */
export type Quantile<T> = FloatIfInteger<Settled<T>> | NullIfEmpty;

type FloatIfInteger<T> = T extends bigint ? number : T;
