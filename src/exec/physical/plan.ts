// The physical plan says which operators run, as plain data that survives JSON. It is a flat list of nodes that name
// their inputs by id, so that it can be cut between any two, and a node with several uses stands in it once.

import type { Aggregation } from '../../compute/aggregate/aggregator.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../../plan/bound/plan.js';
import type { LongList } from '../../plan/literals/long-list.js';
import { postOrder } from '../../plan/post-order.js';
import type { Schema } from '../../types/data-type.js';

/** How a node names one of its inputs. */
export interface NodeRef {
  readonly id: number;
  readonly schema: Schema;
}

/** A bound step with a reference in place of each plan beneath it. */
type Detached<Step> = {
  [Key in keyof Step]: NonNullable<Step[Key]> extends BoundPlan
    ? NodeRef
    : Step[Key] extends readonly BoundPlan[]
      ? readonly NodeRef[]
      : Step[Key];
};

/** Tells a scan that only rows within the bound in `slot` are wanted. A sort with a limit tightens it as it runs. */
export interface SortBoundUse {
  readonly slot: number;
  readonly column: string;
}

/** Most steps are one node each, of the same shape. A hash aggregate and a hash join are several. */
export type PhysicalStep =
  | Detached<Exclude<BoundPlan, { op: 'scan' | 'join' }>>
  | (Detached<BoundStep<'scan'>> & { readonly sortBounds: readonly SortBoundUse[] })
  /** Its batches have the keys in `schema`, and then the aggregates' states, which have no names. */
  | ({ readonly op: 'partial aggregate'; readonly input: NodeRef; readonly schema: Schema } & Aggregation)
  /** Materializes its input, with equal keys in one partition. Each partition is a split of the next node. */
  | {
      readonly op: 'repartition';
      readonly input: NodeRef;
      readonly schema: Schema;
      readonly keys: readonly BoundExpression[];
      readonly estimatedBytes: number;
    }
  /** Its input is a `repartition`. */
  | ({ readonly op: 'final aggregate'; readonly input: NodeRef; readonly schema: Schema } & Aggregation)
  /** Materializes one side of a join. For each of `dynamicFilters`, it fills a slot with what it has seen of a key. */
  | {
      readonly op: 'join build';
      readonly input: NodeRef;
      readonly schema: Schema;
      readonly dynamicFilters: readonly { readonly slot: number; readonly keys: readonly BoundExpression[] }[];
    }
  /** The side that `build` names is a `join build`. The other starts once that has finished. */
  | (Omit<Detached<BoundStep<'join'>>, 'op'> & { readonly op: 'join probe' });

/** The nodes with the given `op`. Ids are unique in a run. */
export type PhysicalNode<Op extends PhysicalStep['op'] = PhysicalStep['op']> = NodeRef &
  Extract<PhysicalStep, { op: Op }>;

/** The plan that gives the value of a `scalar`. */
export interface ScalarSubplan {
  /** The argument of the calls that stand for it. */
  readonly name: string;
  readonly root: NodeRef;
}

export interface PhysicalPlan {
  /** Each comes after its inputs. */
  readonly nodes: readonly PhysicalNode[];
  readonly root: NodeRef;
  /** The subplans of `scalar`s. They have run by the time that the plan does, and are only there to be explained. */
  readonly scalars?: readonly ScalarSubplan[];
}

/** The nodes whose rows reach this one, be it through a callback. */
export function inputsOfNode(node: PhysicalNode): readonly NodeRef[] {
  if (node.op === 'scan') return node.subplan ? [node.subplan] : [];
  if ('inputs' in node) return node.inputs;
  return 'input' in node ? [node.input] : [node.left, node.right];
}

/** A function that follows a plan's references. */
export function nodeFinder({ nodes }: PhysicalPlan): (ref: NodeRef) => PhysicalNode {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return ({ id }) => byId.get(id)!;
}

/** Each node after those that feed it, and a join's left side before its right. */
export function inPlanOrder(plan: PhysicalPlan): PhysicalNode[] {
  const find = nodeFinder(plan);
  return postOrder(
    [...(plan.scalars ?? []), plan].map(({ root }) => find(root)),
    (node) => inputsOfNode(node).map(find),
  );
}

/** A plan from its JSON. Like a source, a long `isIn` list stays with the run, and the plan names it by its id. */
export function parsePlan(json: string, longLists: ReadonlyMap<string, LongList>): PhysicalPlan {
  return JSON.parse(json, (key, value) => (key === 'values' && longLists.get(value.id)) || value);
}
