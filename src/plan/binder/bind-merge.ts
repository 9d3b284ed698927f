// A merge is made of steps that spill:
//
// 1. The source is grouped by its keys, to find those that it repeats. A target row that joins one fails the run.
// 2. The target is joined with the source: a full join if rows may be inserted, and otherwise a left one.
// 3. Each row gets the number of the first clause that applies to it, which decides whether it stays, and its values.

import { invalidPlan } from '../../errors/messages.js';
import { locate, locating } from '../../errors/spillway-error.js';
import { BOOL, type Field, INT32, INTEGER, namesOf, type Schema } from '../../types/data-type.js';
import { groupBy } from '../bound/aggregates.js';
import { filterBy, isNull } from '../bound/conditions.js';
import { columnReference, constant } from '../bound/expressions.js';
import { formatName } from '../bound/format-expression.js';
import { type JoinSide, joinOn } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, JoinKey } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { share } from '../bound/shared.js';
import { freshName } from '../fresh-name.js';
import { checkExpressionSize } from '../logical/expression-limits.js';
import {
  columnsIn,
  MERGE_CASES,
  type MergeCase,
  type MergeClause,
  type MergeStep,
  targetNames,
  VISIBLE,
} from '../logical/merge.js';
import type { LogicalExpression } from '../logical/plan.js';
import { rewriteNodes } from '../logical/walks.js';
import { bindComparison } from '../typing/comparison.js';
import { bindKey } from '../typing/keys.js';
import { isAssumed } from './columns/assumed-columns.js';
import { undeclaredIn, withUndeclared } from './columns/undeclared-columns.js';
import { bindAssignment } from './expressions/bind-assignment.js';
import { bindCondition, when } from './expressions/bind-expression.js';
import { rowScope, type Scope } from './expressions/scope.js';

const ROLES = { left: 'target', right: 'source' } as const;

// What happens to a row. The clauses that set columns are numbered from 1.
const DROP = -1;
const KEEP = 0;
const action = (number: number): BoundExpression => constant(String(number), INT32);
const TRUE = constant(true, BOOL);

interface BoundClause {
  readonly kind: MergeCase;
  readonly condition: BoundExpression;
  readonly action: BoundExpression;
  readonly values: ReadonlyMap<string, BoundExpression>;
}

/** The columns of both sides, under names that differ. */
class Columns {
  readonly taken: Set<string>;
  readonly #schemas: Record<JoinSide, Schema>;
  readonly #sourceNames: ReadonlyMap<string, string>;

  constructor(left: Schema, right: Schema) {
    this.#schemas = { left, right };
    this.taken = new Set(namesOf(left));
    this.#sourceNames = new Map(right.map(({ name }) => [name, freshName(`source_${name}`, this.taken)]));
  }

