import type { DataType, Schema } from '../../types/data-type.js';
import type { Arithmetic, AsOfDirection, BoundJoinType, Comparison, PositionalStep } from '../bound/plan.js';
import type { FunctionName, FunctionOptions } from '../calls/calls.js';
import type { LiteralList } from '../literals/literal-list.js';
import type { Literal } from '../literals/literals.js';
import { postOrder } from '../post-order.js';
import type { AggregateRequest } from './aggregate.js';
import type { Insertion } from './insertion.js';
import type { MergeStep } from './merge.js';
import type { LogicalWindow, WindowFunctionCall } from './window.js';

type One = readonly [LogicalExpression];
type Two = readonly [LogicalExpression, LogicalExpression];

/** An expression as the user wrote it: names unchecked, types unknown. Every subexpression is in `args`. */
export type LogicalExpression =
  /** A `side` says which input of a join it is from, in that join's `where`. */
  | { readonly op: 'column'; readonly name: string; readonly side?: 'left' | 'right' }
  | { readonly op: 'literal'; readonly literal: Literal }
  | { readonly op: 'compare'; readonly how: Comparison; readonly args: Two }
  /** A `scale` makes a division exact. */
  | { readonly op: 'arithmetic'; readonly how: Arithmetic; readonly args: Two; readonly scale?: number }
  | { readonly op: 'neg' | 'abs' | 'not' | 'isNull' | 'isNotNull'; readonly args: One }
  | { readonly op: 'and' | 'or' | 'coalesce'; readonly args: readonly LogicalExpression[] }
  | { readonly op: 'between'; readonly args: readonly [LogicalExpression, LogicalExpression, LogicalExpression] }
  | { readonly op: 'isIn'; readonly args: One; readonly values: readonly Literal[] | LiteralList }
  | { readonly op: 'isInPipeline'; readonly args: One; readonly plan: LogicalPlan }
  /** The value in the only row and column of `plan`, which is no other part of any plan. */
  | { readonly op: 'scalar'; readonly plan: LogicalPlan }
  /** `args` holds a condition and a result for each branch, then the result for all other rows. */
  | { readonly op: 'when'; readonly args: readonly LogicalExpression[] }
  | { readonly op: 'cast'; readonly args: One; readonly type: DataType; readonly lenient: boolean }
  | { readonly op: 'field'; readonly args: One; readonly name: string }
  | { readonly op: 'get'; readonly args: Two }
  | { readonly op: 'size'; readonly args: One }
  /** Whether a row of a grouping is a total over the key with this name. */
  | { readonly op: 'grouping'; readonly name: string }
  | {
      readonly op: 'call';
      readonly fn: FunctionName;
      readonly args: readonly LogicalExpression[];
      readonly options: FunctionOptions;
    }
  | ({ readonly op: 'window'; readonly over: LogicalWindow } & WindowFunctionCall)
  /** `args` is empty when rows are counted. Only rows for which `where` is true take part. */
  | ({
      readonly op: 'aggregate';
      readonly args: readonly [] | One | Two;
      readonly where?: LogicalExpression;
    } & AggregateRequest);

/** The logical expressions with the given `op`. */
export type LogicalCall<Op extends LogicalExpression['op']> = LogicalExpression & { readonly op: Op };

/** An output column. Names are values, never object keys, so that any text is a safe name. */
export interface NamedExpression {
  readonly name: string;
  readonly expression: LogicalExpression;
}

