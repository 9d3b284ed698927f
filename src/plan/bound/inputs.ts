import type { BoundPlan } from './plan.js';

// A shared step counts as a leaf here, so that no walk visits its input once for each use. See shared.ts for the rest.

/** The steps whose rows this one takes. */
export function inputsOf(plan: BoundPlan): readonly BoundPlan[] {
  if (plan.op === 'scan' || plan.op === 'shared') return [];
  if (plan.op === 'join' || plan.op === 'ordered join') return [plan.left, plan.right];
  return 'inputs' in plan ? plan.inputs : [plan.input];
}

/** As `inputsOf`, with the input of a shared step too. It is for walks that visit each step once and do not recurse. */
export function stepsBeneath(plan: BoundPlan): readonly BoundPlan[] {
  return plan.op === 'shared' ? [plan.input] : inputsOf(plan);
}

/** The root of the separate tree that gives a shared step or a scan its rows, if there is one. */
export function feederOf(plan: BoundPlan): BoundPlan | undefined {
  if (plan.op === 'shared') return plan.input;
  return plan.op === 'scan' ? plan.subplan : undefined;
}

/** As `inputsOf`, with the step's feeder too. */
export function allInputsOf(plan: BoundPlan): readonly BoundPlan[] {
  const feeder = feederOf(plan);
  return feeder ? [feeder] : inputsOf(plan);
}

/** The step over rewritten inputs, which must have the columns that it uses. Its own schema stays. */
export function mapInputs(plan: BoundPlan, rewrite: (input: BoundPlan) => BoundPlan): BoundPlan {
  if (plan.op === 'scan' || plan.op === 'shared') return plan;
  if (plan.op === 'join' || plan.op === 'ordered join')
    return { ...plan, left: rewrite(plan.left), right: rewrite(plan.right) };
  if ('inputs' in plan) return { ...plan, inputs: plan.inputs.map((input) => rewrite(input)) };
  return { ...plan, input: rewrite(plan.input) };
}
