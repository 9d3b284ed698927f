// The simplest format of text: each line is a row, with one string.
import { makeColumn } from '../../compute/column/column.js';
import { StorageType } from '../../kernels/codes.js';
import { type Schema, STRING } from '../../types/data-type.js';
import type { ChunkData } from './chunk.js';
import type { Decode, MakeDecoder, SummedBatch, TextParser } from './parser.js';
import { LINE_FEED, RETURN, settledLength } from './span.js';
import type { TextWindow } from './window.js';

export const LINES_SCHEMA: Schema = [{ name: 'line', type: STRING, nullable: false }];

export const linesParser: TextParser<undefined, null> = {
  async sample(window, { sizes, rowsOf }) {
    for await (const chunk of cutLines(window)) {
      for (const { batch } of rowsOf(chunk, decodeLines)) sizes.rows += batch.length;
      sizes.addText('line', chunk.length);
    }
  },
  settle: () => LINES_SCHEMA,
  plan: () => undefined,
  cut: cutLines,
};

export const linesDecoder: MakeDecoder<undefined, null> = (_, fields) => (arena, chunk, range) => {
  const step = decodeLines(arena, chunk, range);
  if ('error' in step || fields.length > 0) return step;
  return { rows: { batch: { ...step.rows.batch, columns: [] } }, end: step.end };
};

/** Cuts a file after line breaks. */
async function* cutLines(window: TextWindow): AsyncGenerator<ChunkData<null>> {
  do {
    const { bytes, isLast } = window;
    const settled = bytes.subarray(0, settledLength(bytes));
    const feed = settled.lastIndexOf(LINE_FEED);
    const length = isLast ? bytes.length : feed + 2 + settled.subarray(feed + 1).lastIndexOf(RETURN);
    if (length > 0 || isLast) yield window.take(length, null);
  } while (await window.advance());
}

const decodeLines: Decode<null, SummedBatch> = (arena, chunk, { from, to, limits }) => {
  const most = Math.min(limits.rows, to - from);
  const bytes = Math.min(to, chunk.lineEnd(Math.min(to, from + limits.bytes))) - from;
  const [text, offsets, result] = [arena.allocate(bytes), arena.allocate(4 * (most + 1)), arena.allocate(4)];
  const length = arena.kernels.splitLines(result, text, offsets, chunk.address, from, from + bytes, most);
  const end = arena.heap.u32(result);
  const bad = chunk.findBadByte(from, end);
  if (bad !== undefined)
    return { start: chunk.lineStart(bad), end: chunk.lineEnd(bad), error: chunk.badByteError(bad) };
  return { rows: { batch: { length, columns: [makeColumn(StorageType.Bytes, length, 0, text, offsets)] } }, end };
};
