import { splitRows } from '../../compute/column/batch-limits.js';
import type { Column } from '../../compute/column/column.js';
import { take } from '../../compute/column/take.js';
import { aggregateSmallFrames, type FrameResults, repeatResult } from '../../compute/window/collections.js';
import type { FrameMembers } from '../../compute/window/members.js';
import { type RowNumbers, rowAt } from '../../compute/window/row-numbers.js';
import type { WindowEvaluator, WindowInput } from '../../compute/window/window-input.js';
import { Arena } from '../../memory/arena.js';
import type { BoundWindow } from '../../plan/bound/window.js';
import { aggregateLargeFrame } from './large-frame.js';

/**
 * The aggregates that need all of a frame's values at once: lists, sets, distinct counts, modes and quantiles. Each
 * frame costs its size, but one that is the same as the last costs nothing, so whole partitions cost their rows.
 */
export function collect(
  windowInput: WindowInput,
  window: BoundWindow,
  { rowBuffer, source, framer }: FrameMembers,
): WindowEvaluator {
  const { context } = windowInput;
  const arena = new Arena(context.account);
  const kept = windowInput.own(new Arena(context.account));
  const { heap } = arena;
  let large: { start: number; end: number; results: Column } | undefined;

  async function answerLarge(starts: RowNumbers, ends: RowNumbers, length: number): Promise<FrameResults> {
    const [start, end] = [rowAt(heap, starts, 0), rowAt(heap, ends, 0)];
    if (large?.start !== start || large.end !== end) {
      kept.free();
      large = { start, end, results: await aggregateLargeFrame(context, kept, window, source.read, start, end) };
    }
    return repeatResult(arena, large.results, starts, ends, length);
  }

  return async function* (span) {
    const { starts, ends, floor } = await framer(span);
    rowBuffer.dropBefore(floor);
    using output = new Arena(context.account);
    try {
      for (let done = 0; done < span.length; arena.reset()) {
        const rest = [starts + 8 * done, ends + 8 * done, span.length - done] as const;
        const { results, order } =
          (await aggregateSmallFrames(context, arena, window, source, ...rest)) ?? (await answerLarge(...rest));
        const distinct = { length: results.length, columns: [results] };
        for (const { start, count } of splitRows(arena, distinct, context.limits, order)) {
          yield take(output, results, { rows: order.rows + 4 * start, count });
          output.reset();
        }
        done += order.count;
        await context.pause();
      }
    } finally {
      arena.free();
    }
  };
}
