import type { BoundPlan } from '../bound/plan.js';
import type { Mapper } from '../mapping.js';
import type { LogicalExpression, LogicalPlan } from './plan.js';

/** What a step does with columns, apart from reading those in its expressions. */
export interface ColumnUse {
  /** Whether the input's other columns come out. */
  readonly passes: boolean;
  /** The columns that it names, or `all` if it reads every one. */
  readonly reads?: readonly string[] | 'all';
  /** The names that it gives out, and so needs to be free. */
  readonly adds?: readonly string[];
  /** The columns that it puts something in the place of, if the input has them. */
  readonly replaces?: readonly string[];
}

/** What is known of one kind of logical step before any schema is. */
export interface StepDefinition<Step> {
  /** The step with each of its expressions replaced. */
  mapExpressions(step: Step, map: Mapper<LogicalExpression>): Step;
  /** `wanted` has the names that later steps ask for. */
  columns(step: Step, wanted: ReadonlySet<string>): ColumnUse;
  /**
   * A `repeatable` step is cheap, and gives the same rows each time, so it may run again for each use. One that
   * `streams` runs once. One that `buffers` or `hashes` its rows may spill, and the latter is planned by the size of
   * its input.
   */
  cost(step: Step): 'repeatable' | 'streams' | 'buffers' | 'hashes';
}

/** A step with one input, which is bound as soon as that is. */
export interface UnaryStepDefinition<Step> extends StepDefinition<Step> {
  /** Checks its names and types. The subqueries in its expressions have become columns by then. */
  bind(step: Step, input: BoundPlan): BoundPlan;
}

/** A step that takes the rows of other plans too, or runs the user's code. `bind` has a case for each. */
export interface CompoundStepDefinition<Step> extends StepDefinition<Step> {
  /** The plans beside its input. */
  sides(step: Step): readonly LogicalPlan[];
}
