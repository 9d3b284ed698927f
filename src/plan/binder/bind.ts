import { yieldIfDue } from '../../streams/time-slice.js';
import type { BoundPlan } from '../bound/plan.js';
import { share } from '../bound/shared.js';
import { blame } from '../logical/origins.js';
import type { LogicalExpression, LogicalPlan, LogicalStep, UnaryStep } from '../logical/plan.js';
import { checkUnchanged, type SourceDescription } from '../statistics/source-description.js';
import { bindDerives, longDeriveChain } from './bind-derives.js';
import { bindInsert } from './bind-insert.js';
import { bindMerge } from './bind-merge.js';
import { bindSetOperation } from './bind-set-operation.js';
import { bindScalar, bindWithSubqueries } from './bind-subqueries.js';
import { bindUnions } from './bind-union.js';
import { asIncomplete, isIncomplete } from './columns/assumed-columns.js';
import type { SubplanOpener, SubqueryRunner } from './columns/callbacks.js';
import { type Demand, EVERYTHING } from './columns/demand.js';
import { bindOverUndeclared } from './columns/undeclared-columns.js';
import { bindOverSides } from './join-inputs.js';
import { checkPlanSize } from './plan-limits.js';
import { bindPivot } from './reshaping/bind-pivot.js';
import { findShared } from './reuse.js';
import { definitionOfStep, rewriteStep, scalarPlansOf, subqueriesOf } from './step-definitions.js';
import { demandBelow, demandBeside } from './step-demands.js';

/**
 * Checks a plan's names and types, from the source up: each step is bound once its input's schema is known.
 * `open` finds that of a source, given what is asked of it, and it, `subplans` and `subqueries` are all that may do I/O here.
 * A part with several uses is bound once, as a shared step, unless `findShared` leaves it to be read again.
 */
export function bind<Source>(
  root: LogicalPlan<Source>,
  open: (source: Source, demand: Demand) => Promise<SourceDescription>,
  subqueries: SubqueryRunner,
  subplans: SubplanOpener,
): Promise<BoundPlan> {
  const sharedDemands = findShared(root);
  checkPlanSize(root, sharedDemands);
  const shared = new Map<LogicalPlan, BoundPlan>();
  const scalars = new Map<LogicalPlan, LogicalExpression>();
  const opened = new Map<unknown, SourceDescription>();
  /** The scans beneath views, whose sources are open already. */
  const scans = new Map<LogicalPlan, BoundPlan>();

  async function bindUse(plan: LogicalPlan, demand: Demand): Promise<BoundPlan> {
    const ofAllUses = sharedDemands.get(plan);
    if (!ofAllUses) return bindOnce(plan, demand);
    if (!shared.has(plan)) {
      const bound = await bindOnce(plan, ofAllUses);
      shared.set(plan, ofAllUses.inSubplan ? scanOf(await subplans.shared(bound, ofAllUses)) : share(bound));
    }
    // Each use is a step of its own, even where no rule goes on to copy it.
    return { ...shared.get(plan)! };
  }

  async function bindSource(source: unknown, demand: Demand): Promise<BoundPlan> {
    // The plans that a step refers to were built by the same API as its input, though their type does not show it.
    const description = await open(source as Source, demand);
    if (opened.has(source)) checkUnchanged(opened.get(source)!, description);
    else opened.set(source, description);
    if (!description.view) return scanOf(description);
    const scan: LogicalPlan = { op: 'source', source };
    scans.set(scan, scanOf(description));
    return bindOnce(description.view(scan), demand);
  }

  /** The step with a call in place of each `scalar`. A pipeline's value is computed once for all the steps that use it. */
  async function withScalars<Step extends LogicalStep>(step: Step, demand: Demand): Promise<Step> {
    const plans = scalarPlansOf(step);
    if (plans.length === 0) return step;
    for (const plan of plans.filter((plan) => !scalars.has(plan))) {
      const ofAllUses = sharedDemands.get(plan) ?? demandBeside(step, plan, demand);
      scalars.set(plan, await bindScalar(await bindOnce(plan, ofAllUses), ofAllUses, subqueries));
    }
    return rewriteStep(step, (node) => (node.op === 'scalar' ? scalars.get(node.plan)! : node));
  }

  function bindOnce(plan: LogicalPlan, demand: Demand): Promise<BoundPlan> {
    return bindStep(plan, demand).catch((error: unknown) => Promise.reject(blame(error, plan)));
  }

  async function bindStep(plan: LogicalPlan, demand: Demand): Promise<BoundPlan> {
    // The wait also empties the stack, which a long plan would otherwise overflow.
    await yieldIfDue();
    if (plan.op === 'source') return scans.get(plan) ?? bindSource(plan.source, demand);
    if (plan.op === 'outputs') {
      const inputs: BoundPlan[] = [];
      for (const result of [plan.input, ...plan.others]) inputs.push(await bindUse(result, EVERYTHING));
      return { op: 'outputs', inputs, schema: [] };
    }
    if (plan.op === 'union') {
      const below = demandBelow(plan, demand);
      return bindUnions(plan, sharedDemands, (member) => bindUse(member, below));
    }
    const chain = longDeriveChain(plan, sharedDemands);
    if (chain.length > 0) {
      const below = chain.reduce((above, step) => demandBelow(step, above), demand);
      const all: UnaryStep = { op: 'derive', columns: chain.flatMap(({ columns }) => columns) };
      return keepingMarks(all, await bindUse(chain.at(-1)!.input, below), (ready) => bindDerives(chain, ready));
    }
    const input = await bindUse(plan.input, demandBelow(plan, demand));
    await yieldIfDue();
    if (plan.op === 'callback') return scanOf(await subplans.callback(plan, input, demand));
    if (plan.op === 'insert') return bindInsert(await plan.describe(input.schema), input);
    const bindSide = (side: LogicalPlan): Promise<BoundPlan> => bindUse(side, demandBeside(plan, side, demand));
    const step = await withScalars(plan, demand);
    if (step.op === 'merge') return bindMerge(step, input, await bindSide(step.right));
    if (step.op === 'intersect' || step.op === 'except')
      return bindSetOperation(step, { left: input, right: await bindSide(step.right) });
    if (step.op === 'pivot')
      return bindPivot(step, scanOf(await subplans.shared(input, EVERYTHING)), demand, subqueries);
    const lists = new Map<LogicalExpression, BoundPlan>();
    for (const subquery of subqueriesOf(step)) lists.set(subquery, await bindSide(subquery.plan));
    if (step.op === 'join')
      return bindOverSides(step, { left: input, right: await bindSide(step.right) }, demand, lists);
    return keepingMarks(step, input, (ready) => bindWithSubqueries(step, ready, lists));
  }

  return bindUse(root, EVERYTHING);
}

/** Binds a step with `bindOver`, and carries along which columns are undeclared and whether some are missing. */
function keepingMarks(step: UnaryStep, input: BoundPlan, bindOver: (input: BoundPlan) => BoundPlan): BoundPlan {
  const use = definitionOfStep(step).columns(step, new Set());
  if (!use.passes) return bindOver(input);
  const bound = bindOverUndeclared(use, input, bindOver);
  return isIncomplete(input.schema) ? asIncomplete(bound) : bound;
}

function scanOf({ id, label, schema, subplan, order }: SourceDescription): BoundPlan {
  return { op: 'scan', source: id, label, schema, filters: [], ...(subplan && { subplan }), ...(order && { order }) };
}
