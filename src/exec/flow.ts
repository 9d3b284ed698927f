import type { Batches } from '../compute/column.js';
import type { Context } from '../compute/context.js';
import { mergeAggregates } from '../ops/aggregate.js';
import { limit } from '../ops/limit.js';
import { sort } from '../ops/sort.js';
import type { BoundPlan, BoundStep } from '../plan/bound.js';
import type { Schema } from '../plan/types.js';
import { applyStages, metered, type Operation, type Stage } from './fragment.js';
import type { Run } from './run.js';

/** Batches that are not flowing yet. Until they must be gathered in order, more stages can join those on each thread. */
export class Flow {
  readonly schema: Schema;
  readonly #run: Run;
  readonly #start: (stages: readonly Stage[]) => Batches;
  readonly #stages: readonly Stage[];

  /** A flow whose stages all run on the calling thread. */
  static of(run: Run, schema: Schema, batches: Batches): Flow {
    return new Flow(run, schema, (stages) => applyStages(batches, stages, (meter) => run.context(meter)));
  }

  constructor(run: Run, schema: Schema, start: (stages: readonly Stage[]) => Batches, stages: readonly Stage[] = []) {
    this.#run = run;
    this.schema = schema;
    this.#start = start;
    this.#stages = stages;
  }

  /** Adds a stage that puts out `schema`. */
  through(operation: Operation, schema: Schema): Flow {
    const meter = this.#run.meter(operation.op, operation.op === 'partial aggregate' ? 'gathering' : 'streaming');
    const stage = { ...operation, input: this.schema, meter };
    return new Flow(this.#run, schema, this.#start, [...this.#stages, stage]);
  }

  /** Adds an operator that needs all rows, in order, on the calling thread. */
  gathered(name: string, schema: Schema, operator: (input: Batches, context: Context) => Batches): Flow {
    const meter = this.#run.meter(name, 'gathering');
    const context = this.#run.context(meter);
    return Flow.of(this.#run, schema, metered(operator(this.batches(), context), context, meter));
  }

  batches(): Batches {
    return this.#start(this.#stages);
  }
}

/** The operators that carry out a plan. */
export function flowOf(plan: BoundPlan, read: (step: BoundStep<'scan'>) => Flow): Flow {
  if (plan.op === 'scan') return read(plan);
  const input = flowOf(plan.input, read);
  switch (plan.op) {
    case 'filter':
      return input.through({ op: 'filter', condition: plan.condition }, plan.schema);
    case 'project':
      return input.through({ op: 'project', expressions: plan.expressions }, plan.schema);
    case 'limit':
      return input.gathered('limit', plan.schema, (batches, context) =>
        limit(batches, context, plan.count, plan.offset),
      );
    case 'sort':
      return input.gathered('sort', plan.schema, (batches, context) => sort(batches, context, plan.schema, plan.keys));
    case 'aggregate':
      return input
        .through({ op: 'partial aggregate', keys: plan.keys, aggregates: plan.aggregates }, [])
        .gathered('aggregate', plan.schema, (batches, context) => mergeAggregates(batches, context, plan));
  }
}
