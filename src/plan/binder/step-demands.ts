import { putsOutPairs } from '../bound/joins.js';
import { namesOfMerge } from '../logical/merge.js';
import { type LogicalPlan, type LogicalStep, nodesIn } from '../logical/plan.js';
import { needsSample } from './columns/callbacks.js';
import { type Demand, EVERYTHING, namesIn, uniteDemands } from './columns/demand.js';
import { formerNames } from './columns/undeclared-columns.js';
import { definitionOfStep, expressionsOfStep, scalarPlansOf, subqueriesOf } from './step-definitions.js';

/** A source needs filters only to read less, and each step of a long chain would hold a list of all those above it. */
const MAX_FILTERS = 1024;

/** What a step asks of its input, given what is asked of it. */
export function demandBelow(step: LogicalStep, demand: Demand): Demand {
  const { columns, cost } = definitionOfStep(step);
  const { passes, reads = [], adds = [], replaces = [] } = columns(step, demand.named);
  const read = new Set(reads === 'all' ? [] : reads);
  // An input without rows is assumed to have these columns, in this order. Those that a callback lists come first.
  const named = new Set([...(step.op === 'callback' ? read : []), ...(passes ? demand.named : [])]);
  for (const name of [...adds, ...replaces.filter((name) => !read.has(name))]) named.delete(name);
  for (const name of [...formerNames(named), ...read, ...namesIn(expressionsOfStep(step))]) named.add(name);
  const limited = limitBelow(step, demand);
  return {
    limited,
    bounded: step.op === 'aggregate' ? boundedBy(step) : undefined,
    filters: step.op === 'filter' ? [step.condition, ...demand.filters].slice(0, MAX_FILTERS) : [],
    filtered: filteredBelow(step, demand),
    named,
    others: reads === 'all' || (passes && demand.others),
    sized: demand.sized === true || limited === 'sorted' || cost(step) === 'hashes' || subqueriesOf(step).length > 0,
    combined: demand.combined === true || step.op === 'join' || step.op === 'union',
    inSubplan: subplanBelow(step, demand),
  };
}

function filteredBelow(step: LogicalStep, { filtered, limited }: Demand): Demand['filtered'] {
  const tests = step.op === 'filter' || step.op === 'join' || (step.op === 'sort' && limited);
  const names = [
    ...(tests ? namesIn(expressionsOfStep(step)) : []),
    ...(step.op === 'join' ? step.on.flat() : []),
    ...(step.op === 'rename' ? step.renames.flatMap(([from, to]) => (filtered?.has(to) ? [from] : [])) : []),
  ];
  return names.every((name) => filtered?.has(name)) ? filtered : new Set([...(filtered ?? []), ...names]);
}

function limitBelow(step: LogicalStep, { limited }: Demand): Demand['limited'] {
  if (step.op === 'limit') return 'in order';
  if (step.op === 'sort') return limited && 'sorted';
  return definitionOfStep(step).cost(step) === 'repeatable' ? limited : undefined;
}

/** The columns whose bounds a grouping takes, if it has no keys and needs nothing but counts and bounds of columns. */
function boundedBy(step: LogicalStep & { op: 'aggregate' }): ReadonlySet<string> | undefined {
  if (step.keys.length > 0) return undefined;
  const bounded = new Set<string>();
  for (const node of nodesIn(expressionsOfStep(step))) {
    if (node.op !== 'aggregate') continue;
    if (node.where || node.args.some(({ op }) => op !== 'column')) return undefined;
    if (node.fn === 'min' || node.fn === 'max') for (const name of namesIn(node.args)) bounded.add(name);
    else if (node.fn !== 'count') return undefined;
  }
  return bounded;
}

function subplanBelow(step: LogicalStep, demand: Demand): Demand['inSubplan'] {
  if (step.op === 'pivot') return 'sampled';
  if (step.op !== 'callback') return demand.inSubplan;
  return needsSample(step, demand) || demand.inSubplan === 'sampled' ? 'sampled' : 'waiting';
}

/** What a step asks of one of its `sidePlansOf`. */
export function demandBeside(step: LogicalStep, side: LogicalPlan, demand: Demand): Demand {
  if (step.op === 'union' || step.op === 'outputs') return demandBelow(step, demand);
  const { inSubplan } = demand;
  if (scalarPlansOf(step).includes(side)) return { ...EVERYTHING, inSubplan: inSubplan ?? 'waiting' };
  const asList = { ...EVERYTHING, sized: true, inSubplan };
  if (step.op === 'intersect' || step.op === 'except') return { ...asList, combined: true };
  if (step.op === 'merge') return { ...asList, named: new Set(namesOfMerge(step, 'right')), others: false };
  if (step.op !== 'join' || side !== step.right) return asList;
  const passed = putsOutPairs(step.type) ? demand : { ...EVERYTHING, others: false, inSubplan };
  const asRight = demandBelow(step, passed);
  return subqueriesOf(step).some(({ plan }) => plan === side) ? uniteDemands([asRight, asList]) : asRight;
}
