import type { ErrorCode } from '../../errors/spillway-error.js';
import type { DataType, Schema } from '../../types/data-type.js';
import type { FunctionName, FunctionOptions } from '../calls/calls.js';
import type { LongList } from '../literals/long-list.js';
import type { Scalar } from '../literals/scalars.js';
import type { BoundWindow, TopRows } from './window.js';

export type Comparison = 'eq' | 'neq' | 'lt' | 'lte' | 'gt' | 'gte';
export type Arithmetic = 'add' | 'sub' | 'mul' | 'div' | 'mod';

/**
 * An expression whose names are checked and whose every conversion is spelled out, so that evaluating it takes no
 * decisions about types:
 *
 * - The operands of `compare`, the values of `isIn`, and the results of `when` and `coalesce` share one type.
 * - `arithmetic` of a float type has operands of that type.
 * - `arithmetic` of an exact type has exact operands of any width, and works on their stored integers. For `add`, `sub`
 *   and `mod` they have the result's scale; for `mul` their scales add up to it; for `div` they have any scale, and the
 *   quotient is rounded half away from zero. A result outside its type is `OVERFLOW`. A zero divisor gives null.
 */
export type BoundExpression = { readonly type: DataType; readonly nullable: boolean } & (
  | { readonly op: 'column'; readonly name: string }
  | { readonly op: 'literal'; readonly value: Scalar }
  /** An int64 that ascends in the order of the step's input. Only aggregates and lowered steps may use it. */
  | { readonly op: 'ordinal' }
  /** An int64 that is not negative, evenly spread, and the same for equal values. It is null for null. */
  | { readonly op: 'hash'; readonly args: readonly [BoundExpression] }
  /** A dynamic filter: true for at least the keys of a join's build side. The build fills `slot` with those `keys`. */
  | {
      readonly op: 'mayJoin';
      readonly args: readonly [BoundExpression, ...BoundExpression[]];
      readonly slot: number;
      readonly keys?: BuildKeys;
    }
  | { readonly op: 'compare'; readonly how: Comparison; readonly args: readonly [BoundExpression, BoundExpression] }
  | { readonly op: 'arithmetic'; readonly how: Arithmetic; readonly args: readonly [BoundExpression, BoundExpression] }
  | { readonly op: 'neg' | 'abs' | 'not' | 'isNull'; readonly args: readonly [BoundExpression] }
  | { readonly op: 'and' | 'or' | 'coalesce'; readonly args: readonly BoundExpression[] }
  | { readonly op: 'isIn'; readonly args: readonly [BoundExpression]; readonly values: readonly Scalar[] | LongList }
  /** `args` holds a condition and a result for each branch, then the result for all other rows. */
  | { readonly op: 'when'; readonly args: readonly BoundExpression[] }
  /** A lenient cast gives null where a strict one fails. An `exact` one also fails where a float would round. */
  | {
      readonly op: 'cast';
      readonly args: readonly [BoundExpression];
      readonly lenient: boolean;
      readonly exact?: boolean;
    }
  /** A struct's field, or the value at a key of a variant's object. */
  | { readonly op: 'field'; readonly args: readonly [BoundExpression]; readonly name: string }
  /** An item of a list or a variant's array, by an int32, or a map's value, by a key of its key type. */
  | { readonly op: 'get'; readonly args: readonly [BoundExpression, BoundExpression] }
  /** Fails the run for any row that needs its value. The values of `args` go between the parts of `message`. */
  | {
      readonly op: 'fail';
      readonly args: readonly BoundExpression[];
      readonly message: readonly string[];
      readonly code?: ErrorCode;
    }
  | { readonly op: 'size'; readonly args: readonly [BoundExpression] }
  /** A function with a signature in `functions/`. */
  | {
      readonly op: 'call';
      readonly fn: FunctionName;
      readonly args: readonly BoundExpression[];
      readonly options: FunctionOptions;
      readonly canFail: boolean;
    }
);

export type BoundCall = BoundExpression & { readonly op: 'call' };

/** What a dynamic filter knows of one key of a join's build side. */
export interface BuildKeys {
  readonly bitmap: KeyBitmap;
  /** All the values if they are few, and otherwise their bounds. */
  readonly known: { readonly values: readonly Scalar[] } | { readonly gte?: Scalar; readonly lte?: Scalar };
}

