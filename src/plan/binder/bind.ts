import { invalidPlan } from '../../errors/messages.js';
import { quote } from '../../errors/spillway-error.js';
import { yieldIfDue } from '../../streams/time-slice.js';
import type { Schema } from '../../types/data-type.js';
import type { BoundPlan } from '../bound/plan.js';
import { type Definition, passThrough, project } from '../bound/projections.js';
import { share } from '../bound/shared.js';
import type { LogicalExpression, LogicalPlan, UnaryStep } from '../logical/plan.js';
import { checkPlanSize } from '../logical/plan-limits.js';
import { expressionsOfStep, subqueriesIn } from '../logical/walks.js';
import { checkUnchanged, type SourceDescription } from '../statistics/source-description.js';
import { requireOrder } from '../typing/comparability.js';
import { bindAggregate, bindDistinct } from './bind-aggregate.js';
import { bindDerives, longDeriveChain } from './bind-derives.js';
import { bindExplode } from './bind-explode.js';
import { bindJoin } from './bind-join.js';
import { bindMerge } from './bind-merge.js';
import { bindWithSubqueries } from './bind-subqueries.js';
import { bindUnion, membersOfUnion } from './bind-union.js';
import { asIncomplete, isAssumed, isIncomplete } from './columns/assumed-columns.js';
import type { SubplanOpener } from './columns/callbacks.js';
import { type Demand, demandBelow, demandBeside, EVERYTHING } from './columns/demand.js';
import { bindOverUndeclared, uniteUndeclared } from './columns/undeclared-columns.js';
import { bindCondition, bindExpression, defineColumns } from './expressions/bind-expression.js';
import { WindowScope } from './expressions/bind-window.js';
import { rowScope, type Scope } from './expressions/scope.js';
import { inFixedOrder } from './fixed-order.js';
import { bindOverSides } from './join-inputs.js';
import { findShared } from './reuse.js';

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
  const shared = new Map<LogicalPlan<unknown>, BoundPlan>();
  const opened = new Map<unknown, SourceDescription>();

  async function bindUse(plan: LogicalPlan<unknown>, demand: Demand): Promise<BoundPlan> {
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

  async function bindOnce(plan: LogicalPlan<unknown>, demand: Demand): Promise<BoundPlan> {
    // The wait also empties the stack, which a long plan would otherwise overflow.
    await yieldIfDue();
    if (plan.op === 'source') return bindSource(plan.source, demand);
    if (plan.op === 'union') {
      const below = demandBelow(plan, demand);
      const inputs: BoundPlan[] = [];
      for (const member of membersOfUnion(plan, sharedDemands)) inputs.push(await bindUse(member, below));
      return uniteUndeclared(inputs, bindUnion);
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
    const bindSide = (side: LogicalPlan<unknown>): Promise<BoundPlan> =>
      bindUse(side, demandBeside(plan, side, demand));
    if (plan.op === 'merge') return bindMerge(plan, input, await bindSide(plan.right));
    const lists = new Map<LogicalExpression, BoundPlan>();
    for (const subquery of subqueriesIn(expressionsOfStep(plan))) lists.set(subquery, await bindSide(subquery.plan));
    if (plan.op === 'join') {
      const sides = { left: input, right: await bindSide(plan.right) };
      return bindOverSides(plan, sides, demand, (left, right) => bindJoin(plan, left, right, lists));
    }
    return keepingMarks(plan, input, (ready) =>
      lists.size > 0 ? bindWithSubqueries(plan, ready, lists, bindStep) : bindStep(plan, ready),
    );
  }

  return bindUse(root, EVERYTHING);
}

/** Binds a step with `bindOver`, and carries along which columns are undeclared and whether some are missing. */
function keepingMarks(step: UnaryStep, input: BoundPlan, bindOver: (input: BoundPlan) => BoundPlan): BoundPlan {
  const bound = bindOverUndeclared(step, input, bindOver);
  return isIncomplete(input.schema) && step.op !== 'select' && step.op !== 'aggregate' ? asIncomplete(bound) : bound;
}

function scanOf({ id, label, schema, subplan, order }: SourceDescription): BoundPlan {
  return { op: 'scan', source: id, label, schema, filters: [], ...(subplan && { subplan }), ...(order && { order }) };
}

function bindStep(step: UnaryStep, input: BoundPlan): BoundPlan {
  const { schema } = input;
  const scope = rowScope(schema);
  switch (step.op) {
    case 'filter':
      return { op: 'filter', input, schema, condition: bindCondition('filter()', step.condition, scope) };
    case 'select':
    case 'derive': {
      const windows = new WindowScope(input, step.columns);
      const definitions = defineColumns(step.columns, windows);
      // A Map keeps a replaced column in its place, and puts new ones at the end.
      return project(windows.plan, [
        ...new Map([...(step.op === 'derive' ? passThrough(schema) : []), ...definitions]),
      ]);
    }
    case 'drop':
      return project(input, drop(schema, step.names, scope));
    case 'rename':
      return project(input, rename(schema, new Map(step.renames), scope));
    case 'limit':
      return { op: 'limit', input, schema, count: step.count, offset: step.offset };
    case 'sort': {
      const keys = step.keys.map((key) => ({
        ...key,
        expression: requireOrder('sort()', bindExpression(key.expression, scope)),
      }));
      return { op: 'sort', input, schema, keys };
    }
    case 'distinct':
      return bindDistinct(input, step.keys);
    case 'aggregate':
      return bindAggregate(input, step.keys, step.columns, step.sets);
    case 'explode':
      return bindExplode(input, step);
    case 'sample':
      return { op: 'sample', input: inFixedOrder(input), schema, fraction: step.fraction, seed: step.seed };
  }
}

function drop(schema: Schema, names: readonly string[], scope: Scope): Definition[] {
  for (const name of names) scope.column(name);
  const dropped = new Set(names);
  const kept = schema.filter(({ name }) => !dropped.has(name));
  if (kept.length === 0 && !schema.some(isAssumed))
    throw invalidPlan('drop() would leave no columns. To count the rows, use count().');
  return passThrough(kept);
}

function rename(schema: Schema, renames: ReadonlyMap<string, string>, scope: Scope): Definition[] {
  for (const name of renames.keys()) scope.column(name);
  const taken = new Set<string>();
  const targets = new Set(renames.values());
  const kept = schema.filter((field) => !(isAssumed(field) && targets.has(field.name) && !renames.has(field.name)));
  return passThrough(kept).map(([oldName, column]) => {
    const name = renames.get(oldName) ?? oldName;
    if (taken.has(name)) throw invalidPlan(`rename() would give two columns the name ${quote(name)}. Drop one first.`);
    taken.add(name);
    return [name, column];
  });
}
