import type { ColumnsByName } from '../bound/expressions.js';
import { canFail, columnReference, columnsOf, replaceColumns } from '../bound/expressions.js';
import { equalityOf, type Join, residualOf } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, definitionsOf, passThrough, project } from '../bound/projections.js';
import { freshName } from '../fresh-name.js';
import { expressionsOf } from '../nodes/definitions.js';
import { JOIN } from '../nodes/join.js';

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

  /**
   * Gives a step's columns in terms of those of the relations. The `plain` columns are tested or computed with above,
   * and so must come straight from a relation.
   */
  #add(plan: BoundPlan, plain: ReadonlySet<string>): ColumnsByName {
    if (isMovable(plan)) return this.#addJoin(plan, plain);
    if (plan.op === 'project' && leadsToJoin(plan)) {
      const canWait = definitionsOf(plan).every(([name, { op }]) => op === 'column' || !plain.has(name));
      if (canWait) return this.#addProjection(plan, plain);
    }
    const { renamed, columns } = this.#rename(plan);
    this.relations.push({ plan: renamed });
    return columns;
  }

  #addJoin(join: Join, plainAbove: ReadonlySet<string>): ColumnsByName {
    const plain = new Set([...plainAbove, ...columnsOf(expressionsOf(join))]);
    const left = this.#add(join.left, plain);
    if (join.type === 'inner') {
      const columns = new Map([...left, ...this.#add(join.right, plain)]);
      for (const part of [...join.keys.map(equalityOf), ...residualOf(join)])
        this.conditions.push(replaceColumns(part, columns));
      return columns;
    }
    const right = this.#rename(join.right);
    const columns = new Map([...left, ...right.columns]);
    const filtering = JOIN.mapExpressions(join, (expression) => replaceColumns(expression, columns));
    this.relations.push({ plan: right.renamed, filtering });
    return left;
  }

  /** What it computes waits until after the last join, which sees no row that it would not have. */
  #addProjection(step: BoundStep<'project'>, plain: ReadonlySet<string>): ColumnsByName {
    const definitions = definitionsOf(step);
    const used = definitions.filter(([name, { op }]) => op !== 'column' || plain.has(name));
    const below = this.#add(step.input, columnsOf(used.map(([, expression]) => expression)));
    return new Map(definitions.map(([name, expression]) => [name, replaceColumns(expression, below)]));
  }

  #rename(plan: BoundPlan): { renamed: BoundPlan; columns: ColumnsByName } {
    const definitions = passThrough(plan.schema, (name) => freshName(name, this.#taken));
    const renamed = project(plan, definitions);
    const columns = new Map(plan.schema.map(({ name }, at) => [name, columnReference(renamed.schema[at]!)]));
    return { renamed, columns };
  }
}
