import type { Arena } from '../../memory/arena.js';
import type { Context } from '../context.js';

/** Work of a join's build that can be done a part at a time, on any thread. It takes and gives plain data. */
export type BuildStep<Input, Part, Result> = (
  context: Context,
  arena: Arena,
  input: Input,
  part: Part,
) => Result | Promise<Result>;

/** Runs the steps of one build. */
export interface StepRunner {
  /** Whether several threads work on a step at once. If not, its parts are done in order. */
  readonly shared: boolean;
  /** The results come in any order. */
  run<Input, Part, Result>(step: BuildStep<Input, Part, Result>, input: Input, parts: Part[]): Promise<Result[]>;
}

/** Runs steps on this thread. */
export function localSteps(context: Context, arena: Arena): StepRunner {
  return {
    shared: false,
    async run(step, input, parts) {
      const results = [];
      for (const part of parts) {
        results.push(await step(context, arena, input, part));
        arena.reset();
        await context.pause();
      }
      return results;
    },
  };
}

/** Some consecutive rows of a table, or items of a list. */
export interface TableSpan {
  readonly start: number;
  readonly count: number;
}

/** A part of this many batches takes about a millisecond. */
const BATCHES_PER_PART = 2;

/** Cuts so many rows into the parts of a step. */
export function spansOf({ limits }: Context, length: number, size = BATCHES_PER_PART * limits.rows): TableSpan[] {
  const spans: TableSpan[] = [];
  for (let start = 0; start < length; start += size) spans.push({ start, count: Math.min(size, length - start) });
  return spans;
}
