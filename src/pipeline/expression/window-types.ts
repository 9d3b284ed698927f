import type { Spelt, UsesNames, UsesWindow } from '../typing/use-types.js';
import type { Common, Decimal, NullIfEmpty, Nulls, Settled, Typed, TypeOfOperand } from '../typing/value-types.js';
import type { Ordering } from './ordering.js';

/** A distance in time, in whole units of either sign. Days and months are those of UTC. */
export type RangeDuration = {
  readonly [Unit in
    | 'years'
    | 'quarters'
    | 'months'
    | 'weeks'
    | 'days'
    | 'hours'
    | 'minutes'
    | 'seconds'
    | 'milliseconds'
    | 'microseconds'
    | 'nanoseconds']?: number;
};

/** A distance along the key of `orderBy`. Beside a date, a number is of days. */
export type RangeOffset = number | bigint | Decimal | RangeDuration;

type Several<Key> = Key | readonly Key[];

/** A window function's rows. In a frame, offsets back are negative, 0 is the current row and null is unbounded. */
export interface WindowOptions {
  /** Rows only see those that agree with them in these keys. */
  readonly partitionBy?: Several<string | Typed<unknown>>;
  /** The order within a partition. With it, the default frame runs from the start through this row and its ties. */
  readonly orderBy?: Several<string | Typed<unknown> | Ordering<string, unknown>>;
  /** A frame by counts of rows: `[-2, 0]` is the current row and the two before it. */
  readonly rows?: readonly [start: number | null, end: number | null];
  /** A frame by the value of the one key of `orderBy`, such as `[{ days: -7 }, 0]`. */
  readonly range?: readonly [start: RangeOffset | null, end: RangeOffset | null];
}

/** The options of the functions that take their value from one row. */
export interface NullHandling {
  /** Whether to skip the rows in which the value is null. */
  readonly ignoreNulls?: boolean;
}

/** The result of `lag` and `lead` with the default `O`. */
export type OrDefault<T, O> = Settled<Common<T, TypeOfOperand<O>>> | Nulls<T | TypeOfOperand<O>>;

/** An aggregate's `T` over a window. It is null for an empty frame, which one that holds its own row never is. */
export type Windowed<T, Options> = Exclude<T, NullIfEmpty> | (NullIfEmpty extends T ? NullIfNoRows<Options> : never);

type NullIfNoRows<Options> = Options extends unknown
  ? NullIfMisses<NonNullable<Options[keyof Options & ('rows' | 'range')]>>
  : never;

type NullIfMisses<Frame> = Frame extends readonly [infer Start, infer End]
  ? Exclude<Side<Start>, 'before'> | Exclude<Side<End>, 'after'> extends never
    ? never
    : null
  : never;

/** The sides of the current row that an offset may be on. Zero and null keep it in the frame, so they have none. */
export type Side<Offset> = Offset extends null | undefined | 0 | 0n
  ? never
  : Offset extends number | bigint | string
    ? `${Offset}` extends `-${string}`
      ? 'before'
      : `${Offset}` extends `${0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9}${string}`
        ? 'after'
        : 'before' | 'after'
    : Side<Offset[keyof Offset]>;

/** The markers of a window with these options. */
export type UsesOfWindow<Options> =
  UsesWindow | UsesNames<NameOf<Options[keyof Options & ('partitionBy' | 'orderBy')]>>;

/** The names in one or several keys of `over`, as far as the compiler knows them. */
export type NameOf<Key> = Key extends readonly (infer Item)[]
  ? NameOf<Item>
  : Key extends Ordering<infer Name, never>
    ? NameOf<Name>
    : Spelt<Key>;
