import type { Batches } from '../../compute/column/column.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import type { MetricsHandle } from '../metrics/operator-metrics.js';
import { timed } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { applyOperators, isBlocking, measured, type Operation, type PhysicalOperator } from '../parallel/fragment.js';
import { batchSplits } from '../parallel/split-source.js';
import type { Run } from '../run/run.js';

/** Starts rows flowing through the given operators. */
export type Start = (operators: readonly PhysicalOperator[]) => Batches;

/** Tells the scan that a column comes straight from of conditions on it, as they become known. They only prune. */
export type Narrow = (column: string, conditions: (column: BoundExpression) => readonly BoundExpression[]) => void;

/** Rows that are not flowing yet. Operators can be added to them, which every thread then runs on its own part. */
export class Flow {
  readonly schema: Schema;
  readonly start: Start;
  readonly narrow: Narrow;
  readonly #run: Run;
  /** How the rows start without the operators that `through` has added, which may be too many to recurse through. */
  #origin: Start;
  #added: readonly PhysicalOperator[] = [];

  constructor(run: Run, schema: Schema, start: Start, narrow: Narrow = () => {}) {
    this.#run = run;
    this.schema = schema;
    this.start = this.#origin = start;
    this.narrow = narrow;
  }

  /** Adds an operator that puts out `schema`. */
  through(operation: Operation, schema: Schema, narrow?: Narrow): Flow {
    const [origin, added] = [this.#origin, [...this.#added, this.operator(operation)]];
    const flow = new Flow(this.#run, schema, (operators) => origin([...added, ...operators]), narrow);
    flow.#origin = origin;
    flow.#added = added;
    return flow;
  }

  /** An operator over these rows, with a metrics handle of its own. */
  operator(operation: Operation, name: string = operation.op): PhysicalOperator {
    return {
      ...operation,
      input: this.schema,
      metrics: this.#run.addMetrics(name, isBlocking(operation) ? 'gathering' : 'streaming'),
    };
  }

  /** Runs all rows into an operator that puts out none, and gives `receive` what its drivers deliver, whether or not it ends well. */
  async drain<Result>(operator: PhysicalOperator, receive: (result: Result) => void): Promise<void> {
    this.#run.listen(operator.metrics, receive);
    await exhaust(this.start([operator]));
  }

  batches(): Batches {
    return this.start([]);
  }
}

export async function exhaust(batches: Batches): Promise<void> {
  for await (const _ of batches);
}

/** Runs operators on the calling thread, over batches that it makes, pulling no more than they need. */
export async function* onCallingThread(run: Run, batches: Batches, operators: readonly PhysicalOperator[]): Batches {
  const split = run.splits.next++;
  run.grantMemory(operators.map(({ metrics }) => metrics));
  yield* applyOperators(batches, operators, (metrics) => run.context(metrics, split));
}

/** Runs operators on all threads, over batches that the calling thread makes in the step that `metrics` is for. */
export function onAllThreads(
  run: Run,
  metrics: MetricsHandle,
  batches: Batches,
  operators: readonly PhysicalOperator[],
): Batches {
  if (operators.length === 0) return measured(batches, run.context(metrics));
  return exchange(run, batchSplits(run, timed(batches, run.context(metrics))), {
    input: { kind: 'batches' },
    metrics,
    operators,
    settings: run.settings,
  });
}
