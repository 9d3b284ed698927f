import type { Expression } from '../expression/expression.js';
import type { Flat, OptionalNames } from '../typing/flat-types.js';
import type { Choices, Single, Uncertain } from '../typing/name-types.js';
import type { Beside, ColumnType, Condition, MeetingOfParts, Mistake, Unless } from '../typing/value-types.js';
import type { ColumnName, Columns, HasAnyName, OnlyColumns, Optional, UnknownRow } from './row-types.js';

/** Which rows a join gives. `semi` gives the left rows that have a match, and `anti` those that have none. */
export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'cross';

/** The keys of a join: a name that both sides have, several, or `{ left: 'right' }` pairs. */
export type JoinKeys<Left, Right> = AsOfKey<Left, Right> | readonly (ColumnName<Left> & ColumnName<Right>)[];

/** The options of `join`. */
export interface JoinOptions<Left, Right, On = JoinKeys<Left, Right>, Type = JoinType, Suffix = string> {
  /** The columns that must be equal. A null equals nothing, unless `nullsEqual` is set. */
  readonly on?: On & CheckedKeys<Left, Right, On>;
  /** Whether a null key matches a null key, as by SQL's `IS NOT DISTINCT FROM`. */
  readonly nullsEqual?: boolean;
  /** The default is `'inner'`. */
  readonly type?: Type;
  /** What else a pair of rows must meet to match. It may stand without `on`. */
  readonly where?: Condition | ((left: Columns<Left>, right: Columns<Right>) => Condition);
  /** Ends the name of a right column that the left has too. The default is `'_right'`. */
  readonly suffix?: Suffix;
}

/** The key that `joinAsOf` matches by nearness: a name that both sides have, or one `{ left: 'right' }` pair. */
export type AsOfKey<Left, Right> = (ColumnName<Left> & ColumnName<Right>) | Readonly<Record<string, ColumnName<Right>>>;

/** The options of `joinAsOf`. */
export interface JoinAsOfOptions<Left, Right, On = AsOfKey<Left, Right>, By = JoinKeys<Left, Right>, Suffix = string> {
  /** The column in which the nearest row is sought, such as a time. A null is near nothing. */
  readonly on: On & CheckedKeys<Left, Right, On>;
  /** The columns that must be equal. A null equals nothing. */
  readonly by?: By & CheckedKeys<Left, Right, By>;
  /** Whether the right row is at or before the left one, which is the default, or at or after it. */
  readonly direction?: 'backward' | 'forward';
  /** Ends the name of a right column that the left has too. The default is `'_right'`. */
  readonly suffix?: Suffix;
}

/** The values of a column, if the row has it. */
export type ValueAt<Row, Name> = Name extends keyof Row ? Exclude<Row[Name], undefined> : never;

/** The mistake, if there is one, of letting columns with these values meet. */
export type Clash<A, B> = Extract<Beside<ColumnType<A>, Expression<ColumnType<B>>>, Mistake<string>>;

type ClashesByName<Left, Right, Name> = Name extends keyof Left & keyof Right ? Clash<Left[Name], Right[Name]> : never;

/** Rejects keys whose two columns cannot be compared. */
export type CheckedKeys<Left, Right, On> = On extends string | readonly string[]
  ? Unless<ClashesByName<Left, Right, MergedKeys<On>>>
  : OnlyColumns<Left, On> &
      Unless<{ [Name in keyof On]: Clash<ValueAt<Left, Name>, ValueAt<Right, On[Name]>> }[keyof On]>;

/** The keys that may be named alike on both sides, and so come out once. */
type MergedKeys<On> = On extends string
  ? On
  : On extends readonly (infer Name)[]
    ? Name
    : { [Name in keyof On]: Name extends On[Name] ? Name : never }[keyof On];

/** Those of the `MergedKeys` that depend on a choice at run time. */
type UnsureKeys<On> = [On] extends [readonly unknown[]]
  ? Uncertain<On>
  : [On] extends [Single<On>]
    ? On extends string
      ? never
      : { [Name in keyof On]: Name extends Choices<On[Name]> ? Name : never }[keyof On]
    : MergedKeys<On>;

type NullIf<Type, Padding> = Type extends Padding ? null : never;

/**
 * The row that a join gives, with each of its options that name keys in `Keys`. If the left columns are unknown, so is
 * which right ones get the suffix.
 */
