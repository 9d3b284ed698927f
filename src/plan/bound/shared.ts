// Shared steps make a plan a graph, in which the number of paths can double at every level. So rules see it as several
// trees, the plan itself and the input of each shared step, and rewrite each of them once. They recurse
// within a tree, so a deep one is first cut into several.

import { postOrder } from '../post-order.js';
import { inputsOf, mapInputs, stepsBeneath } from './inputs.js';
import type { BoundPlan, BoundStep } from './plan.js';

type Shared = BoundStep<'shared'>;

/** Tells a shared step what one of its uses needs, and gives the step that is to stand in its place. */
export type UseShared<Need> = (step: Shared, need: Need) => Shared;

/** A walk over a tree this deep leaves most of the stack to its expressions. Hardly any written query is deeper. */
const MAX_TREE_DEPTH = 128;

let sharedSteps = 0;

/** A step that runs `input` once, however many places it is put in. */
export function share(input: BoundPlan): Shared {
  return input.op === 'shared' && !input.streams ? input : newShared(input);
}

function newShared(input: BoundPlan): Shared {
  return { op: 'shared', sharedId: ++sharedSteps, input, schema: input.schema };
}

/** As `sharedStepsOf`, but quicker, and only for a plan that is no deeper than one tree may be. Every rule asks this. */
function sharedStepsIfShallow(root: BoundPlan): Shared[] | undefined {
  const found = new Map<number, Shared>();
  function isShallow(plan: BoundPlan, room: number): boolean {
    if (room === 0) return false;
    if (plan.op === 'scan') return true;
    if (plan.op === 'join' || plan.op === 'ordered join')
      return isShallow(plan.left, room - 1) && isShallow(plan.right, room - 1);
    if ('inputs' in plan) return plan.inputs.every((input) => isShallow(input, room - 1));
    if (plan.op !== 'shared') return isShallow(plan.input, room - 1);
    if (found.has(plan.sharedId)) return true;
    if (!isShallow(plan.input, room - 1)) return false;
    found.set(plan.sharedId, plan);
    return true;
  }
  return isShallow(root, MAX_TREE_DEPTH) ? [...found.values()] : undefined;
}

/** As `mapInputs`, but a step whose inputs all stay is the same object, so what is remembered of it still serves. */
export function mapChangedInputs(plan: BoundPlan, rewrite: (input: BoundPlan) => BoundPlan): BoundPlan {
  let isChanged = false;
  const mapped = mapInputs(plan, (input) => {
    const rewritten = rewrite(input);
    isChanged ||= rewritten !== input;
    return rewritten;
  });
  return isChanged ? mapped : plan;
}

/** The same plan, with a shared step that streams wherever a tree would be too deep to recurse through. */
export function cutDeepTrees(root: BoundPlan): BoundPlan {
  if (sharedStepsIfShallow(root)) return root;
  const done = new Map<BoundPlan, { plan: BoundPlan; depth: number }>();
  const isFull = (step: BoundPlan): boolean => done.get(step)!.depth === MAX_TREE_DEPTH;
  const planOf = (step: BoundPlan): BoundPlan => done.get(step)!.plan;
  const asInput = (step: BoundPlan): BoundPlan =>
    isFull(step) ? { ...newShared(planOf(step)), streams: true } : planOf(step);
  for (const step of postOrder([root], stepsBeneath)) {
    const inputs = inputsOf(step);
    let plan = inputs.some((input) => isFull(input) || planOf(input) !== input) ? mapInputs(step, asInput) : step;
    if (step.op === 'shared' && planOf(step.input) !== step.input) plan = { ...step, input: planOf(step.input) };
    const below = inputs.reduce((deepest, input) => Math.max(deepest, isFull(input) ? 1 : done.get(input)!.depth), 0);
    done.set(step, { plan, depth: below + 1 });
  }
  return planOf(root);
}

/** One step for each `sharedId`, each after those that its input uses. */
export function sharedStepsOf(root: BoundPlan): Shared[] {
  const few = sharedStepsIfShallow(root);
  if (few) return few;
  const steps = postOrder([root], stepsBeneath);
  return [...new Map(steps.flatMap((step) => (step.op === 'shared' ? [[step.sharedId, step] as const] : []))).values()];
}

/** Applies a rule that keeps schemas to each tree. The shared steps that it meets have been rewritten already. */
export function rewriteTrees(whole: BoundPlan, rule: (tree: BoundPlan) => BoundPlan): BoundPlan {
  const root = cutDeepTrees(whole);
  const rewritten = new Map<number, Shared>();
  const link = (plan: BoundPlan): BoundPlan =>
    plan.op === 'shared' ? rewritten.get(plan.sharedId)! : mapChangedInputs(plan, link);
  for (const step of sharedStepsOf(root)) {
    const input = rule(link(step.input));
    rewritten.set(step.sharedId, input === step.input ? step : { ...step, input });
  }
  return rule(rewritten.size > 0 ? link(root) : root);
}

/** Applies a rule that keeps schemas to each step, once its inputs have been rewritten. */
export function rewriteSteps(whole: BoundPlan, rule: (step: BoundPlan) => BoundPlan): BoundPlan {
  const visit = (plan: BoundPlan): BoundPlan => rule(mapChangedInputs(plan, visit));
  return rewriteTrees(whole, visit);
}

/**
 * Applies a rule that carries needs down a plan. The input of a shared step gets what `unite` makes of the needs of all
 * its uses. To learn those, the rule is first run on each tree for nothing but its calls of `use`.
 */
export function rewriteForNeeds<Need>(
  whole: BoundPlan,
  rootNeed: Need,
  unite: (needs: readonly Need[]) => Need,
  rule: (tree: BoundPlan, need: Need, use: UseShared<Need>) => BoundPlan,
): BoundPlan {
  const root = cutDeepTrees(whole);
  const steps = sharedStepsOf(root);
  const needs = new Map(steps.map(({ sharedId }): [number, Need[]] => [sharedId, []]));
  const isUsed = ({ sharedId }: Shared): boolean => needs.get(sharedId)!.length > 0;
  const apply = ({ sharedId, input }: Shared, use: UseShared<Need>): BoundPlan =>
    rule(input, unite(needs.get(sharedId)!), use);

  const note: UseShared<Need> = (step, need) => {
    needs.get(step.sharedId)!.push(need);
    return step;
  };
  if (steps.length > 0) rule(root, rootNeed, note);
  for (const step of steps.toReversed()) if (isUsed(step)) apply(step, note);

  const rewritten = new Map<number, Shared>();
  const replace: UseShared<Need> = ({ sharedId }) => rewritten.get(sharedId)!;
  for (const step of steps.filter(isUsed)) {
    const input = apply(step, replace);
    rewritten.set(step.sharedId, { ...step, input, schema: input.schema });
  }
  return rule(root, rootNeed, replace);
}
