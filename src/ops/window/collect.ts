import type { Column, Selection } from '../../compute/column.js';
import { splitRows } from '../../compute/split.js';
import { slice, take } from '../../compute/take.js';
import { summarize } from '../../compute/window/collections.js';
import { gatherSome } from '../../compute/window/gather.js';
import type { Members } from '../../compute/window/members.js';
import type { Recorder, WindowFunction } from '../../compute/window/recorder.js';
import { type Rows, rowAt } from '../../compute/window/row-numbers.js';
import { Arena } from '../../memory/arena.js';
import type { BoundWindow } from '../../plan/bound-window.js';
import { summarizeLargeFrame } from './large-frame.js';

/** What a value takes while it is gathered and sorted, beyond its own bytes. */
const BYTES_PER_VALUE = 64;

/** The results of some frames in a row: each that differs, and which of those each frame has. */
interface Answers {
  readonly results: Column;
  readonly order: Selection;
}

/**
 * The aggregates that need all of a frame's values at once: lists, sets, distinct counts and quantiles. Each frame costs
 * its size, but one that is the same as the last costs nothing, so whole partitions cost their rows.
 */
export function collect(recorder: Recorder, window: BoundWindow, { tape, source, framer }: Members): WindowFunction {
  const { context } = recorder;
  const room = Math.ceil(context.limits.bytes / BYTES_PER_VALUE);
  const [arena, kept] = [new Arena(context.account), new Arena(context.account)];
  recorder.own({ free: () => kept.clear() });
  const { heap, kernels } = arena;
  let large: { start: number; end: number; results: Column } | undefined;

  /** As many frames as fit in memory together, if any do. */
  async function answerSmall(starts: Rows, ends: Rows, length: number): Promise<Answers | undefined> {
    const [rows, offsets, lists] = [
      arena.allocate(8 * room),
      arena.allocate(4 * (length + 1)),
      arena.allocate(4 * length),
    ];
    const list = (most: number) => {
      const done = kernels.listFrames(rows, offsets, lists, starts, ends, most, length);
      const count = done && heap.u32(lists + 4 * (done - 1)) + 1;
      return { done, count, size: heap.u32(offsets + 4 * count) };
    };
    const values = await gatherSome(arena, source, rows, list(room).size);
    // Long values may have filled the piece early.
    const { done, count, size } = list(values.length);
    if (done === 0) return undefined;
    const results = await summarize(context, arena, window, { count, offsets, items: slice(arena, values, 0, size) });
    return { results, order: { rows: lists, count: done } };
  }

  async function answerLarge(starts: Rows, ends: Rows, length: number): Promise<Answers> {
    const [start, end] = [rowAt(heap, starts, 0), rowAt(heap, ends, 0)];
    if (large?.start !== start || large.end !== end) {
      kept.clear();
      large = { start, end, results: await summarizeLargeFrame(context, kept, window, source.read, start, end) };
    }
    const count = kernels.countEqualFrames(starts, ends, length);
    return { results: large.results, order: { rows: arena.filled(4 * count, 0), count } };
  }

  return async function* (span) {
    const { starts, ends, floor } = await framer(span);
    tape.dropBefore(floor);
    const output = new Arena(context.account);
    try {
      for (let done = 0; done < span.length; arena.reset()) {
        const rest = [starts + 8 * done, ends + 8 * done, span.length - done] as const;
        const { results, order } = (await answerSmall(...rest)) ?? (await answerLarge(...rest));
        const distinct = { length: results.length, columns: [results] };
        for (const { start, count } of splitRows(arena, distinct, context.limits, order)) {
          yield take(output, results, { rows: order.rows + 4 * start, count });
          output.reset();
        }
        done += order.count;
        await context.pause();
      }
    } finally {
      output.clear();
      arena.clear();
    }
  };
}