/** A bitmap in the heap, with `mask + 1` bits. */
export interface KeyBitmap {
  readonly bits: number;
  readonly mask: number;
}

/** `semi`, `anti` and `mark` put out left rows only. `mark` keeps them all, and adds SQL's `key IN (right keys)`. */
export type BoundJoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'mark';

export interface JoinKey {
  readonly left: BoundExpression;
  readonly right: BoundExpression;
}

/** A pair of keys, and the way in which both sides are sorted by them. */
export type OrderedKey = JoinKey & Omit<BoundSortKey, 'expression'>;

/** Whether an as-of join looks for a row at or before, or at or after. */
export type AsOfDirection = 'backward' | 'forward';

/** The aggregates that reduce the values that are not null to a state of bounded size. */
export type Reduction =
  'count' | 'approxCountDistinct' | 'approxQuantile' | 'sum' | 'avg' | 'min' | 'max' | 'variance' | 'stddev';

/** The aggregates whose state grows with a group. Unless `isSelected`, `lowerAggregates` turns them into other steps. */
export type Growing = 'countDistinct' | 'list' | 'set' | 'quantile' | 'mode';

export interface BoundAggregate {
  readonly fn: Reduction | Growing | 'first' | 'last' | 'minBy' | 'maxBy' | 'corr' | 'covariance';
  /** Absent when rows are counted. */
  readonly input?: BoundExpression;
  /** What `minBy` and `maxBy` go by, and the second operand of `corr` and `covariance`. */
  readonly by?: BoundExpression;
  /** The rows that take part, if the aggregate keeps nulls or has a `by`. Any other's `input` is null in the rest. */
  readonly where?: BoundExpression;
  /** Of a quantile: from 0 to 1. */
  readonly fraction?: number;
  /** Of a `first` that is a cell of a pivot: `where` is an `Equality`, which holds for at most one row of a group. */
  readonly sole?: boolean;
  /** Of the `maxBy` that finds a mode: a tie goes to the least value, and not to the earliest row. */
  readonly leastOfTies?: boolean;
  readonly type: DataType;
}