export type Joined<Left, Right, Keys extends readonly unknown[], Type, Suffix extends string> = Type extends
  | 'semi'
  | 'anti'
  ? Left
  : Left extends unknown
    ? Right extends unknown
      ? true extends HasAnyName<Left>
        ? UnknownRow
        : Paired<
            Left,
            Right,
            MergedKeys<Keys[number]>,
            { [Index in keyof Keys]: UnsureKeys<Keys[Index]> }[number],
            Type,
            Suffix
          >
      : never
    : never;

export type Paired<Left, Right, Keys, Unsure, Type, Suffix extends string> = Flat<
  LeftPart<Left, Right, Keys, Exclude<Keys, Unsure>, OptionalNames<Left> & keyof Right, Type> &
    Optional<
      RightPart<Left, Right, Exclude<Keys, Unsure>, Type, Suffix>,
      | `${Exclude<(Unsure | OptionalNames<Left>) & keyof Right & string, Exclude<Keys, Unsure>>}${Suffix}`
      | `${keyof Left & keyof Right & string}${Choices<Suffix>}`
    >
>;

/** A `Contested` column is one that the left side may lack, in which case the right side's has its name. */
export type LeftPart<Left, Right, Keys, SureKeys, Contested, Type> = {
  [Name in keyof Left]:
    | (Name extends Keys ? MergedKey<Left[Name], ValueAt<Right, Name>, Type> : never)
    | (Name extends SureKeys ? never : Left[Name] | NullIf<Type, 'right' | 'full'>)
    | (Name extends Exclude<Contested, SureKeys> ? ValueAt<Right, Name> | NullIf<Type, 'left' | 'full'> : never);
};

type MergedKey<A, B, Type> = Type extends 'right' ? B : Type extends 'full' ? MeetingOfParts<A, B> : A;

export type RightPart<Left, Right, Keys, Type, Suffix extends string> = {
  [Name in keyof Right as Name extends Keys ? never : Name extends keyof Left ? `${Name & string}${Suffix}` : Name]:
    | Right[Name]
    | NullIf<Type, 'left' | 'full'>;
};

/** The row that a union gives. A column is null in the rows of an input that lacks it. */
export type United<Row, Others extends readonly unknown[]> = Others extends readonly [infer First, ...infer Rest]
  ? United<UnitedPair<Row, First>, Rest>
  : Others extends readonly []
    ? Row
    : UnitedPair<Row, Others[number], Exclude<keyof Others[number], keyof Row>>;

/** A list of pipelines may be empty, so the columns that only they have are `Unsure`. */
export type UnitedPair<A, B, Unsure = never> = A extends unknown
  ? B extends unknown
    ? true extends HasAnyName<A> | HasAnyName<B>
      ? UnknownRow
      : Flat<
          Optional<
            Stacked<Filled<A>, Filled<B>>,
            Unsure | Exclude<OptionalNames<A> | OptionalNames<B>, SureNames<A> | SureNames<B>>
          >
        >
    : never
  : never;

export type Stacked<A, B> = {
  [Name in keyof A | keyof B]: MeetingOfParts<
    Name extends keyof A ? A[Name] : null,
    Name extends keyof B ? B[Name] : null
  >;
};

/** The row with null in the columns that it may lack. */
export type Filled<Row> = {
  [Name in keyof Row]-?: Exclude<Row[Name], undefined> | (undefined extends Row[Name] ? null : never);
};

export type SureNames<Row> = Exclude<keyof Row, OptionalNames<Row>>;

/** Rejects a pipeline with a column that cannot meet the one of its name in `Row`. */
export type CheckedUnion<Row, Other> = Unless<ClashesByName<Row, Other, keyof Row>>;

/** Rejects a pipeline whose columns are not those of `Row`, or cannot be compared with them. */
export type CheckedSetOperation<Row, Other> = CheckedUnion<Row, Other> &
  Unless<string extends keyof Row | keyof Other ? never : OnOneSide<Row, Other> | OnOneSide<Other, Row>>;

type OnOneSide<Having, Lacking, Name = Exclude<SureNames<Having>, keyof Lacking>> = Name extends string
  ? Mistake<`Only one of the pipelines has a column '${Name}'`>
  : never;
