/** What the compiler knows of the new columns that `derive`, `select` and `agg` are given. */
import type { Expression } from '../expression/expression.js';
import type { UsesAggregate, UsesKey, UsesNames, UsesOf, UsesUngrouped, UsesWindow } from '../typing/use-types.js';
import type { InRow, Mistake, NullIfEmpty, Typed, TypeOfOperand, Unless, Value } from '../typing/value-types.js';
import type { NoColumn, TypeAt, UnknownRow } from './row-types.js';

/** New columns by name. Each is an expression, a plain value, or a callback that builds an expression from `Given`. */
export type Definitions<Given> = Readonly<
  Record<string, Value | Typed<unknown> | ((columns: Given) => Typed<unknown>)>
>;

/** What a callback returns, or what was given in its place. */
export type Resolved<Given> = Given extends (...columns: never[]) => infer Result ? Result : Given;

/** The row that definitions make. `Empty` is as for `InRow`. */
export type Defined<New, Empty = null> = {
  -readonly [Name in keyof New]: InRow<TypeOfOperand<Resolved<Required<New>[Name]>>, Empty>;
};

/** What the callback of `agg` gets. */
export type GroupColumns<Row, Keys> = Row extends unknown ? GroupColumnsOf<Row, Keys> : never;

/** `GroupColumns` under a name, which keeps the compiler's messages short. */
export type GroupColumnsOf<Row, Keys> = {
  readonly [Name in keyof Row]-?: Expression<TypeAt<Row, Name>, Ungrouped<Name, Keys>>;
};

/** Marks a column as having many values in a group, unless it is a key or the compiler does not know its name. */
export type Ungrouped<Name, Keys> = string extends Name ? never : Name extends Keys ? never : UsesUngrouped<Name>;

/** Something given directly, or built by a callback from the columns of a group. */
export type BuiltFromGroup<Row, Keys, Result> = Result | ((columns: GroupColumns<Row, Keys>) => Result);

/** Rejects what `derive` and `select` cannot compute for each row. */
export type CheckedForRows<Row, New> = Unless<RowMistakes<Row, Resolved<New[keyof New]>>>;

/** Rejects a condition that `filter` cannot test for each row. */
export type CheckedForFilter<Test> = Unless<FilterMistakes<UsesOf<Test>>>;

/** Rejects what `agg` cannot compute for each group. */
export type CheckedForGroups<New, Row = UnknownRow, Keys = string> = Unless<
  GroupMistakes<Row, Keys, UsesOf<Resolved<New[keyof New]>>>
>;

type RowMistakes<Row, Definition> =
  true extends HasAggregate<Definition>
    ? Mistake<'An aggregate belongs in agg(). To compute it for each row, follow it with .over()'>
    : UnknownNames<Row, UsesOf<Definition>>;

type FilterMistakes<Use> = Use extends UsesAggregate
  ? Mistake<'An aggregate belongs in agg(). Filter by its column in the next step'>
  : MisplacedWindow<Use>;

type GroupMistakes<Row, Keys, Use> =
  Use extends UsesUngrouped<infer Name extends string>
    ? Mistake<`Column '${Name}' has many values in a group. Add it to groupBy(), or aggregate it, as with .sum()`>
    : Use extends UsesKey<infer Name>
      ? NoKey<Exclude<Name, Keys>>
      : UnknownNames<Row, Use> | MisplacedWindow<Use>;

/** Where a function has not passed on the marker, an aggregate may still show by being `NullIfEmpty`. */
type HasAggregate<Definition> = unknown extends Definition
  ? false
  : Definition extends Typed<infer T>
    ? Marks<UsesOf<Definition>, UsesAggregate> | Marks<T, NullIfEmpty>
    : false;

type Marks<Found, Marker> = unknown extends Found ? false : Found extends Marker ? true : false;

type UnknownNames<Row, Use> = Use extends UsesNames<infer Names> ? NoColumn<Exclude<Names, keyof Row>> : never;

type NoKey<Name> = Name extends string ? Mistake<`There is no group key '${Name}'`> : never;

type MisplacedWindow<Use> = Use extends UsesWindow
  ? Mistake<'A window belongs in derive(). Use its column in the steps after that'>
  : never;
