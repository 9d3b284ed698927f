import type { PinnedFile } from '../../io/table/pinned.js';
import type { BoundPlan } from '../../plan/bound/plan.js';
import type { Division } from './division.js';
import type { DividingContext, Exchanges } from './exchanges.js';

/** What the code for one kind of step may ask of the planner. */
export interface Divider extends DividingContext {
  readonly exchanges: Exchanges;
  /** Runs the stages that a plan's last tasks depend on, and gives those tasks. */
  divide(plan: BoundPlan): Promise<Division>;
  /** The size of the sources that a plan reads. */
  inputBytes(plan: BoundPlan): number;
  /** The files of a source that is a table. */
  filesOf(source: number): readonly PinnedFile[] | undefined;
}
