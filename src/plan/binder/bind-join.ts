import { invalidPlan } from '../../errors/messages.js';
import { locate, quote } from '../../errors/spillway-error.js';
import { namesOf } from '../../types/data-type.js';
import { conjunctsOf } from '../bound/conditions.js';
import type { JoinInputs } from '../bound/joins.js';
import { type Join, type JoinSide, joinOn, putsOutPairs, SIDES, withConditions } from '../bound/joins.js';
import { nullSafeKeys } from '../bound/null-safe-keys.js';
import type { AsOfDirection, BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { sortBy } from '../bound/sorts.js';
import { freshName } from '../fresh-name.js';
import { checkExpressionSize } from '../logical/expression-limits.js';
import type { JoinStep, LogicalExpression } from '../logical/plan.js';
import { rewriteNodes } from '../logical/walks.js';
import { requireOrder } from '../typing/comparability.js';
import { bindKey } from '../typing/keys.js';
import { unify } from '../typing/operands.js';
import { SubqueryJoins, type SubqueryPlans } from './bind-subqueries.js';
import { namesIn } from './columns/demand.js';
import { bindCondition } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';

/** Finds a column of one side by the name that it has there, under the name that it has inside the join. */
type Lookup = (side: JoinSide, name: string) => BoundExpression & { op: 'column' };

/** The method that made a join, for messages. */
export function callerOf({ asOf }: JoinStep): string {
  return asOf ? 'joinAsOf()' : 'join()';
}

/** The keys that are named alike on both sides, and so come out once. */
export function mergedKeysOf({ on }: JoinStep): Set<string> {
  return new Set(on.flatMap(([first, second]) => (first === second ? [first] : [])));
}

/** Binds a join, between a projection that renames the right side's clashing columns and one that makes the result. */
export function bindJoin(
  step: JoinStep,
  { left, right }: JoinInputs,
  lists: SubqueryPlans,
  caller = callerOf(step),
): BoundPlan {
  const merged = mergedKeysOf(step);
  const shown = [...namesOf(right.schema)].filter((name) => putsOutPairs(step.type) && !merged.has(name));
  const taken = new Set([...namesOf(left.schema), ...namesOf(right.schema)]);
  const renames = renameClashes(step, { left, right }, new Set(shown), taken);
  const innerName = (name: string): string => renames.get(name) ?? name;
  const scopes = { left: rowScope(left.schema), right: rowScope(right.schema) };
  const lookUp: Lookup = (side, name) => {
    try {
      return { ...scopes[side].column(name), op: 'column', name: side === 'right' ? innerName(name) : name };
    } catch (error) {
      throw locate(error, `On the ${side} side of ${caller}`);
    }
  };

  const nullsMatter = step.nullsEqual || step.asOf !== undefined;
  const pairs = step.on.map(([first, second]) =>
    bindKey(caller, lookUp('left', first), lookUp('right', second), nullsMatter),
  );
  const keys = step.nullsEqual ? nullSafeKeys(pairs) : pairs;
  const renamed = project(right, passThrough(right.schema, innerName));
  const sides = { left: new SubqueryJoins(left, lists, taken), right: new SubqueryJoins(renamed, lists, taken) };
  const conditions = step.where ? conjunctsOf(bindWhere(step.where, sides, lookUp)) : [];
  const join = joinOn(step.type, sides.left.plan, sides.right.plan, keys);

  const joined = rowScope(join.schema);
  const mergedKey = (name: string): BoundExpression => {
    if (step.type === 'right') return joined.column(innerName(name));
    if (step.type !== 'full') return joined.column(name);
    const { args, type } = unify([joined.column(name), joined.column(innerName(name))], 'join()');
    return { op: 'coalesce', args, type, nullable: lookUp('left', name).nullable || lookUp('right', name).nullable };
  };

  return project(step.asOf ? asOfJoin(join, step.asOf) : withConditions(join, conditions), [
    ...left.schema.map(({ name }): Definition => [name, merged.has(name) ? mergedKey(name) : joined.column(name)]),
    ...shown.map(innerName).map((name): Definition => [name, joined.column(name)]),
  ]);
}

/** New names for the right columns that the left has too. Those that are not in the result may have any. */
function renameClashes(step: JoinStep, sides: JoinInputs, shown: Set<string>, taken: Set<string>): Map<string, string> {
  const { suffix } = step;
  const onLeft = namesOf(sides.left.schema);
  const clashes = [...namesOf(sides.right.schema)].filter((name) => onLeft.has(name));
  const renames = new Map<string, string>();
  for (const name of clashes.filter((clash) => shown.has(clash))) {
    if (taken.has(name + suffix)) {
      throw invalidPlan(
        `Both sides of ${callerOf(step)} have a column ${quote(name)}, and ${quote(name + suffix)} is taken too. ` +
          'Give another suffix, or rename or drop a column first.',
      );
    }
    renames.set(name, freshName(name + suffix, taken));
  }
  for (const name of clashes) if (!shown.has(name)) renames.set(name, freshName(name + suffix, taken));
  return renames;
}

/** A subquery in the condition becomes a mark on the side that its operand comes from. */
function bindWhere(where: LogicalExpression, sides: Record<JoinSide, SubqueryJoins>, lookUp: Lookup): BoundExpression {
  checkExpressionSize(where);
  const [condition] = rewriteNodes([where], (node, original) => {
    if (node.op === 'column' && node.side) return { op: 'column', name: lookUp(node.side, node.name).name };
    return node.op === 'isInPipeline' ? sideWith(namesIn(node.args), sides).mark(node.args[0], original) : node;
  });
  return bindCondition('join()', condition!, rowScope([...sides.left.plan.schema, ...sides.right.plan.schema]));
}

function sideWith(names: ReadonlySet<string>, { left, right }: Record<JoinSide, SubqueryJoins>): SubqueryJoins {
  const uses = ({ plan }: SubqueryJoins): boolean => plan.schema.some(({ name }) => names.has(name));
  if (!uses(right)) return left;
  if (!uses(left)) return right;
  throw invalidPlan(
    "In a join's condition, isIn() can take a pipeline only for a value from one side. Use filter() after the join.",
  );
}

/** Turns a left join into one that matches its last key by nearness, over inputs that are sorted by all its keys. */
function asOfJoin(join: Join, direction: AsOfDirection): BoundStep<'ordered join'> {
  const keys = join.keys.map((pair) => ({ ...pair, descending: false, nullsFirst: false }));
  const [left, right] = SIDES.map((side) => {
    const values = keys.map((pair) => requireOrder('joinAsOf()', pair[side]));
    return sortBy(join[side], values);
  });
  return { op: 'ordered join', type: direction, left: left!, right: right!, keys, schema: join.schema };
}
