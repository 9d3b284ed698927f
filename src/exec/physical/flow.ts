import type { Batches } from '../../compute/column/column.js';
import type { BoundExpression } from '../../plan/bound/plan.js';
import type { Schema } from '../../types/data-type.js';
import type { Meter } from '../metrics/operator-metrics.js';
import { timed } from '../metrics/timing.js';
import { exchange } from '../parallel/exchange.js';
import { applyStages, gathers, metered, type Operation, type Stage } from '../parallel/fragment.js';
import { batchFeed } from '../parallel/split-source.js';
import type { Run } from '../run/run.js';

/** Starts rows flowing through the given stages. */
export type Start = (stages: readonly Stage[]) => Batches;

/** Tells the scan that a column comes straight from of conditions on it, as they become known. They only prune. */
export type Narrow = (column: string, conditions: (column: BoundExpression) => readonly BoundExpression[]) => void;

/** Rows that are not flowing yet. Stages can be added to them, which every thread then runs on its own part. */
export class Flow {
  readonly schema: Schema;
  readonly start: Start;
  readonly narrow: Narrow;
  readonly #run: Run;
  /** How the rows start without the stages that `through` has added, which may be too many to recurse through. */
  #origin: Start;
  #added: readonly Stage[] = [];

  constructor(run: Run, schema: Schema, start: Start, narrow: Narrow = () => {}) {
    this.#run = run;
    this.schema = schema;
    this.start = this.#origin = start;
    this.narrow = narrow;
  }

  /** Adds a stage that puts out `schema`. */
  through(operation: Operation, schema: Schema, narrow?: Narrow): Flow {
    const [origin, added] = [this.#origin, [...this.#added, this.stage(operation)]];
    const flow = new Flow(this.#run, schema, (stages) => origin([...added, ...stages]), narrow);
    flow.#origin = origin;
    flow.#added = added;
    return flow;
  }

  /** A stage over these rows, with a meter of its own. */
  stage(operation: Operation, name: string = operation.op): Stage {
    return {
      ...operation,
      input: this.schema,
      meter: this.#run.meter(name, gathers(operation) ? 'gathering' : 'streaming'),
    };
  }

  /** Runs all rows into a stage that puts out none, and gives `receive` what its lanes deliver, whether or not it ends well. */
  async drain<Result>(stage: Stage, receive: (result: Result) => void): Promise<void> {
    this.#run.listen(stage.meter, receive);
    await exhaust(this.start([stage]));
  }

  batches(): Batches {
    return this.start([]);
  }
}

export async function exhaust(batches: Batches): Promise<void> {
  for await (const _ of batches);
}

/** Runs stages on the calling thread, over batches that it makes, pulling no more than they need. */
export async function* onCallingThread(run: Run, batches: Batches, stages: readonly Stage[]): Batches {
  const unit = run.units.next++;
  run.fund(stages.map(({ meter }) => meter));
  yield* applyStages(batches, stages, (meter) => run.context(meter, unit));
}

/** Runs stages on all threads, over batches that the calling thread makes in the step that `meter` is for. */
export function onAllThreads(run: Run, meter: Meter, batches: Batches, stages: readonly Stage[]): Batches {
  if (stages.length === 0) return metered(batches, run.context(meter));
  return exchange(run, batchFeed(run, timed(batches, run.context(meter))), {
    input: { kind: 'batches' },
    meter,
    stages,
    settings: run.settings,
  });
}
