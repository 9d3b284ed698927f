// `isIn(pipeline)` becomes a join below the step that holds it: a mark join, whose column then stands for it, or in a
// filter that only wants its matches or its misses, a semi or an anti join. `pipeline.scalar()` becomes a call, and
// then its value.

import { invalidPlan } from '../../errors/messages.js';
import { BOOL, type Field, NULL, namesOf } from '../../types/data-type.js';
import { filterBy } from '../bound/conditions.js';
import { columnReference, constant } from '../bound/expressions.js';
import type { Join } from '../bound/joins.js';
import { equalityOf } from '../bound/joins.js';
import type { BoundExpression, BoundJoinType, BoundPlan } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { share } from '../bound/shared.js';
import { freshName } from '../fresh-name.js';
import { toLiteral } from '../literals/literals.js';
import { checkExpressionSize } from '../logical/expression-limits.js';
import type { LogicalExpression, UnaryStep } from '../logical/plan.js';
import { nodesOutsideAggregates, rewriteNodes, subqueriesIn } from '../logical/walks.js';
import { bindKey } from '../typing/keys.js';
import type { SubqueryRunner } from './columns/callbacks.js';
import { type Demand, namesIn } from './columns/demand.js';
import { bindCondition, bindExpression, linksOf } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';
import { definitionOfStep, expressionsOfStep } from './step-definitions.js';

/** The bound pipeline of each subquery in a step. */
export type SubqueryPlans = ReadonlyMap<LogicalExpression, BoundPlan>;

/** Binds a step, and joins for any subqueries that it holds. */
export function bindWithSubqueries(step: UnaryStep, input: BoundPlan, lists: SubqueryPlans): BoundPlan {
  const { bind, columns } = definitionOfStep(step);
  if (lists.size === 0) return bind(step, input);
  const expressions = expressionsOfStep(step);
  expressions.forEach(checkExpressionSize);
  if (step.op === 'aggregate') forbidOverGroups(step.columns.map(({ expression }) => expression));
  const { adds = [], replaces = [] } = columns(step, new Set());
  const taken = new Set([...namesOf(input.schema), ...namesIn(expressions), ...adds, ...replaces]);
  const visible = new Set(taken);

  const bound =
    step.op === 'filter' ? bindFilter(step.condition, input, lists, taken) : bindMarked(step, input, lists, taken);
  return project(bound, passThrough(bound.schema.filter(({ name }) => visible.has(name))));
}

/** The call that stands for the value of a pipeline. */
export async function bindScalar(plan: BoundPlan, demand: Demand, runner: SubqueryRunner): Promise<LogicalExpression> {
  const scalarType = onlyColumn('scalar()', plan)?.type ?? NULL;
  const name: LogicalExpression = { op: 'literal', literal: toLiteral(await runner.scalar(plan, demand)) };
  return {
    op: 'call',
    fn: 'scalar',
    args: [name],
    options: { scalarType: scalarType.kind === 'null' ? NULL : scalarType },
  };
}

/** An input that ended before its first row has shown no column. */
function onlyColumn(caller: string, { schema }: BoundPlan): Field | undefined {
  if (schema.length <= 1) return schema[0];
  throw invalidPlan(
    `${caller} needs a pipeline of one column, but this one has ${schema.length}. Choose one with select().`,
  );
}

function bindMarked(step: UnaryStep, input: BoundPlan, lists: SubqueryPlans, taken: Set<string>): BoundPlan {
  const { bind, mapExpressions } = definitionOfStep(step);
  const joins = new SubqueryJoins(input, lists, taken);
  const expressions = joins.markAll(expressionsOfStep(step));
  let next = 0;
  const marked = mapExpressions(step, () => expressions[next++]!);
  return bind(marked, joins.plan);
}

