import type { Aggregation } from '../compute/aggregate/aggregator.js';
import type { Batches } from '../compute/column.js';
import type { Context, Settings } from '../compute/context.js';
import { normalize } from '../io/arrow/normalize.js';
import { type CsvFormat, encodeCsv } from '../io/csv/encode.js';
import type { ScanTask } from '../io/parquet/unit.js';
import type { Address } from '../memory/heap.js';
import { Tally } from '../memory/tally.js';
import { aggregatePartly } from '../ops/aggregate.js';
import { filter } from '../ops/filter.js';
import { project } from '../ops/project.js';
import { reshape } from '../ops/reshape.js';
import type { BoundExpression } from '../plan/bound.js';
import type { Schema } from '../plan/types.js';

/** The addresses of a step's account and tally, which all threads share. */
export interface Meter {
  readonly account: Address;
  readonly tally: Address;
}

/** A step that needs no row but those it is given, so that any thread can run it on its own part of the input. */
export type Operation =
  | { readonly op: 'filter'; readonly condition: BoundExpression }
  | { readonly op: 'project'; readonly expressions: readonly BoundExpression[] }
  | ({ readonly op: 'partial aggregate' } & Aggregation)
  | { readonly op: 'resize'; readonly rows: number }
  | { readonly op: 'arrow' }
  | { readonly op: 'csv'; readonly format: CsvFormat };

export type Stage = Operation & { readonly input: Schema; readonly meter: Meter };

/** A scan and the stages after it, as plain data. Every thread runs the same chain over the units that it takes. */
export interface Fragment {
  readonly task: ScanTask;
  readonly meter: Meter;
  readonly stages: readonly Stage[];
  readonly settings: Settings;
}

/** Whether all that a fragment wants of its scan is the number of rows. */
export function onlyCounts({ fields, filters }: ScanTask, [first]: readonly Stage[]): boolean {
  if (fields.length > 0 || filters.length > 0 || first?.op !== 'partial aggregate') return false;
  return first.keys.length === 0 && first.aggregates.every(({ input }) => !input);
}

/** Counts the rows that pass. */
export async function* metered(input: Batches, { account }: Context, meter: Meter): Batches {
  const tally = new Tally(account.allocator, meter.tally);
  for await (const batch of input) {
    tally.add('rows', batch.length);
    yield batch;
  }
}

function operate(input: Batches, context: Context, stage: Stage): Batches {
  switch (stage.op) {
    case 'filter':
      return filter(input, context, stage.input, stage.condition);
    case 'project':
      return project(input, context, stage.input, stage.expressions);
    case 'partial aggregate':
      return aggregatePartly(input, context, stage.input, stage);
    case 'resize':
      return reshape(input, { ...context, limits: { ...context.limits, rows: stage.rows } }, (_, batch) => batch);
    case 'arrow':
      return reshape(input, context, (arena, batch) => normalize(arena, batch, stage.input));
    case 'csv':
      // The result is one string, but its length stays that of the rows it stands for.
      return reshape(input, context, (arena, batch) => ({
        ...batch,
        columns: [encodeCsv(arena, batch, stage.input, stage.format)],
      }));
  }
}

export function applyStages(input: Batches, stages: readonly Stage[], contextOf: (meter: Meter) => Context): Batches {
  return stages.reduce((batches, stage) => {
    const context = contextOf(stage.meter);
    return metered(operate(batches, context, stage), context, stage.meter);
  }, input);
}
