import type { BoundWindow, FrameOffset } from '../../plan/bound/window.js';
import { isCurrentRow, wavers } from '../../plan/bound/windows.js';
import { RangeKeys } from './range-keys.js';
import { type RowNumbers, rowAt } from './row-numbers.js';
import type { WindowRuns } from './runs.js';
import type { RowSpan, WindowInput } from './window-input.js';

/** The frame of each row of a span. One whose end is not after its start is empty. */
export interface Frames {
  readonly starts: RowNumbers;
  readonly ends: RowNumbers;
  /** No frame of this span or a later one starts or ends before this row. */
  readonly floor: number;
}

/** Gives the frames of every span in turn. Their starts and their ends ascend, unless the window `wavers`. */
export type Framer = (span: RowSpan) => Promise<Frames>;

/** Gives one of the two bounds of the frames of every span in turn. */
export type FrameBound = (span: RowSpan) => Promise<RowNumbers>;

export function framerOf(windowInput: WindowInput, window: BoundWindow, structure: WindowRuns): Framer {
  const { partitions } = structure;
  const { frame } = window;
  let keys: RangeKeys | undefined;

  function boundOf(side: 'starts' | 'ends', offset: FrameOffset | null): FrameBound {
    if (offset === null || (frame.unit === 'range' && isCurrentRow(offset))) {
      const runs = offset === null ? partitions : structure.peers();
      if (side === 'ends') runs.lookAhead(Infinity);
      return (span) => runs[side](span);
    }
    if (frame.unit === 'range') {
      keys ??= new RangeKeys(windowInput, window);
      return keys.bound(side, offset);
    }
    const distance = Number(offset.amount) + (side === 'ends' ? 1 : 0);
    partitions.lookAhead(distance - 1);
    return async (span) => {
      const { arena, start, length } = span;
      const rows = arena.allocate(8 * length);
      const [least, most] = [await partitions.starts(span), await partitions.ends(span)];
      arena.kernels.offsetRows(rows, start, distance, least, most, length);
      return rows;
    };
  }

  const [startsOf, endsOf] = [boundOf('starts', frame.start), boundOf('ends', frame.end)];
  return async (span) => {
    const firstOf = (rows: RowNumbers): number => rowAt(span.arena.heap, rows, 0);
    const [starts, ends] = [await startsOf(span), await endsOf(span)];
    const floor = wavers(window) ? firstOf(await partitions.starts(span)) : Math.min(firstOf(starts), firstOf(ends));
    keys?.dropBefore(Math.min(floor, span.start));
    return { starts, ends, floor };
  };
}
