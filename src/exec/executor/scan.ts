import type { ScanTask } from '../../io/parquet/decode/split.js';
import { conjunctsOf, connect } from '../../plan/bound/conditions.js';
import { columnReference } from '../../plan/bound/expressions.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import { scanFields } from '../../plan/bound/scan-fields.js';
import { isDynamic } from '../../plan/rules/dynamic-filters.js';
import type { Schema } from '../../types/data-type.js';
import { exchange } from '../parallel/exchange.js';
import type { PhysicalOperator } from '../parallel/operators.js';
import type { PhysicalNode } from '../physical/plan.js';
import type { Run } from '../run/run.js';
import type { OpenSource } from '../sources/source.js';
import { type Execution, OperatorChain, onSuitableThreads, type Start } from './operator-chain.js';

/** Rows without columns take no memory, so where they are only counted, a row group is one batch. */
const WHOLE_SPLITS = { rows: Infinity, bytes: Infinity };

/** A condition with what the builds of joins have put in the slots of its dynamic filters. */
export function filled({ buildKeys }: Execution, condition: BoundExpression): BoundExpression {
  if (!isDynamic(condition)) return condition;
  const parts = conjunctsOf(condition).map((part) =>
    part.op === 'mayJoin' && !part.keys ? { ...part, keys: buildKeys.get(part.slot) } : part,
  );
  return connect('and', parts);
}

export function scanChain(execution: Execution, node: PhysicalNode<'scan'>, source: OpenSource): OperatorChain {
  const { run, sortBounds } = execution;
  const step = { ...node, subplan: undefined, filters: node.filters.map((filter) => filled(execution, filter)) };
  const fields = scanFields(step, source.schema);
  const metrics = source.metrics ?? run.metrics.add(node.id, 'scan');
  const bounds = node.sortBounds.map(({ slot, column }) => {
    const reference = columnReference(step.schema.find(({ name }) => name === column)!);
    return () => sortBounds.get(slot)!.conditions(reference);
  });
  const scan = source.scan({ id: node.id, step, fields, metrics, bounds });
  const start: Start = (operators) => {
    if ('batches' in scan) return onSuitableThreads(run, metrics, scan.batches(run.context(metrics)), operators);
    const limits =
      scan.input.kind === 'row groups' && onlyCounts(scan.input.task, operators) ? WHOLE_SPLITS : undefined;
    return exchange(run, scan.splits, { input: scan.input, metrics, operators }, limits);
  };
  if (scan.appliesFilters) return new OperatorChain(step.schema, start);

  const filtered = step.filters.reduce(
    (chain, condition) => chain.through({ op: 'filter', condition }, run.metrics.add(node.id, 'filter')),
    new OperatorChain(fields, start),
  );
  return fields.length === step.schema.length ? filtered : selected(run, node.id, filtered, step.schema);
}

/** Some columns of a chain's rows. */
export function selected(run: Run, id: number, chain: OperatorChain, fields: Schema): OperatorChain {
  const expressions = fields.map(columnReference);
  return chain.through({ op: 'project', expressions }, run.metrics.add(id, 'project'), fields);
}

/** Whether all that a fragment wants of its scan is the number of rows. */
function onlyCounts({ fields, filters }: ScanTask, [first]: readonly PhysicalOperator[]): boolean {
  if (fields.length > 0 || filters.length > 0 || first?.op !== 'partial aggregate') return false;
  return first.keys.length === 0 && first.aggregates.every(({ input }) => !input);
}