/** One key of a sort. */
export interface LogicalSortKey {
  readonly expression: LogicalExpression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** A pipeline's steps as the user wrote them. Planning never looks inside a `Source`. A node may have several uses. */
export type LogicalPlan<Source = unknown> =
  /** A `repeatable` source may be opened again for each use. */
  | { readonly op: 'source'; readonly source: Source; readonly repeatable?: boolean }
  | ({ readonly input: LogicalPlan<Source> } & LogicalStep);

/** A step, apart from its input. */
export type LogicalStep =
  | { readonly op: 'filter'; readonly condition: LogicalExpression }
  | { readonly op: 'select' | 'derive'; readonly columns: readonly NamedExpression[] }
  | { readonly op: 'drop'; readonly names: readonly string[] }
  | { readonly op: 'rename'; readonly renames: readonly (readonly [from: string, to: string])[] }
  | { readonly op: 'explode'; readonly name: string; readonly outer: boolean; readonly position?: string }
  /** Puts out a row for each of `columns`, with its name in the new column `name` and its value in `value`. */
  | { readonly op: 'unpivot'; readonly columns: readonly string[]; readonly name: string; readonly value: string }
  | PositionalStep
  /** A row of statistics for each column. With `exact`, distinct values are counted and not estimated. */
  | { readonly op: 'describe'; readonly exact: boolean }
  | { readonly op: 'sort'; readonly keys: readonly LogicalSortKey[] }
  /** Without keys, all columns are. */
  | { readonly op: 'distinct'; readonly keys: readonly string[] }
  /** The input is the left side. A cross join is an inner one without keys. */
  | {
      readonly op: 'join';
      readonly right: LogicalPlan;
      readonly type: Exclude<BoundJoinType, 'mark'>;
      readonly on: readonly (readonly [left: string, right: string])[];
      readonly where?: LogicalExpression;
      readonly suffix: string;
      /** Whether a null in `on` matches a null. */
      readonly nullsEqual?: boolean;
      /** Makes a left join match its last key by nearness. */
      readonly asOf?: AsOfDirection;
    }
  | { readonly op: 'intersect'; readonly right: LogicalPlan }
  | { readonly op: 'except'; readonly right: LogicalPlan }
  | MergeStep
  | PivotStep
  | CallbackStep
  | InsertStep
  | { readonly op: 'union'; readonly others: readonly LogicalPlan[] }
  /** The root of a run that has several results: its input, and the others. It has no rows of its own. */
  | { readonly op: 'outputs'; readonly others: readonly LogicalPlan[] }
  /** Puts out the keys, then `columns`, which are expressions over aggregates and keys. */
  | {
      readonly op: 'aggregate';
      readonly keys: readonly string[];
      /** Those of the keys that are not columns of the input. Inside an aggregate, an input's column hides such a key. */
      readonly computed?: readonly NamedExpression[];
      /** Beneath a `PivotStep`: the name of its column, whose values are the last key. */
      readonly pivoted?: string;
      /** For subtotals: the keys of each grouping. By default there is one, of all keys. */
      readonly sets?: readonly (readonly string[])[];
      readonly columns: readonly NamedExpression[];
    };

/** A step with one input, that the planner can see through. */
export type UnaryStep = Exclude<
  LogicalStep,
  { op: 'intersect' | 'except' | 'pivot' | 'join' | 'merge' | 'union' | 'outputs' | 'callback' | 'insert' }
>;

/** The direct subexpressions, an aggregate's condition and a window's keys among them. */
export function childrenOf(expression: LogicalExpression): readonly LogicalExpression[] {
  if (expression.op === 'window') {
    const { args, where, over } = expression;
    return [...args, ...(where ? [where] : []), ...over.partitionBy, ...over.orderBy.map((key) => key.expression)];
  }
  if (expression.op === 'aggregate' && expression.where) return [...expression.args, expression.where];
  return 'args' in expression ? expression.args : [];
}

/** A column, or the field that further names lead to through its structs. */
export function columnAt([column, ...fields]: readonly string[]): LogicalExpression {
  return fields.reduce<LogicalExpression>((outer, name) => ({ op: 'field', args: [outer], name }), {
    op: 'column',
    name: column!,
  });
}

/** Each distinct part of some expressions, after its own parts. */
export function nodesIn(roots: readonly LogicalExpression[]): LogicalExpression[] {
  return postOrder(roots, childrenOf);
}

export type JoinStep = Extract<LogicalStep, { op: 'join' }>;

export type SetOperation = Extract<LogicalStep, { op: 'intersect' | 'except' }>;

/** A pivot that finds its values. Its input has one row for each group and value: the keys, `name` and aggregates. */
export interface PivotStep {
  readonly op: 'pivot';
  readonly keys: readonly string[];
  readonly name: string;
  /** The columns to make for each value, from the keys and the aggregates. Each name follows the value's text. */
  readonly cells: readonly NamedExpression[];
}

/** A step that runs the user's code. */
export interface CallbackStep {
  readonly op: 'callback';
  /** Planning never looks inside. */
  readonly body: unknown;
  /** The columns that the code is given, if not all. */
  readonly reads: readonly string[] | undefined;
  /** Whether the input's columns come out too. */
  readonly passes: boolean;
  /** For a step whose results make columns, those of them that the user has declared. */
  readonly declared?: Schema;
  /** Set if the code is called once for all the rows, which therefore cannot be divided among tasks. */
  readonly takesAllRows?: boolean;
}

/** The last step of a write to a table. */
export interface InsertStep {
  readonly op: 'insert';
  /** Asked once the input's columns are known, since a new table takes those. */
  describe(input: Schema): Promise<Insertion<LogicalExpression>>;
}
