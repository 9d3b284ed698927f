import { putsOutPairs } from '../../bound/joins.js';
import { namesOfMerge } from '../../logical/merge.js';
import {
  childrenOf,
  type LogicalExpression,
  type LogicalPlan,
  type LogicalStep,
  type NamedExpression,
} from '../../logical/plan.js';
import { expressionsOfStep, subqueriesIn } from '../../logical/walks.js';
import { demandOfCallback } from './callbacks.js';
import { formerNames } from './undeclared-columns.js';

/** What the steps above a source ask of it, as far as that can be told before its schema is known. */
export interface Demand {
  /** The conditions of the filters that stand directly above it, the nearest first. They are not checked yet. */
  readonly filters: readonly LogicalExpression[];
  /** The columns that the steps name. */
  readonly named: ReadonlySet<string>;
  /** Whether the other columns reach the result. */
  readonly others: boolean;
  /** Whether a step will be planned by the size of its input, so that statistics are worth gathering. */
  readonly sized?: boolean;
  /** Whether a later join or union brings in columns, which the names may refer to instead. */
  readonly combined?: boolean;
  /** Set beneath a callback step: `sampled` if it needs rows to find its schema, and so starts during planning. */
  readonly inSubplan?: 'sampled' | 'waiting' | undefined;
}

/** A source needs filters only to read less, and each step of a long chain would hold a list of all those above it. */
const MAX_FILTERS = 1024;

/** What a result asks of the last step. */
export const EVERYTHING: Demand = { filters: [], named: new Set(), others: true };

/** What a step asks of its input, given what is asked of it. */
export function demandBelow(step: LogicalStep, demand: Demand): Demand {
  const groups = step.op === 'distinct' || (step.op === 'aggregate' && step.keys.length > 0);
  const joins = step.op === 'join' || step.op === 'merge' || subqueriesIn(expressionsOfStep(step)).length > 0;
  const combined = demand.combined === true || step.op === 'join' || step.op === 'union';
  return {
    inSubplan: demand.inSubplan,
    ...columnsBelow(step, demand),
    sized: demand.sized === true || groups || joins,
    combined,
  };
}

/** What a step asks of one of its `sidePlansOf`. */
export function demandBeside(step: LogicalStep, side: LogicalPlan<unknown>, demand: Demand): Demand {
  if (step.op === 'union') return demandBelow(step, demand);
  const { inSubplan } = demand;
  const asList = { ...EVERYTHING, sized: true, inSubplan };
  if (step.op === 'merge') return { ...asList, named: new Set(namesOfMerge(step, 'right')), others: false };
  if (step.op !== 'join' || side !== step.right) return asList;
  const passed = putsOutPairs(step.type) ? demand : { ...EVERYTHING, others: false, inSubplan };
  const asRight = demandBelow(step, passed);
  return subqueriesIn(expressionsOfStep(step)).some(({ plan }) => plan === side)
    ? uniteDemands([asRight, asList])
    : asRight;
}

/** What several uses ask together. The filters of one must not reach the rows of another. */
export function uniteDemands(demands: readonly Demand[]): Demand {
  if (demands.length === 1) return demands[0]!;
  return {
    filters: [],
    named: new Set(demands.flatMap(({ named }) => [...named])),
    others: demands.some(({ others }) => others),
    sized: demands.some(({ sized }) => sized),
    combined: demands.some(({ combined }) => combined),
    inSubplan: (['sampled', 'waiting'] as const).find((state) => demands.some(({ inSubplan }) => inSubplan === state)),
  };
}

function columnsBelow(step: LogicalStep, demand: Demand): Demand {
  const { filters, named, others } = demand;
  const passing = (used: Iterable<string>, made: readonly string[] = []): Demand => {
    const passed = new Set(named);
    for (const name of made) passed.delete(name);
    return { filters: [], named: new Set([...passed, ...formerNames(passed), ...used]), others };
  };
  const inputsOf = (parts: readonly Pick<NamedExpression, 'expression'>[]): Set<string> =>
    namesIn(parts.map(({ expression }) => expression));
  switch (step.op) {
    case 'filter':
      return { ...passing(namesIn([step.condition])), filters: [step.condition, ...filters].slice(0, MAX_FILTERS) };
    case 'select':
      return { filters: [], named: inputsOf(step.columns), others: false };
    case 'aggregate':
      return { filters: [], named: new Set([...step.keys, ...inputsOf(step.columns)]), others: false };
    case 'derive':
      return passing(
        inputsOf(step.columns),
        step.columns.map(({ name }) => name),
      );
    case 'explode':
      return passing([step.name], step.position === undefined ? [] : [step.position]);
    case 'sample':
      return passing([]);
    case 'drop':
      return passing(step.names);
    case 'rename':
      return passing(
        step.renames.map(([from]) => from),
        step.renames.map(([, to]) => to),
      );
    case 'sort':
      return passing(inputsOf(step.keys));
    case 'distinct':
      return step.keys.length > 0 ? passing(step.keys) : { ...passing([]), others: true };
    case 'join': {
      // Which side has a name is not known yet, so each is asked for all of them, with and without the suffix.
      const used = [...named, ...namesIn(expressionsOfStep(step))];
      const stems = used.flatMap((name) =>
        name.endsWith(step.suffix) ? [name.slice(0, name.length - step.suffix.length)] : [],
      );
      return passing([...used, ...stems, ...step.on.flat()]);
    }
    case 'callback':
      return demandOfCallback(step, demand);
    case 'merge':
      return passing(namesOfMerge(step, 'left'));
    case 'union':
    case 'limit':
      return passing([]);
  }
}

/** The columns that expressions read. Their size is not checked yet, so this neither recurses nor visits a node twice. */
export function namesIn(expressions: readonly LogicalExpression[]): Set<string> {
  const names = new Set<string>();
  const nodes = new Set(expressions);
  for (const node of nodes) {
    if (node.op === 'column') names.add(node.name);
    for (const child of childrenOf(node)) nodes.add(child);
  }
  return names;
}
