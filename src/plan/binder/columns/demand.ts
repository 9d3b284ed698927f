import { childrenOf, type LogicalExpression } from '../../logical/plan.js';

/** What the steps above a source ask of it, as far as that can be told before its schema is known. */
export interface Demand {
  /** The conditions of the filters that stand directly above it, the nearest first. They are not checked yet. */
  readonly filters: readonly LogicalExpression[];
  /** The columns of which any step above may give the scan a condition to skip by. */
  readonly filtered?: ReadonlySet<string> | undefined;
  /** The columns that the steps name. */
  readonly named: ReadonlySet<string>;
  /** Whether the other columns reach the result. */
  readonly others: boolean;
  /** Whether a step will be planned by the size of its input, so that statistics are worth gathering. */
  readonly sized?: boolean;
  /** Set beneath a limit, for as long as the steps on the way keep rows in order: `sorted` once one of them is a sort. */
  readonly limited?: 'in order' | 'sorted' | undefined;
  /** Set if only the counts of the named columns are wanted, and the least and greatest values of these among them. */
  readonly bounded?: ReadonlySet<string> | undefined;
  /** Whether a later join or union brings in columns, which the names may refer to instead. */
  readonly combined?: boolean;
  /** Set beneath a callback step: `sampled` if it needs rows to find its schema, and so starts during planning. */
  readonly inSubplan?: 'sampled' | 'waiting' | undefined;
}

/** What a result asks of the last step. */
export const EVERYTHING: Demand = { filters: [], named: new Set(), others: true };

/** What several uses ask together. The filters of one must not reach the rows of another. */
export function uniteDemands(demands: readonly Demand[]): Demand {
  if (demands.length === 1) return demands[0]!;
  return {
    filters: [],
    filtered: new Set(demands.flatMap(({ filtered = [] }) => [...filtered])),
    named: new Set(demands.flatMap(({ named }) => [...named])),
    others: demands.some(({ others }) => others),
    sized: demands.some(({ sized }) => sized),
    combined: demands.some(({ combined }) => combined),
    inSubplan: (['sampled', 'waiting'] as const).find((state) => demands.some(({ inSubplan }) => inSubplan === state)),
  };
}

/** The columns that expressions read. Their size is not checked yet, so this visits each node once, in a loop. */
export function namesIn(expressions: readonly LogicalExpression[]): Set<string> {
  const names = new Set<string>();
  const nodes = new Set(expressions);
  for (const node of nodes) {
    if (node.op === 'column') names.add(node.name);
    for (const child of childrenOf(node)) nodes.add(child);
  }
  return names;
}
