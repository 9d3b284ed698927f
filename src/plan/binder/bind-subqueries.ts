// `isIn(pipeline)` becomes a join below the step that holds it: a mark join, whose column then stands for it, or in a
// filter that only wants its matches or its misses, a semi or an anti join.

import { invalidPlan } from '../../errors/messages.js';
import { BOOL, NULL, namesOf } from '../../types/data-type.js';
import { columnReference, constant } from '../bound/expressions.js';
import type { Join } from '../bound/joins.js';
import type { BoundJoinType, BoundPlan, JoinKey } from '../bound/plan.js';
import { passThrough, project } from '../bound/projections.js';
import { share } from '../bound/shared.js';
import { freshName } from '../fresh-name.js';
import { checkExpressionSize } from '../logical/expression-limits.js';
import { childrenOf, type LogicalExpression, type UnaryStep } from '../logical/plan.js';
import { rewriteNodes, subqueriesIn } from '../logical/walks.js';
import { postOrder } from '../post-order.js';
import { bindKey } from '../typing/keys.js';
import { namesIn } from './columns/demand.js';
import { bindCondition, bindExpression, linksOf } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';
import { definitionOfStep, expressionsOfStep } from './step-definitions.js';

/** The bound pipeline of each subquery in a step. */
export type SubqueryPlans = ReadonlyMap<LogicalExpression, BoundPlan>;

/** The rows of `input`, and a column that stands for `operand IN (list)`. `taken` has all names that are in use. */
export function addMark(
  input: BoundPlan,
  operand: LogicalExpression,
  list: BoundPlan,
  taken: Set<string>,
): { plan: BoundPlan; mark: LogicalExpression } {
  const join = joinWithList('mark', input, operand, list, taken);
  const name = freshName('found', taken);
  const field = { name, type: BOOL, nullable: canBeNull(join.keys[0]!) };
  return { plan: { ...join, schema: [...input.schema, field] }, mark: { op: 'column', name } };
}

/** Binds a step, and joins for any subqueries that it holds. */
export function bindWithSubqueries(step: UnaryStep, input: BoundPlan, lists: SubqueryPlans): BoundPlan {
  const { bind, columns } = definitionOfStep(step);
  if (lists.size === 0) return bind(step, input);
  const expressions = expressionsOfStep(step);
  expressions.forEach(checkExpressionSize);
  if (step.op === 'aggregate') forbidOverGroups(expressions);
  const { adds = [], replaces = [] } = columns(step, new Set());
  const taken = new Set([...namesOf(input.schema), ...namesIn(expressions), ...adds, ...replaces]);
  const visible = new Set(taken);

  const bound =
    step.op === 'filter'
      ? bindFilter(step.condition, input, lists, taken)
      : bindMarked(step, markAll(input, expressions, lists, taken));
  return project(bound, passThrough(bound.schema.filter(({ name }) => visible.has(name))));
}

/** Expressions with a column in place of each subquery, and rows that have those columns. */
interface Marked {
  readonly plan: BoundPlan;
  readonly expressions: readonly LogicalExpression[];
}

function markAll(
  input: BoundPlan,
  roots: readonly LogicalExpression[],
  lists: SubqueryPlans,
  taken: Set<string>,
): Marked {
  let plan = input;
  const expressions = rewriteNodes(roots, (node, original) => {
    if (node.op !== 'isInPipeline') return node;
    const marked = addMark(plan, node.args[0], lists.get(original)!, taken);
    plan = marked.plan;
    return marked.mark;
  });
  return { plan, expressions };
}

function bindMarked(step: UnaryStep, { plan, expressions }: Marked): BoundPlan {
  const { bind, mapExpressions } = definitionOfStep(step);
  let next = 0;
  const marked = mapExpressions(step, () => expressions[next++]!);
  return bind(marked, plan);
}

/** The conjuncts are applied in their order, so that each still sees only rows that passed those before it. */
function bindFilter(whole: LogicalExpression, input: BoundPlan, plans: SubqueryPlans, taken: Set<string>): BoundPlan {
  const conjuncts = whole.op === 'and' ? linksOf(whole) : [whole];
  const uses = conjuncts.flatMap((conjunct) => subqueriesIn([conjunct]));
  const lists = new Map(
    [...plans].map(([node, list]) => [node, uses.filter((use) => use === node).length > 1 ? share(list) : list]),
  );
  let plan = input;
  const plain: LogicalExpression[] = [];
  const applyPlain = (): void => {
    if (plain.length === 0) return;
    const all: LogicalExpression = plain.length > 1 ? { op: 'and', args: [...plain] } : plain[0]!;
    const condition = bindCondition('filter()', all, rowScope(plan.schema));
    plan = { op: 'filter', input: plan, schema: plan.schema, condition };
    plain.length = 0;
  };
  for (const conjunct of conjuncts) {
    if (subqueriesIn([conjunct]).length > 0) applyPlain();
    const join = filteringJoin(plan, conjunct, lists, taken);
    const marked = join ? { plan: join, expressions: [] } : markAll(plan, [conjunct], lists, taken);
    plan = marked.plan;
    plain.push(...marked.expressions);
  }
  applyPlain();
  return plan;
}

/** The semi or anti join that does the work of a condition, if there is one. */
function filteringJoin(
  input: BoundPlan,
  condition: LogicalExpression,
  lists: SubqueryPlans,
  taken: Set<string>,
): Join | undefined {
  const test = condition.op === 'not' ? condition.args[0] : condition;
  if (test.op !== 'isInPipeline' || subqueriesIn(test.args).length > 0) return undefined;
  const [operand, list] = [test.args[0], lists.get(test)!];
  if (test === condition) return joinWithList('semi', input, operand, list, taken);
  // Beside a null, NOT IN is null and drops the row, where an anti join would keep it.
  const hasNulls = bindExpression(operand, rowScope(input.schema)).nullable || list.schema[0]?.nullable;
  return hasNulls ? undefined : joinWithList('anti', input, operand, list, taken);
}

function joinWithList(
  type: BoundJoinType,
  left: BoundPlan,
  operand: LogicalExpression,
  list: BoundPlan,
  taken: Set<string>,
): Join {
  const [field, ...others] = list.schema;
  if (others.length > 0) {
    throw invalidPlan(
      `isIn() needs a pipeline of one column, but this one has ${list.schema.length}. Choose one with select().`,
    );
  }
  // An input that ended before its first row has shown no column.
  const right = project(list, [
    [freshName(field?.name ?? 'value', taken), field ? columnReference(field) : constant(null, NULL)],
  ]);
  const subject = bindExpression(operand, rowScope(left.schema));
  const key = bindKey('isIn()', subject, columnReference(right.schema[0]!), type === 'mark');
  return { op: 'join', type, left, right, keys: [key], build: 'right', keepsOrder: true, schema: left.schema };
}

function canBeNull({ left, right }: JoinKey): boolean {
  return left.nullable || right.nullable;
}

function forbidOverGroups(expressions: readonly LogicalExpression[]): void {
  const outsideAggregates = postOrder(expressions, (node) => (node.op === 'aggregate' ? [] : childrenOf(node)));
  if (outsideAggregates.every(({ op }) => op !== 'isInPipeline')) return;
  throw invalidPlan('In agg(), isIn() can take a pipeline only inside an aggregate. Use derive() after agg().');
}
