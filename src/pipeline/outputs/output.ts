import { invalidPlan } from '../../errors/messages.js';
import type { Plan } from '../../exec/execute.js';
import type { RunStats } from '../../exec/metrics/stats.js';
import { checkRunOptions, RUN_OPTIONS, type RunOptions } from '../../exec/run/options.js';
import type { OutputFormat } from '../../exec/sinks/formats.js';
import { type PlannedOutput, planOutput } from '../../exec/sinks/output.js';
import { checkApart } from '../../exec/sinks/related-destinations.js';
import { planTableOutput, TABLE_FORMATS, type TableDestinations } from '../../exec/sinks/tables/output.js';
import { writeOutputs } from '../../exec/sinks/write.js';
import type { Destination } from '../../io/store/open/destination.js';
import { wrongArgument } from '../arguments.js';

/** A write that has not started, as `output` makes it. `writeAll` runs it, as often as you like. */
export class Output {
  /** What is written, and where. Not part of the stable API. */
  readonly planned: PlannedOutput;

  constructor(planned: PlannedOutput) {
    this.planned = planned;
  }
}

export function outputOf(format: string, plan: Plan, destination: unknown, options?: object): Output {
  const { output } = TABLE_FORMATS.includes(format)
    ? planTableOutput(format as keyof TableDestinations, plan, destination as string, options)
    : planOutput(format as OutputFormat, plan, destination as Destination, options);
  const misplaced = RUN_OPTIONS.find((name) => options && Reflect.get(options, name) !== undefined);
  if (misplaced)
    throw invalidPlan(`${misplaced} is an option of the whole run. Give it to writeAll(), not to output().`);
  return new Output(output);
}

/**
 * Writes several outputs in one run, so that what they share is read and computed once. None appears until all are
 * complete, and if one fails, all are undone.
 *
 * @example
 * const { files } = await writeAll([
 *   sales.output('parquet', 's3://shop/sales/', { partitionBy: 'day' }),
 *   sales.groupBy('region').agg({ orders: count() }).output('csv', 'regions.csv'),
 * ]);
 */
export async function writeAll(outputs: readonly Output[], options?: RunOptions): Promise<RunStats> {
  if (!Array.isArray(outputs)) throw wrongArgument('writeAll', 'an array of outputs', outputs);
  if (outputs.length === 0) throw invalidPlan('writeAll() needs at least one output.');
  const planned = outputs.map((output: unknown, position) => {
    if (output instanceof Output) return output.planned;
    throw invalidPlan(
      `Item ${position + 1} of writeAll() is not an output. Make one as in rows.output('csv', 'rows.csv').`,
    );
  });
  checkApart(planned);
  return writeOutputs(planned, checkRunOptions(options));
}