  find(side: JoinSide, name: string): BoundExpression & { op: 'column' } {
    try {
      const column = rowScope(this.#schemas[side]).column(name);
      return { ...column, op: 'column', name: side === 'right' ? this.#sourceNames.get(name)! : name };
    } catch (error) {
      throw locate(error, `In the ${ROLES[side]} of merge()`);
    }
  }

  /** A clause's expression over the names that columns have in the join. */
  translate(expression: LogicalExpression, kind: MergeCase): LogicalExpression {
    checkExpressionSize(expression);
    const sides = VISIBLE[kind];
    return rewriteNodes([expression], (node) => {
      if (node.op !== 'column') return node;
      const side = node.side ?? this.#sideWith(node.name, sides);
      if (!sides.includes(side)) throw invalidPlan(`A ${kind} clause has no ${ROLES[side]} row.`);
      return { op: 'column', name: this.find(side, node.name).name };
    })[0]!;
  }

  /** The side that a bare name refers to: the first that has it, but one that declares it before one that does not. */
  #sideWith(name: string, sides: readonly JoinSide[]): JoinSide {
    const having = sides.filter((side) => namesOf(this.#schemas[side]).has(name));
    return having.find((side) => !undeclaredIn(this.#schemas[side]).has(name)) ?? having[0] ?? sides[0]!;
  }
}

/** Binds a merge. The result has the target's columns and types. */
export function bindMerge(step: MergeStep, target: BoundPlan, source: BoundPlan): BoundPlan {
  const columns = new Columns(target.schema, source.schema);
  const { taken } = columns;
  const keys = step.on.map(([left, right]) =>
    bindKey('merge()', columns.find('left', left), columns.find('right', right)),
  );
  const [inTarget, inSource] = [freshName('in_target', taken), freshName('in_source', taken)];
  const renamed = passThrough(source.schema, (name) => columns.find('right', name).name);
  const right = share(project(source, [...renamed, [inSource, TRUE]]));
  const named = step.on.map(([name]) => columns.find('left', name));
  const left = project(forbidRepeats(target, right, keys, named, taken), [
    ...passThrough(target.schema),
    [inTarget, TRUE],
  ]);
  const type = step.notMatched.length > 0 ? 'full' : 'left';
  const join = joinOn(type, left, right, keys);

  const scope = rowScope(join.schema);
  const clauses = bindClauses(step, columns, scope);
  const firstOf = (kind: MergeCase, otherwise: number): BoundExpression => {
    const branches = clauses.filter((clause) => clause.kind === kind).flatMap((one) => [one.condition, one.action]);
    return branches.length > 0 ? when([...branches, action(otherwise)]) : action(otherwise);
  };
  const choice = when([
    ...(type === 'full' ? [isNull(scope.column(inTarget)), firstOf('notMatched', DROP)] : []),
    ...[isNull(scope.column(inSource)), firstOf('notMatchedBySource', KEEP)],
    firstOf('matched', KEEP),
  ]);
  const decided = project(join, [...passThrough(join.schema), [freshName('clause', taken), choice]]);
  const chosen = columnReference(decided.schema.at(-1)!);
  const condition = bindComparison('neq', chosen, action(DROP));

  // A clause sees only rows of the sides that it may use, so the join's padding never reaches the result through it.
  const unpadded = bindClauses(step, columns, rowScope([...left.schema, ...right.schema]));
  const canBeNull = ({ name, nullable }: Field): boolean =>
    nullable || unpadded.some(({ kind, values }) => values.get(name)?.nullable ?? kind === 'notMatched');
  const results = resultFields(step, target.schema, source.schema).map((field): Definition => {
    const branches = clauses.flatMap((clause) => {
      const value = clause.values.get(field.name);
      return value ? [bindComparison('eq', chosen, clause.action), value] : [];
    });
    const old = scope.column(field.name);
    return [field.name, branches.length > 0 ? { ...when([...branches, old]), nullable: canBeNull(field) } : old];
  });
  const merged = project(filterBy(decided, condition), results);
  return withUndeclared(merged, undeclaredIn(target.schema));
}

/** An empty target is assumed to have each bare name in a `matched` clause, though it may be the source's column. */
function resultFields(step: MergeStep, target: Schema, source: Schema): Schema {
  const bare = columnsIn(step.matched).flatMap(({ name, side }) => (side ? [] : [name]));
  const own = new Set(targetNames(step));
  const strays = new Set(bare.filter((name) => namesOf(source).has(name) && !own.has(name)));
  return target.filter((field) => !(isAssumed(field) && strays.has(field.name)));
}

function bindClauses(step: MergeStep, columns: Columns, scope: Scope): BoundClause[] {
  const bindClause = (kind: MergeCase, clause: MergeClause, number: number): BoundClause => ({
    kind,
    condition: clause.when ? bindCondition('merge()', columns.translate(clause.when, kind), scope) : TRUE,
    action: action(clause.columns ? number : DROP),
    values: new Map(
      clause.columns?.map(({ name, expression }) => {
        const field = columns.find('left', name);
        const bindValue = () => bindAssignment(field, columns.translate(expression, kind), scope);
        return [name, locating('In column', name, bindValue)];
      }),
    ),
  });
  const all = MERGE_CASES.flatMap((kind) => step[kind].map((clause) => ({ kind, clause })));
  return all.map(({ kind, clause }, index) => bindClause(kind, clause, index + 1));
}

/** The target's rows, which fail at the first whose key the source has more than once. `named` shows that key. */
function forbidRepeats(
  target: BoundPlan,
  source: BoundPlan,
  keys: readonly JoinKey[],
  named: readonly (BoundExpression & { op: 'column' })[],
  taken: Set<string>,
): BoundPlan {
  const definitions = keys.map(({ right }): Definition => [freshName('key', taken), right]);
  const count: Field = { name: freshName('source_rows', taken), type: INTEGER, nullable: false };
  const groups = groupBy(source, definitions, [{ aggregate: { fn: 'count', type: INTEGER }, field: count }]);
  const isRepeated = bindComparison('gt', columnReference(count), constant('1', INTEGER));

  const pairs = keys.map(({ left }, index) => ({ left, right: columnReference(groups.schema[index]!) }));
  const join = joinOn('left', target, filterBy(groups, isRepeated), pairs);
  const repeats = columnReference(join.schema.at(-1)!);
  const message = [
    'merge() found ',
    ...named.map(
      ({ name }, index) => `${index === 0 ? ' source rows for the target row with' : ' and'} ${formatName(name)} = `,
    ),
    '. Keep one source row for each key, as with distinct().',
  ];
  const failure: BoundExpression = { op: 'fail', args: [repeats, ...named], message, type: BOOL, nullable: false };
  return filterBy(join, when([isNull(repeats), TRUE, failure]));
}
