import { invalidPlan } from '../../errors/messages.js';
import { locate, quote } from '../../errors/spillway-error.js';
import { namesOf, type Schema } from '../../types/data-type.js';
import { conjunctsOf } from '../bound/conditions.js';
import { columnReference } from '../bound/expressions.js';
import { type Join, type JoinSide, joinedSchema, putsOutPairs, withConditions } from '../bound/joins.js';
import type { BoundExpression, BoundPlan } from '../bound/plan.js';
import { type Definition, project } from '../bound/projections.js';
import { freshName } from '../fresh-name.js';
import { checkExpressionSize } from '../logical/expression-limits.js';
import type { JoinStep, LogicalExpression } from '../logical/plan.js';
import { rewriteNodes } from '../logical/walks.js';
import { bindKey } from '../typing/keys.js';
import { unify } from '../typing/operands.js';
import { asOfJoin } from './bind-as-of.js';
import { addMark, type SubqueryPlans } from './bind-subqueries.js';
import { namesIn } from './columns/demand.js';
import { bindCondition } from './expressions/bind-expression.js';
import { rowScope } from './expressions/scope.js';

type Sides = Record<JoinSide, BoundPlan>;
/** Finds a column of one side by the name that it has there, under the name that it has inside the join. */
type Lookup = (side: JoinSide, name: string) => BoundExpression & { op: 'column' };

/** Binds a join, between a projection that renames the right side's clashing columns and one that makes the result. */
export function bindJoin(step: JoinStep, left: BoundPlan, right: BoundPlan, lists: SubqueryPlans): BoundPlan {
  const caller = step.asOf ? 'joinAsOf()' : 'join()';
  const merged = new Set(step.on.flatMap(([first, second]) => (first === second ? [first] : [])));
  const isShown = (name: string): boolean => putsOutPairs(step.type) && !merged.has(name);
  const taken = new Set([...namesOf(left.schema), ...namesOf(right.schema)]);
  const renames = renameClashes(caller, left.schema, right.schema, step.suffix, isShown, taken);
  const innerName = (name: string): string => renames.get(name) ?? name;
  const scopes = { left: rowScope(left.schema), right: rowScope(right.schema) };
  const lookUp: Lookup = (side, name) => {
    try {
      return { ...scopes[side].column(name), op: 'column', name: side === 'right' ? innerName(name) : name };
    } catch (error) {
      throw locate(error, `On the ${side} side of ${caller}`);
    }
  };

  const renamed = right.schema.map((field): Definition => [innerName(field.name), columnReference(field)]);
  const keys = step.on.map(([first, second]) =>
    bindKey(caller, lookUp('left', first), lookUp('right', second), step.asOf !== undefined),
  );
  const { sides, conditions } = bindWhere(step.where, { left, right: project(right, renamed) }, lookUp, lists, taken);
  const schema = joinedSchema(step.type, sides.left.schema, sides.right.schema);
  const join: Join = { op: 'join', type: step.type, ...sides, keys, build: 'right', schema };

  const joined = rowScope(schema);
  const mergedKey = (name: string): BoundExpression => {
    if (step.type === 'right') return joined.column(innerName(name));
    if (step.type !== 'full') return joined.column(name);
    const { args, type } = unify([joined.column(name), joined.column(innerName(name))], 'join()');
    return { op: 'coalesce', args, type, nullable: lookUp('left', name).nullable || lookUp('right', name).nullable };
  };
  const shown = right.schema.filter(({ name }) => isShown(name)).map(({ name }) => innerName(name));
  return project(step.asOf ? asOfJoin(join, step.asOf) : withConditions(join, conditions), [
    ...left.schema.map(({ name }): Definition => [name, merged.has(name) ? mergedKey(name) : joined.column(name)]),
    ...shown.map((name): Definition => [name, joined.column(name)]),
  ]);
}

/** New names for the right columns that the left has too. Those that are not in the result may have any. */
function renameClashes(
  caller: string,
  left: Schema,
  right: Schema,
  suffix: string,
  isShown: (name: string) => boolean,
  taken: Set<string>,
): Map<string, string> {
  const onLeft = namesOf(left);
  const clashes = right.map(({ name }) => name).filter((name) => onLeft.has(name));
  const renames = new Map<string, string>();
  for (const name of clashes.filter(isShown)) {
    if (taken.has(name + suffix)) {
      throw invalidPlan(
        `Both sides of ${caller} have a column ${quote(name)}, and ${quote(name + suffix)} is taken too. ` +
          'Give another suffix, or rename or drop a column first.',
      );
    }
    renames.set(name, freshName(name + suffix, taken));
  }
  for (const name of clashes) if (!isShown(name)) renames.set(name, freshName(name + suffix, taken));
  return renames;
}

/** A subquery in the condition becomes a mark on the side that its operand comes from. */
function bindWhere(
  where: LogicalExpression | undefined,
  inputs: Sides,
  lookUp: Lookup,
  lists: SubqueryPlans,
  taken: Set<string>,
): { sides: Sides; conditions: BoundExpression[] } {
  const sides = { ...inputs };
  if (!where) return { sides, conditions: [] };
  checkExpressionSize(where);
  const [condition] = rewriteNodes([where], (node, original) => {
    if (node.op === 'column' && node.side) return { op: 'column', name: lookUp(node.side, node.name).name };
    if (node.op !== 'isInPipeline') return node;
    const side = sideWith(namesIn(node.args), sides);
    const { plan, mark } = addMark(sides[side], node.args[0], lists.get(original)!, taken);
    sides[side] = plan;
    return mark;
  });
  const scope = rowScope([...sides.left.schema, ...sides.right.schema]);
  return { sides, conditions: conjunctsOf(bindCondition('join()', condition!, scope)) };
}

function sideWith(names: ReadonlySet<string>, { left, right }: Sides): JoinSide {
  const uses = ({ schema }: BoundPlan): boolean => schema.some(({ name }) => names.has(name));
  if (!uses(right)) return 'left';
  if (!uses(left)) return 'right';
  throw invalidPlan(
    "In a join's condition, isIn() can take a pipeline only for a value from one side. Use filter() after the join.",
  );
}
