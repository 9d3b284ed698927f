import type { Address } from '../../memory/heap.js';
import type { BoundWindow } from '../../plan/bound/window.js';
import { INT64 } from '../../types/data-type.js';
import { both, selectBits } from '../column/bitmap.js';
import { take } from '../column/take.js';
import type { RowBuffer } from '../spill/row-buffer.js';
import type { Framer, Frames } from './frames.js';
import { type GatherSource, gatherSome } from './gather.js';
import { asIntegers, bitCounter, type RowNumbers, rowAt } from './row-numbers.js';
import type { RowSpan, WindowInput } from './window-input.js';

/** The values that take part in a function, and frames that count those and no other rows. */
export interface FrameMembers {
  readonly rowBuffer: RowBuffer;
  readonly source: GatherSource;
  readonly framer: Framer;
}

/** Records the input of a function in the rows that its `where` keeps, and with `skipNulls`, where it is not null. */
export function membersOf(
  windowInput: WindowInput,
  window: BoundWindow,
  framer: Framer,
  skipNulls: boolean,
): FrameMembers {
  const { where } = window;
  const input = window.input!;
  let kept: Address = 0;
  const rowBuffer = windowInput.rowBuffer(({ arena, evaluation }) => {
    kept = where ? evaluation.test(where) : 0;
    const values = evaluation.evaluate(input, kept);
    if (skipNulls) kept = both(arena, kept, values.validity, values.length);
    return kept === 0 ? values : take(arena, values, selectBits(arena, kept, values.length));
  });
  const source = { read: rowBuffer.reader(), type: input.type, pieceBytes: windowInput.context.limits.bytes };
  if (!where && !(skipNulls && input.nullable)) return { rowBuffer, source, framer };

  // Row n of this row buffer is the number of members before row n of the input. One more row is for the end.
  const count = bitCounter();
  const counts = windowInput.rowBuffer(({ arena, batch }) => {
    if (counts.length === 0) counts.append(arena, { length: 1, columns: [asIntegers(arena.filled(8, 0), 1)] });
    return count(arena, kept, batch.length);
  });
  const translator = () => {
    const from: GatherSource = { read: counts.reader(), type: INT64, pieceBytes: Infinity };
    return async ({ arena, length }: RowSpan, rows: RowNumbers): Promise<RowNumbers> =>
      (await gatherSome(arena, from, rows, length)).values;
  };
  const [translateStarts, translateEnds, readFloor] = [translator(), translator(), counts.reader()];

  async function translate(span: RowSpan): Promise<Frames> {
    const { starts, ends, floor } = await framer(span);
    counts.dropBefore(floor);
    const { start, columns } = (await readFloor(floor))!;
    return {
      floor: rowAt(span.arena.heap, columns[0]!.values, floor - start),
      starts: await translateStarts(span, starts),
      ends: await translateEnds(span, ends),
    };
  }
  return { rowBuffer, source, framer: translate };
}
