import type { Batch } from '../compute/column/column.js';
import type { Context } from '../compute/context.js';

/** Passes on the batches of synchronous work, and pauses after each step of it. Returns what the steps return. */
export async function* paced<Result>(
  { pause }: Context,
  steps: Generator<Batch | undefined, Result>,
): AsyncGenerator<Batch, Result> {
  try {
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value;
      if (step.value) yield step.value;
      await pause();
    }
  } finally {
    steps.return(undefined as Result);
  }
}