/** The conjuncts are applied in their order, so that each still sees only rows that passed those before it. */
function bindFilter(whole: LogicalExpression, input: BoundPlan, plans: SubqueryPlans, taken: Set<string>): BoundPlan {
  const conjuncts = whole.op === 'and' ? linksOf(whole) : [whole];
  const uses = conjuncts.flatMap((conjunct) => subqueriesIn([conjunct]));
  const lists = new Map(
    [...plans].map(([node, list]) => [node, uses.filter((use) => use === node).length > 1 ? share(list) : list]),
  );
  const joins = new SubqueryJoins(input, lists, taken);
  const plain: LogicalExpression[] = [];
  const applyPlain = (): void => {
    if (plain.length === 0) return;
    const all: LogicalExpression = plain.length > 1 ? { op: 'and', args: [...plain] } : plain[0]!;
    joins.plan = filterBy(joins.plan, bindCondition('filter()', all, rowScope(joins.plan.schema)));
    plain.length = 0;
  };
  for (const conjunct of conjuncts) {
    if (subqueriesIn([conjunct]).length > 0) applyPlain();
    if (!joins.tryFilter(conjunct)) plain.push(...joins.markAll([conjunct]));
  }
  applyPlain();
  return joins.plan;
}

/** Puts a join on top of `plan` for each subquery that it is given. `taken` has all names that are in use. */
export class SubqueryJoins {
  plan: BoundPlan;
  readonly #lists: SubqueryPlans;
  readonly #taken: Set<string>;

  constructor(input: BoundPlan, lists: SubqueryPlans, taken: Set<string>) {
    this.plan = input;
    this.#lists = lists;
    this.#taken = taken;
  }

  /** Adds a mark join, and gives its column, which stands for `operand IN (subquery)`. */
  mark(operand: LogicalExpression, subquery: LogicalExpression): LogicalExpression {
    const join = this.#join('mark', operand, subquery);
    const field = { name: freshName('found', this.#taken), type: BOOL, nullable: equalityOf(join.keys[0]!).nullable };
    this.plan = { ...join, schema: [...join.schema, field] };
    return { op: 'column', name: field.name };
  }

  /** The expressions with a mark in place of each subquery. */
  markAll(roots: readonly LogicalExpression[]): LogicalExpression[] {
    return rewriteNodes(roots, (node, given) => (node.op === 'isInPipeline' ? this.mark(node.args[0], given) : node));
  }

  /** Adds the semi or anti join that does the work of a condition, and says whether there is one. */
  tryFilter(condition: LogicalExpression): boolean {
    const test = condition.op === 'not' ? condition.args[0] : condition;
    if (test.op !== 'isInPipeline' || subqueriesIn(test.args).length > 0) return false;
    const [operand, list] = [test.args[0], this.#lists.get(test)!];
    const type = test === condition ? 'semi' : 'anti';
    // Beside a null, NOT IN is null and drops the row, where an anti join would keep it.
    if (type === 'anti' && (this.#bind(operand).nullable || list.schema[0]?.nullable)) return false;
    this.plan = this.#join(type, operand, test);
    return true;
  }

  #bind(operand: LogicalExpression): BoundExpression {
    return bindExpression(operand, rowScope(this.plan.schema));
  }

  #join(type: BoundJoinType, operand: LogicalExpression, subquery: LogicalExpression): Join {
    const list = this.#lists.get(subquery)!;
    const field = onlyColumn('isIn()', list);
    const value = field ? columnReference(field) : constant(null, NULL);
    const right = project(list, [[freshName(field?.name ?? 'value', this.#taken), value]]);
    const key = bindKey('isIn()', this.#bind(operand), columnReference(right.schema[0]!), type === 'mark');
    const left = this.plan;
    return { op: 'join', type, left, right, keys: [key], build: 'right', keepsOrder: true, schema: left.schema };
  }
}

function forbidOverGroups(expressions: readonly LogicalExpression[]): void {
  if (nodesOutsideAggregates(expressions).every(({ op }) => op !== 'isInPipeline')) return;
  throw invalidPlan('In agg(), isIn() can take a pipeline only inside an aggregate. Use derive() after agg().');
}
