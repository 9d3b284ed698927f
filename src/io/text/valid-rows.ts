import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Arena } from '../../memory/arena.js';
import type { TextChunk } from './chunk.js';
import type { Decode, InvalidRow } from './parser.js';

/** So many rows cost about as much to decode as the call itself does. */
const FEW_ROWS = 16;

/**
 * The rows of a chunk in the order of the file, with each invalid one in its place. So the first fault is the same
 * wherever chunks and batches end, and whichever column a decoder looks at first.
 */
export function* decodeInOrder<Details, Rows>(
  arena: Arena,
  chunk: TextChunk<Details>,
  limits: BatchLimits,
  decode: Decode<Details, Rows>,
): Generator<{ readonly rows: Rows } | InvalidRow> {
  /** The invalid rows that have been found and not yet reached, and the ends of their `rest`, the nearest last. */
  const ahead: (InvalidRow | { readonly start: number })[] = [];
  // What is decoded past an invalid row is wasted, so fewer rows are tried where those are frequent.
  let [from, rows, restEnd] = [0, limits.rows, 0];
  while (true) {
    const next = ahead.at(-1);
    if (next && next.start <= from) {
      ahead.pop();
      if (!('error' in next)) continue;
      yield next;
      from = Math.max(from, next.end);
      if (next.rest === undefined) continue;
      ahead.push({ start: next.rest });
      restEnd = Math.max(restEnd, next.rest);
      continue;
    }
    arena.reset();
    const to = next?.start ?? chunk.length;
    const step = decode(arena, chunk, { from, to, limits: { ...limits, rows }, isRest: from < restEnd });
    if ('error' in step) {
      ahead.push({ ...step, end: Math.min(step.end, to) });
      rows = Math.min(rows, Math.max(FEW_ROWS, Math.ceil(rows / 2)));
      continue;
    }
    yield step;
    from = step.end;
    if (!next && from >= chunk.length) return;
    if (!next || !('error' in next)) rows = Math.min(limits.rows, 2 * rows);
  }
}
