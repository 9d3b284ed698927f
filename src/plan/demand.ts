import { childrenOf, type LogicalExpression, type LogicalStep, type NamedExpression } from './logical.js';

/** What the steps above a source ask of it, as far as that can be told before its schema is known. */
export interface Demand {
  /** The conditions of the filters that stand directly above it, the nearest first. They are not checked yet. */
  readonly filters: readonly LogicalExpression[];
  /** The columns that the steps name. */
  readonly named: ReadonlySet<string>;
  /** Whether the other columns reach the result. */
  readonly others: boolean;
}

/** What a result asks of the last step. */
export const EVERYTHING: Demand = { filters: [], named: new Set(), others: true };

/** What a step asks of its input, given what is asked of it. */
export function demandBelow(step: LogicalStep, { filters, named, others }: Demand): Demand {
  const passing = (used: Iterable<string>, made: readonly string[] = []): Demand => {
    const passed = new Set(named);
    for (const name of made) passed.delete(name);
    return { filters: [], named: new Set([...passed, ...used]), others };
  };
  const inputsOf = (parts: readonly Pick<NamedExpression, 'expression'>[]): Set<string> =>
    namesIn(parts.map(({ expression }) => expression));
  switch (step.op) {
    case 'filter':
      return { ...passing(namesIn([step.condition])), filters: [step.condition, ...filters] };
    case 'select':
      return { filters: [], named: inputsOf(step.columns), others: false };
    case 'aggregate':
      return { filters: [], named: new Set([...step.keys, ...inputsOf(step.columns)]), others: false };
    case 'derive':
      return passing(
        inputsOf(step.columns),
        step.columns.map(({ name }) => name),
      );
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
