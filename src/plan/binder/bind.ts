import { yieldIfDue } from '../../streams/time-slice.js';
import type { BoundPlan } from '../bound/plan.js';
import { share } from '../bound/shared.js';
import type { LogicalExpression, LogicalPlan, UnaryStep } from '../logical/plan.js';
import { checkUnchanged, type SourceDescription } from '../statistics/source-description.js';
import { bindDerives, longDeriveChain } from './bind-derives.js';
import { bindMerge } from './bind-merge.js';
import { bindWithSubqueries } from './bind-subqueries.js';
import { bindUnion, membersOfUnion } from './bind-union.js';
import { asIncomplete, isIncomplete } from './columns/assumed-columns.js';
import type { SubplanOpener } from './columns/callbacks.js';
import { type Demand, EVERYTHING } from './columns/demand.js';
import { bindOverUndeclared } from './columns/undeclared-columns.js';
import { bindOverSides } from './join-inputs.js';
import { checkPlanSize } from './plan-limits.js';
import { findShared } from './reuse.js';
import { definitionOfStep, subqueriesOf } from './step-definitions.js';
import { demandBelow, demandBeside } from './step-demands.js';

/**
 * Checks a plan's names and types, from the source up: each step is bound once its input's schema is known.
 * `open` finds that of a source, given what is asked of it, and it and `subplans` are all that may do I/O here.
 * A part with several uses is bound once, as a shared step, unless `findShared` leaves it to be read again.
 */
export function bind<Source>(
  root: LogicalPlan<Source>,
  open: (source: Source, demand: Demand) => Promise<SourceDescription>,
  subplans: SubplanOpener,
): Promise<BoundPlan> {
  const sharedDemands = findShared(root);
  checkPlanSize(root, sharedDemands);
  const shared = new Map<LogicalPlan, BoundPlan>();
  const opened = new Map<unknown, SourceDescription>();

  async function bindUse(plan: LogicalPlan, demand: Demand): Promise<BoundPlan> {
    const ofAllUses = sharedDemands.get(plan);
    if (!ofAllUses) return bindOnce(plan, demand);
    if (!shared.has(plan)) {
      const bound = await bindOnce(plan, ofAllUses);
      shared.set(plan, ofAllUses.inSubplan ? scanOf(await subplans.shared(bound, ofAllUses)) : share(bound));
    }
    return shared.get(plan)!;
  }

  async function bindSource(source: unknown, demand: Demand): Promise<BoundPlan> {
    // The plans that a step refers to were built by the same API as its input, though their type does not show it.
    const description = await open(source as Source, demand);
    if (opened.has(source)) checkUnchanged(opened.get(source)!, description);
    else opened.set(source, description);
    return scanOf(description);
  }

  async function bindOnce(plan: LogicalPlan, demand: Demand): Promise<BoundPlan> {
    // The wait also empties the stack, which a long plan would otherwise overflow.
    await yieldIfDue();
    if (plan.op === 'source') return bindSource(plan.source, demand);
    if (plan.op === 'outputs') {
      const inputs: BoundPlan[] = [];
      for (const result of [plan.input, ...plan.others]) inputs.push(await bindUse(result, EVERYTHING));
      return { op: 'outputs', inputs, schema: [] };
    }
    if (plan.op === 'union') {
      const below = demandBelow(plan, demand);
      const inputs: BoundPlan[] = [];
      for (const member of membersOfUnion(plan, sharedDemands)) inputs.push(await bindUse(member, below));
      return bindUnion(inputs);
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
    const bindSide = (side: LogicalPlan): Promise<BoundPlan> => bindUse(side, demandBeside(plan, side, demand));
    if (plan.op === 'merge') return bindMerge(plan, input, await bindSide(plan.right));
    const lists = new Map<LogicalExpression, BoundPlan>();
    for (const subquery of subqueriesOf(plan)) lists.set(subquery, await bindSide(subquery.plan));
    if (plan.op === 'join')
      return bindOverSides(plan, { left: input, right: await bindSide(plan.right) }, demand, lists);
    return keepingMarks(plan, input, (ready) => bindWithSubqueries(plan, ready, lists));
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
