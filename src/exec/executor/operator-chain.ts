import type { Batches } from '../../compute/column/column.js';
import type { BuildKeys } from '../../plan/bound/plan.js';
import type { SortBound } from '../../plan/statistics/sort-bound.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { measured, timed } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { applyOperators, type Operation, type PhysicalOperator, splitCounterOf } from '../parallel/operators.js';
import { batchSplits } from '../parallel/split-source.js';
import type { NodeRef, PhysicalNode } from '../physical/plan.js';
import type { Run } from '../run/run.js';

/** Starts a node's rows, and sends them through the given operators. */
export type Start = (operators: readonly PhysicalOperator[]) => Batches;

/** A source of rows and the operators after it, not yet started. Every driver will run those on its own splits. */
export class OperatorChain {
  readonly schema: Schema;
  readonly #start: Start;
  readonly #operators: readonly PhysicalOperator[];

  constructor(schema: Schema, start: Start, operators: readonly PhysicalOperator[] = []) {
    this.schema = schema;
    this.#start = start;
    this.#operators = operators;
  }

  /** The chain with one more operator, which puts out `schema`. */
  through(operation: Operation, metrics: MetricsHandle, schema = this.schema): OperatorChain {
    const operator = { ...operation, input: this.schema, schema, metrics, splits: { count: 0 } };
    return new OperatorChain(schema, this.#start, [...this.#operators, operator]);
  }

  /** The rows, after they have been through some further operators. */
  start(after: readonly PhysicalOperator[] = []): Batches {
    return this.#start([...this.#operators, ...after]);
  }
}

/** What the code that runs one kind of node may ask of the executor. */
export interface Execution {
  readonly run: Run;
  /** What the build side of each join has seen of its keys, by the slot of the dynamic filter. */
  readonly buildKeys: Map<number, BuildKeys>;
  /** The bound of each sort with a limit, by the id of its node, which is its slot. */
  readonly sortBounds: Map<number, SortBound>;
  find(ref: NodeRef): PhysicalNode;
  /** Makes the operators of a node and of those beneath it. The slots of their dynamic filters must be filled. */
  chainOf(ref: NodeRef): OperatorChain;
}

/** Runs a chain that ends in a sink. */
export async function exhaust(batches: Batches): Promise<void> {
  for await (const _ of batches);
}

/** Runs operators on the calling thread, over batches that it makes, pulling no more than they need. */
export async function* onCallingThread(run: Run, batches: Batches, operators: readonly PhysicalOperator[]): Batches {
  const split = splitCounterOf(operators).count++;
  run.memory.grant(operators.map(({ metrics }) => metrics));
  yield* applyOperators(batches, operators, (metrics) => run.context(metrics, split));
}

/** Runs operators on all threads, over batches that the calling thread makes in the operator that has `metrics`. */
export function onAllThreads(
  run: Run,
  metrics: MetricsHandle,
  batches: Batches,
  operators: readonly PhysicalOperator[],
): Batches {
  if (operators.length === 0) return measured(batches, run.context(metrics));
  const splits = batchSplits(run, timed(batches, run.context(metrics)));
  return exchange(run, splits, { input: { kind: 'batches' }, metrics, operators });
}

/** As `onAllThreads` if an operator will need every row. If not, a stream is pulled only as far as is wanted. */
export function onSuitableThreads(
  run: Run,
  metrics: MetricsHandle,
  batches: Batches,
  operators: readonly PhysicalOperator[],
): Batches {
  return operators.some((operator) => operator.metrics.blocking && operator.op !== 'join probe')
    ? onAllThreads(run, metrics, batches, operators)
    : onCallingThread(run, measured(batches, run.context(metrics)), operators);
}
