/**
 * What the compiler knows of an expression. `T` in `Expression<T>` is the type of its values in rows, plus three markers
 * that never reach a row: `Untyped`, `Constant` and `NullIfEmpty`.
 */

/** An expression, seen only as the type of its values. */
export interface Typed<T> {
  /** Exists only for the compiler. */
  readonly '~type': T;
}

/** The type of a column that the compiler knows nothing about. It is accepted everywhere, and is `unknown` in rows. */
export interface Untyped {
  readonly '~untyped': true;
}

/** The type of a literal, which adapts to what it stands beside. */
export interface Constant<Value> {
  readonly '~constant': Value;
}

/** Null when no rows were aggregated. That can happen to a whole table, but never to a group. */
export interface NullIfEmpty {
  readonly '~nullIfEmpty': true;
}

/** A decimal's value in rows: exact text, such as `'123.40'`. */
export type Decimal = `${number}`;

/** An interval's value in rows. */
export interface Interval {
  months: number;
  days: number;
  nanoseconds: bigint;
}

/** A list's or a map's value in rows. */
export type Collection = readonly unknown[] | ReadonlyMap<unknown, unknown>;

/** The `T` of a column, an item or a field whose values in rows are `V`. */
export type ColumnType<V> = unknown extends V ? Untyped | null : V extends undefined ? null : V;

/** A JavaScript value that can be a literal. */
export type Value = number | bigint | string | boolean | Date | Uint8Array | null;

/** An expression, or a plain value, which is a literal. */
export type Operand = Typed<unknown> | Value;

/** The ways in which a value can be absent. */
export type Missing = null | NullIfEmpty;
type Numeric = number | bigint | Decimal;

/** The `T` of expressions that arithmetic works on. */
export type Numbers = Numeric | Constant<Numeric> | Untyped | Missing;

/** The `T` of expressions that logic works on. */
export type Truths = boolean | Constant<boolean> | Untyped | Missing;

/** An expression that is true, false or null. */
export type Condition = Typed<Truths>;

/** A condition, or a plain value that stands for one. */
export type ConditionOperand = Condition | boolean | null;

/** The `T` of an operand. */
export type TypeOfOperand<O> = O extends Typed<infer T> ? T : O extends null ? null : Constant<O>;

/** The ways in which `T` can be null. */
export type Nulls<T> = T extends Untyped ? null : Extract<T, Missing>;

/** `T` when it is not null. */
export type Present<T> = Exclude<T, Missing>;

/** `T` once literals have taken their own type. */
export type Settled<T> = T extends Constant<infer Literal> ? Widened<Literal> : T;

type Widened<V> = V extends number
  ? number
  : V extends bigint
    ? bigint
    : V extends string
      ? string
      : V extends boolean
        ? boolean
        : V extends Date
          ? Date
          : Uint8Array;

/** Two operands may meet when they share a family. Text literals have several, since they also spell other values. */
export type Family<T> = T extends Untyped
  ? string
  : T extends Constant<infer Literal>
    ? Literal extends string
      ? 'text' | 'a date' | (Literal extends Decimal ? 'a decimal' : string extends Literal ? 'a decimal' : never)
      : Family<Literal>
    : FamilyName<T> | (T extends Decimal ? 'a number' : never);

type FamilyName<T> = T extends Decimal
  ? 'a decimal'
  : T extends number | bigint
    ? 'a number'
    : T extends string
      ? 'text'
      : T extends boolean
        ? 'a boolean'
        : T extends Date
          ? 'a date'
          : T extends Uint8Array
            ? 'bytes'
            : 'a nested value';

type Families<T> = [Present<T>] extends [never] ? string : Family<Present<T>>;

/** Nothing is assignable to this, so the compiler's error shows the sentence. */
export interface Mistake<Sentence extends string> {
  readonly '~mistake': Sentence;
}

/**
 * Leaves what it is intersected with alone, unless there are mistakes. Of generic types that cannot be told, and
 * `[Mistakes] extends [never]` would reject them all. A record with an undecided key has no properties, so this takes them.
 */
export type Unless<Mistakes> =
  Record<[Mistakes] extends [never] ? 'none' : 'some', true> extends { none?: true; some?: never } ? unknown : Mistakes;