export interface BoundSortKey {
  readonly expression: BoundExpression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** One expression for each of some columns. */
export type Projection = readonly BoundExpression[];

/** The steps that pick rows by their position. They hold no names to check, so logical plans use this type too. */
export type PositionalStep =
  | { readonly op: 'limit'; readonly count: number; readonly offset: number }
  /** Whether a row is kept depends only on the seed and on how many rows came before it, those of earlier tasks too. */
  | { readonly op: 'sample'; readonly fraction: number; readonly seed: number; readonly before?: number };

/** A checked plan. `schema` is what each step puts out. */
export type BoundPlan = { readonly schema: Schema } & (
  | {
      readonly op: 'scan';
      /** Which of the run's opened sources to read. */
      readonly source: number;
      /** What `explain` calls the source. */
      readonly label: string;
      /** The plan of an earlier subplan that feeds the source. It is only there to be explained. */
      readonly subplan?: BoundPlan;
      /** All must hold for a row. They may use columns outside `schema`. Each sees only rows that passed the last. */
      readonly filters: readonly BoundExpression[];
      /** What the source's rows are sorted by. The keys may use columns outside `schema`. */
      readonly order?: readonly BoundSortKey[];
      /** No more rows than this will be asked for, so reading far ahead would be wasted. */
      readonly limit?: number;
    }
  | { readonly op: 'filter'; readonly input: BoundPlan; readonly condition: BoundExpression }
  /** One expression for each column of `schema`. */
  | { readonly op: 'project'; readonly input: BoundPlan; readonly expressions: readonly BoundExpression[] }
  /** Each row once for each of `variants`. `schema` holds some columns of the input, and then those of the variants. */
  | { readonly op: 'expand'; readonly input: BoundPlan; readonly variants: readonly Projection[] }
  /** The input, or if it has no rows, these, which are literals. */
  | {
      readonly op: 'if empty';
      readonly input: BoundPlan;
      readonly rows: readonly Projection[];
      /** Set if the rows come from a table's footers. The input is then a limit of 0, which `explain` leaves out. */
      readonly fromFooters?: boolean;
    }
  /**
   * A row for each item of the list or map in `column`. `schema` holds some other columns of the input, then the item
   * under that name, then with `position` its place. With `outer`, a row without items comes out once, with nulls.
   */
  | {
      readonly op: 'explode';
      readonly input: BoundPlan;
      readonly column: string;
      readonly outer: boolean;
      readonly position: boolean;
    }
  | (PositionalStep & { readonly input: BoundPlan })
  /** Passes its rows on, but may fail with `message` once `value` has had more than `most` different values. */
  | {
      readonly op: 'limit values';
      readonly input: BoundPlan;
      readonly value: BoundExpression;
      readonly most: number;
      readonly message: string;
    }
  /** `schema` holds the keys, then the aggregates. */
  | {
      readonly op: 'aggregate';
      readonly input: BoundPlan;
      readonly keys: readonly BoundExpression[];
      readonly aggregates: readonly BoundAggregate[];
      /** Whether the rows come group by group. Only lists and the quantiles that need a sort are computed so. */
      readonly sorted?: boolean;
      /** Set if it is divided between two stages. The rows between the phases are the keys, and then unnamed states. */
      readonly phase?: 'partial' | 'final';
      /** A guess at the size of all groups. */
      readonly estimatedBytes?: number;
    }
  /** With `limit`, only that many of the first rows come out. */
  | {
      readonly op: 'sort';
      readonly input: BoundPlan;
      readonly keys: readonly BoundSortKey[];
      readonly limit?: number;
      /** Rows other than these may be left out. */
      readonly perGroup?: TopRows;
      /** Rows that are equal in so many of the first keys come together and in order, but those groups in no order. */
      readonly hashedKeys?: number;
    }
  /** `schema` holds some columns of the input, in their order, and then the result of each window. */
  | {
      readonly op: 'window';
      readonly input: BoundPlan;
      readonly windows: readonly BoundWindow[];
      /** Whether the rows come in order for all of them. `lowerWindows` sees to that, and no other step can run. */
      readonly sorted?: boolean;
    }
  /** The two sides share no name. `schema` takes any of their columns by name; a name that neither has is the mark. */
  | {
      readonly op: 'join';
      readonly type: BoundJoinType;
      readonly left: BoundPlan;
      readonly right: BoundPlan;
      /** Each pair has one type. There may be none. A `mark` join has one, and no `where`. */
      readonly keys: readonly JoinKey[];
      readonly where?: BoundExpression;
      /** The side that is held in a table. For a `mark` join it is the right. */
      readonly build: 'left' | 'right';
      /** A guess at the size of that side. */
      readonly estimatedBytes?: number;
      /** It stands for an `isIn`, so the left rows should come out in their order. */
      readonly keepsOrder?: boolean;
      /** Set if an earlier stage has filtered the probe side by the build side's keys, so no dynamic filter is needed. */
      readonly isFiltered?: boolean;
      /** Of a `mark` join whose task has only a part of the right side: what holds for all of that side. */
      readonly wholeRight?: { readonly hasRows: boolean; readonly hasNullKey: boolean };
    }
  /**
   * A join of sides that are sorted by `keys`, whose rows come out in that order. With a direction, each left row comes
   * out once, in no set order, beside the right row that equals it in all keys but the last, and is nearest in that one.
   */
  | {
      readonly op: 'ordered join';
      readonly type: 'inner' | 'semi' | 'anti' | AsOfDirection;
      readonly left: BoundPlan;
      readonly right: BoundPlan;
      readonly keys: readonly OrderedKey[];
      readonly where?: BoundExpression;
    }
  /** The rows of each input in turn. All have columns of the same types in the same order. */
  | { readonly op: 'union'; readonly inputs: readonly BoundPlan[] }
  /** Only ever a root, and without columns. Each input is a result, of which all rows and columns are wanted. */
  | { readonly op: 'outputs'; readonly inputs: readonly BoundPlan[] }
  /** All steps with one `sharedId` have the same input, which runs once and is materialized for them. */
  | {
      readonly op: 'shared';
      readonly sharedId: number;
      readonly input: BoundPlan;
      /** It is only there to keep the trees of a deep plan shallow, and rows stream through it. */
      readonly streams?: boolean;
    }
);

export type BoundStep<Op extends BoundPlan['op']> = Extract<BoundPlan, { op: Op }>;

/** A step with one input that is its own. */
export type UnaryNode = Exclude<Extract<BoundPlan, { input: BoundPlan }>, { op: 'shared' }>;
