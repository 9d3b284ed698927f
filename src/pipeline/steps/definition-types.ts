/** What the compiler knows of the new columns that `derive`, `select` and `agg` are given. */
import type { Expression } from '../expression/expression.js';
import type { Naming } from '../expression/window-types.js';
import type {
  ColumnType,
  InRow,
  Mistake,
  NullIfEmpty,
  Typed,
  TypeOfOperand,
  Unless,
  Value,
} from '../typing/value-types.js';
import type { NoColumn } from './row-types.js';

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

/** Marks a column that has many values in a group. */
export interface Ungrouped<Name> {
  /** Exists only for the compiler. */
  readonly '~ungrouped'?: Name;
}

/** What the callback of `agg` gets. */
export type GroupColumns<Row, Keys> = {
  readonly [Name in keyof Row]-?: Expression<ColumnType<Row[Name]>> &
    Ungrouped<string extends Name ? never : Exclude<Name, Keys>>;
};

/** Something given directly, or built by a callback from the columns of a group. */
export type BuiltFromGroup<Row, Keys, Result> = Result | ((columns: GroupColumns<Row, Keys>) => Result);

/** Rejects what `derive` and `select` cannot compute for each row. */
export type CheckedForRows<Row, New> = Unless<RowMistakes<Row, Resolved<New[keyof New]>>>;

/** Rejects what `agg` cannot compute for each group. */
export type CheckedForGroups<New> = Unless<GroupMistakes<Resolved<New[keyof New]>>>;

type RowMistakes<Row, Definition> =
  Definition extends Typed<unknown>
    ? unknown extends Definition
      ? never
      : true extends IsAggregate<Definition>
        ? Mistake<'An aggregate belongs in agg(). To compute it for each row, follow it with .over()'>
        : NoColumn<Exclude<Definition[keyof Definition & keyof Naming<never>], keyof Row>>
    : never;

/** An aggregate that is part of a larger expression shows only by being `NullIfEmpty`, so the run finds the others. */
type IsAggregate<Definition> = Definition extends { readonly where: unknown }
  ? true
  : Definition extends Typed<infer T>
    ? unknown extends T
      ? false
      : T extends NullIfEmpty
        ? true
        : false
    : false;

type GroupMistakes<Definition> =
  Definition extends Typed<unknown>
    ? unknown extends Definition
      ? never
      : ManyValues<Definition[keyof Definition & keyof Ungrouped<never>]>
    : never;

type ManyValues<Name> = Name extends string
  ? Mistake<`Column '${Name}' has many values in a group. Add it to groupBy(), or aggregate it, as with .sum()`>
  : never;
