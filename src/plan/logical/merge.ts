import type { JoinSide } from '../bound/joins.js';
import { type Mapper, mapParts } from '../mapping.js';
import { type LogicalCall, type LogicalExpression, type LogicalPlan, type NamedExpression, nodesIn } from './plan.js';

/** What a merge does with the rows for which `when` is true. Without `columns`, it deletes them. */
export interface MergeClause {
  readonly when?: LogicalExpression;
  readonly columns?: readonly NamedExpression[];
}

/** The ways in which a row of the target and one of the source can meet, or fail to. */
export const MERGE_CASES = ['matched', 'notMatched', 'notMatchedBySource'] as const;
export type MergeCase = (typeof MERGE_CASES)[number];

/** The input is the target, which is the left side, and `right` is the source. */
export interface MergeStep extends Readonly<Record<MergeCase, readonly MergeClause[]>> {
  readonly op: 'merge';
  readonly right: LogicalPlan;
  readonly on: readonly (readonly [target: string, source: string])[];
}

/** The sides that a clause has a row of. A bare name is looked up in this order. */
export const VISIBLE: Record<MergeCase, readonly JoinSide[]> = {
  matched: ['left', 'right'],
  notMatched: ['right'],
  notMatchedBySource: ['left'],
};

/** The names that a merge may look for on one side. */
export function namesOfMerge(step: MergeStep, side: JoinSide): string[] {
  const clauses = MERGE_CASES.filter((kind) => VISIBLE[kind].includes(side)).flatMap((kind) => step[kind]);
  const read = columnsIn(clauses).flatMap((column) => ((column.side ?? side) === side ? [column.name] : []));
  return [...(side === 'left' ? targetNames(step) : step.on.map(([, name]) => name)), ...read];
}

/** The columns that the target must have: its keys, and those that are assigned. */
export function targetNames(step: MergeStep): string[] {
  const assigned = MERGE_CASES.flatMap((kind) => step[kind]).flatMap(({ columns = [] }) => columns);
  return [...step.on.map(([name]) => name), ...assigned.map(({ name }) => name)];
}

/** The step with each expression in its clauses replaced. */
export function mapClauses(step: MergeStep, map: Mapper<LogicalExpression>): MergeStep {
  const mapClause = ({ when, columns }: MergeClause): MergeClause => ({
    ...(when && { when: map(when) }),
    ...(columns && { columns: mapParts(columns, map) }),
  });
  return { ...step, ...Object.fromEntries(MERGE_CASES.map((kind) => [kind, step[kind].map(mapClause)])) };
}

/** The columns that clauses read. */
export function columnsIn(clauses: readonly MergeClause[]): LogicalCall<'column'>[] {
  const roots = clauses.flatMap(({ when, columns = [] }) => [when ?? [], columns.map((one) => one.expression)].flat());
  return nodesIn(roots).filter((node) => node.op === 'column');
}
