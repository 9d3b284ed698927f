import type { Flat } from '../typing/flat-types.js';
import type {
  Beside,
  ColumnType,
  Condition,
  Mistake,
  Nulls,
  Operand,
  TypeOfOperand,
  Unless,
} from '../typing/value-types.js';
import type { Resolved } from './definition-types.js';
import type { CheckedKeys, JoinKeys } from './join-types.js';
import type { Built, Columns, NoColumn } from './row-types.js';

/** New values for some of the target's columns. */
export type Assignments = Readonly<Record<string, Operand>>;

type BuiltFromBoth<Target, Source, Result> = Result | ((target: Columns<Target>, source: Columns<Source>) => Result);

/** What to do with a target row that has a source row. */
export type MatchedClause<Target, Source> = { readonly when?: BuiltFromBoth<Target, Source, Condition> } & (
  | { readonly update: BuiltFromBoth<Target, Source, Assignments>; readonly delete?: never }
  | { readonly delete: true; readonly update?: never }
);

/** What to do with a source row that has no target row. Columns that `insert` leaves out are null. */
export interface NotMatchedClause<Source> {
  readonly when?: Built<Source, Condition>;
  readonly insert: Built<Source, Assignments>;
}

/** What to do with a target row that has no source row. */
export type NotMatchedBySourceClause<Target> = { readonly when?: Built<Target, Condition> } & (
  | { readonly update: Built<Target, Assignments>; readonly delete?: never }
  | { readonly delete: true; readonly update?: never }
);

/** The options of `merge`. In each list, the first clause whose `when` is true applies. */
export interface MergeOptions<Target, Source> {
  /** The columns that must be equal. A null equals nothing. */
  readonly on: JoinKeys<Target, Source>;
  readonly matched?: readonly MatchedClause<Target, Source>[];
  readonly notMatched?: readonly NotMatchedClause<Source>[];
  readonly notMatchedBySource?: readonly NotMatchedBySourceClause<Target>[];
}

type ClausesIn<Options, Case> = Case extends keyof Options
  ? NonNullable<Options[Case]> extends readonly (infer Clause)[]
    ? Clause
    : never
  : never;

type Updates<Options> = AssignedBy<ClausesIn<Options, 'matched' | 'notMatchedBySource'>>;
type Inserts<Options> = AssignedBy<ClausesIn<Options, 'notMatched'>>;

/** The assignments of each of some clauses, as a union. */
type AssignedBy<Clause> = Clause extends { readonly update: infer Given } | { readonly insert: infer Given }
  ? Resolved<Given>
  : never;

/** Null, if any of the assignments can make a column so. `Otherwise` is for those that leave it out. */
type NullIn<Assigned, Name, Otherwise> = Assigned extends unknown
  ? Name extends keyof Assigned
    ? [Nulls<TypeOfOperand<Assigned[Name]>>] extends [never]
      ? never
      : null
    : Otherwise
  : never;

/** The row that a merge gives: the target's, in which a column can be null if a clause can make it so. */
export type AfterMerge<Target, Options> = Target extends unknown
  ? Flat<{
      [Name in keyof Target]:
        | Target[Name]
        | NullIn<Updates<Options>, Name, never>
        | NullIn<Inserts<Options>, Name, null>;
    }>
  : never;

type MistakesIn<Target, Assigned> = Assigned extends unknown
  ? {
      [Name in keyof Assigned & string]: Name extends keyof Target
        ? Extract<Beside<ColumnType<Target[Name]>, Assigned[Name]>, Mistake<string>>
        : string extends Name
          ? never
          : NoColumn<Name>;
    }[keyof Assigned & string]
  : never;

/** Rejects keys that cannot be compared, and clauses that set a missing column or one of another kind. */
export type CheckedMerge<Target, Source, Options extends { readonly on: unknown }> = {
  readonly on: CheckedKeys<Target, Source, Options['on']>;
} & Unless<MistakesIn<Target, Updates<Options> | Inserts<Options>>>;
