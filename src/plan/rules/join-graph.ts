import { canFail, columnReference, columnsOf, replaceColumns } from '../bound/expressions.js';
import { equalityOf, type Join, residualOf } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, definitionsOf, project } from '../bound/projections.js';
import { freshName } from '../fresh-name.js';
import { expressionsOf } from '../nodes/definitions.js';

/** A step's columns, in terms of those of the relations. */
type Columns = ReadonlyMap<string, BoundExpression>;

/** An input of a tree of joins. No two have a column of the same name. */
export interface Relation {
  readonly plan: BoundPlan;
  /** If it is the right side of a semi or an anti join: that join, with its conditions on the relations' columns. */
  readonly filtering?: Join;
}

/** A join whose conditions can fail must see the rows that it was written for, and so stays where it is. */
function isMovable(plan: BoundPlan): plan is Join {
  return plan.op === 'join' && ['inner', 'semi', 'anti'].includes(plan.type) && !expressionsOf(plan).some(canFail);
}

function leadsToJoin(plan: BoundPlan): boolean {
  return plan.op === 'project' ? leadsToJoin(plan.input) : isMovable(plan);
}

/** A tree of inner, semi and anti joins and the projections between them, taken apart to be built in any order. */
export class JoinGraph {
  readonly relations: Relation[] = [];
  /** Those of the inner joins, keys included. */
  readonly conditions: BoundExpression[] = [];
  /** What to compute from the joined relations to get the tree's result. */
  readonly result: readonly Definition[];
  readonly #taken = new Set<string>();

  static of(plan: BoundPlan): JoinGraph | undefined {
    return isMovable(plan) ? new JoinGraph(plan) : undefined;
  }

  private constructor(root: Join) {
    const columns = this.#add(root, new Set());
    this.result = root.schema.map(({ name, nullable }) => [name, { ...columns.get(name)!, nullable }]);
  }

  /** The `plain` columns are tested or computed with above, and so must come straight from a relation. */
  #add(plan: BoundPlan, plain: ReadonlySet<string>): Columns {
    if (isMovable(plan)) return this.#addJoin(plan, plain);
    if (plan.op === 'project' && leadsToJoin(plan)) {
      const canWait = definitionsOf(plan).every(([name, { op }]) => op === 'column' || !plain.has(name));
      if (canWait) return this.#addProjection(plan, plain);
    }
    const { renamed, columns } = this.#rename(plan);
    this.relations.push({ plan: renamed });
    return columns;
  }

  #addJoin(join: Join, plainAbove: ReadonlySet<string>): Columns {
    const plain = new Set([...plainAbove, ...expressionsOf(join).flatMap((part) => [...columnsOf(part)])]);
    const left = this.#add(join.left, plain);
    if (join.type === 'inner') {
      const columns = new Map([...left, ...this.#add(join.right, plain)]);
      for (const part of [...join.keys.map(equalityOf), ...residualOf(join)])
        this.conditions.push(inline(part, columns));
      return columns;
    }
    const right = this.#rename(join.right);
    const columns = new Map([...left, ...right.columns]);
    const keys = join.keys.map((key) => ({ left: inline(key.left, columns), right: inline(key.right, columns) }));
    const filtering = { ...join, keys, ...(join.where && { where: inline(join.where, columns) }) };
    this.relations.push({ plan: right.renamed, filtering });
    return left;
  }

  /** What it computes waits until after the last join, which sees no row that it would not have. */
  #addProjection(step: BoundStep<'project'>, plain: ReadonlySet<string>): Columns {
    const definitions = definitionsOf(step);
    const used = definitions.filter(([name, { op }]) => op !== 'column' || plain.has(name));
    const below = this.#add(step.input, new Set(used.flatMap(([, expression]) => [...columnsOf(expression)])));
    return new Map(definitions.map(([name, expression]) => [name, inline(expression, below)]));
  }

  #rename(plan: BoundPlan): { renamed: BoundPlan; columns: Columns } {
    const definitions = plan.schema.map(
      (field): Definition => [freshName(field.name, this.#taken), columnReference(field)],
    );
    const renamed = project(plan, definitions);
    return {
      renamed,
      columns: new Map(plan.schema.map(({ name }, at) => [name, columnReference(renamed.schema[at]!)])),
    };
  }
}

function inline(expression: BoundExpression, columns: Columns): BoundExpression {
  return replaceColumns(expression, (name) => columns.get(name)!);
}