/** Intersected with operand `O`, this leaves it alone if it may stand beside a `T`, and rejects it if not. */
export type Beside<T, O> = [Families<T> & Families<TypeOfOperand<O>>] extends [never]
  ? Mistake<`Cannot mix ${FamilyName<Settled<Present<T>>>} and ${FamilyName<Settled<Present<TypeOfOperand<O>>>>}`>
  : unknown;

/** The result of comparing a `T` with operand `O`. */
export type Compared<T, O> = boolean | Nulls<T | TypeOfOperand<O>>;

/** The type in which an `A` and a `B` meet, nulls aside. */
export type Common<A, B> = [Present<A>] extends [never]
  ? Present<B>
  : [Present<B>] extends [never]
    ? Present<A>
    : Meeting<Present<A>, Present<B>>;

type Meeting<A, B> =
  A extends Constant<unknown>
    ? B extends Constant<unknown>
      ? A | B
      : Adapted<B, A>
    : B extends Constant<unknown>
      ? Adapted<A, B>
      : MeetingOfColumns<A, B>;

/** A literal takes the column's type, unless it is a fraction beside a bigint or a bigint beside a number. */
type Adapted<Column, Literal> =
  Literal extends Constant<infer V>
    ? Column extends bigint
      ? V extends number
        ? number extends V
          ? bigint | number
          : `${V}` extends `${bigint}`
            ? bigint
            : number
        : bigint
      : Column extends number
        ? number | (V extends bigint ? bigint : never)
        : Column extends Decimal
          ? Decimal
          : Column extends Untyped
            ? Untyped
            : Widened<Column>
    : never;

/** A `number` may be an integer, which gives way to a decimal or a bigint, or a float, which does not. */
type MeetingOfColumns<A, B> = Untyped extends A | B
  ? Untyped
  : A extends Numeric
    ?
        | (A extends Decimal ? Decimal : B extends Decimal ? Decimal : Widened<Extract<A | B, bigint>>)
        | Widened<Extract<A | B, number>>
    : A extends Value
      ? A | B
      : MeetingOfNested<A, B>;

type MeetingOfNested<A, B> = [A, B] extends [readonly (infer Left)[], readonly (infer Right)[]]
  ? MeetingOfParts<Left, Right>[]
  : [A, B] extends [ReadonlyMap<infer LeftKey, infer Left>, ReadonlyMap<infer RightKey, infer Right>]
    ? Map<MeetingOfParts<LeftKey, RightKey>, MeetingOfParts<Left, Right>>
    : { [Name in keyof A]: MeetingOfParts<A[Name], B[Name & keyof B]> };

/** The type in rows in which an `A` and a `B` in rows meet. */
export type MeetingOfParts<A, B> = unknown extends A | B
  ? unknown
  : [A, B] extends [B, A]
    ? A
    : Common<A, B> | Nulls<A | B>;

/** The result of arithmetic on a `T` and operand `O`. */
export type Computed<T, O> = Settled<Common<T, TypeOfOperand<O>>> | Nulls<T | TypeOfOperand<O>>;

/** The result of a numeric function that keeps the kind of number. */
export type SameKind<T> = Settled<Common<T, T>> | Nulls<T>;

/** Null, unless divisor `O` is a literal that is known not to be zero. */
export type NullIfZero<O> =
  TypeOfOperand<O> extends infer T
    ? T extends Constant<infer V extends number | bigint>
      ? 0 extends V
        ? null
        : 0n extends V
          ? null
          : never
      : null
    : never;

/** The result of `coalesce`, which is null only if every operand can be. */
export type Coalesced<Operands extends readonly unknown[], T = null> = Operands extends readonly [
  infer First,
  ...infer Rest,
]
  ? Coalesced<Rest, Common<T, TypeOfOperand<First>> | BothNull<Nulls<T>, Nulls<TypeOfOperand<First>>>>
  : Operands extends readonly []
    ? Settled<T>
    : Settled<Present<T> | Common<T, TypeOfOperand<Operands[number]>>> | Nulls<T>;

type BothNull<A, B> = [A] extends [never]
  ? never
  : [B] extends [never]
    ? never
    : null extends A & B
      ? null
      : NullIfEmpty;

/** `T` as it is in a row. `Empty` is what an aggregate of no rows adds: null, or nothing in a group. */
export type InRow<T, Empty = null> = Untyped extends T
  ? unknown
  : Settled<Exclude<T, NullIfEmpty>> | (NullIfEmpty extends T ? Empty : never);
