// Which call added each step and source, for the stacks of errors. It is kept beside the plan, so that it reaches
// neither a bound plan nor anything that compares or serializes steps.

import { type CallStack, captureCallStack, withCallStack } from '../../errors/call-stacks.js';
import { type ErrorCode, SpillwayError } from '../../errors/spillway-error.js';
import type { LogicalPlan } from './plan.js';

const origins = new WeakMap<LogicalPlan, CallStack>();

/** Records that a step or source comes from this call, and returns it. */
export function addedBy<Plan extends LogicalPlan>(call: CallStack, plan: Plan): Plan {
  origins.set(plan, call);
  return plan;
}

/** Records that a step or source comes from the current call of `callee`, unless it is from an earlier one. */
export function noteOrigin(plan: LogicalPlan, callee: NewableFunction): void {
  if (!origins.has(plan)) origins.set(plan, captureCallStack(callee));
}

/** A step may run its input to find its columns, and is not at fault for what goes wrong with that data. */
const FAULTS_OF_STEPS: readonly ErrorCode[] = ['INVALID_PLAN', 'LIMIT_EXCEEDED', 'UNSUPPORTED'];

/** Gives an error from binding a step or source the stack of the call that added it, unless one beneath it has. */
export function blame(error: unknown, plan: LogicalPlan): unknown {
  const isAtFault = plan.op === 'source' || (error instanceof SpillwayError && FAULTS_OF_STEPS.includes(error.code));
  return isAtFault ? withCallStack(error, origins.get(plan)) : error;
}

/** Does a part of binding for which this step answers. */
export function blaming<Result>(plan: LogicalPlan, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw blame(error, plan);
  }
}
