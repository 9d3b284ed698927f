import type { Schema } from '../../types/data-type.js';
import type { BoundExpression, BoundPlan, BoundSortKey } from '../bound/plan.js';
import { type Crossing, NONE_CROSS } from '../bound/projections.js';
import type { Estimate, Sources } from '../estimates/estimate.js';
import type { Mapper } from '../mapping.js';

/** What the planner knows of one kind of bound step. A rule asks this, unless it is about that very step. */
export interface NodeDefinition<Step> {
  /** The step with each expression that it evaluates replaced. */
  mapExpressions(step: Step, map: Mapper<BoundExpression>): Step;
  /** Whether the order of its rows follows from that of its inputs alone, whatever the threads and the memory. */
  readonly followsInput: boolean;
  /** Whether its rows may be different ones if its inputs come in another order. */
  seesOrder(step: Step): boolean;
  /** The keys that its rows are known to be sorted by, over its own columns. */
  sortedBy(step: Step, orderOf: (input: BoundPlan) => readonly BoundSortKey[]): readonly BoundSortKey[];
  estimate(step: Step, estimateOf: (input: BoundPlan) => Estimate, sources: Sources): Estimate;
  /** Its title in `explain`, then its details. It may read the schemas of its inputs, and nothing else of them. */
  describe(step: Step): readonly [title: string, ...details: string[]];
}

/** A step with one input also says what may cross it. For other steps, the compiler asks each rule for a case. */
export interface UnaryNodeDefinition<Step> extends NodeDefinition<Step> {
  /** The first columns of its schema, which it passes on unchanged. With `all`, its schema is always its input's. */
  readonly carried: 'all' | ((step: Step) => Schema);
  /** Which filters may go below it, and how they read there. A condition may grow to `maxNodes` on the way. */
  crossing(step: Step, maxNodes: number): Crossing;
  /** How many rows of its input are enough for its first `wanted` rows. */
  inputLimit(step: Step, wanted: number): number;
  /** Conditions that its rows meet, given some that those of its input do. */
  facts(step: Step, ofInput: readonly BoundExpression[]): readonly BoundExpression[];
}

/** The answers that are safe for any step with one input: nothing moves across it, and nothing is known of its rows. */
export const BARRIER = {
  seesOrder: () => true,
  sortedBy: () => [],
  crossing: () => NONE_CROSS,
  inputLimit: () => Infinity,
  facts: () => [],
} satisfies Partial<UnaryNodeDefinition<unknown>>;

/** A list as `explain` shows it. */
export function list(items: readonly string[]): string {
  return items.length > 0 ? items.join(', ') : '(none)';
}
