// Cuts a file of JSON into chunks of whole rows. The rules are in kernels/assembly/shared/json/rows.ts.
import { KIB } from '../../memory/sizes.js';
import type { ChunkData } from '../text/chunk.js';
import { settledLength } from '../text/span.js';
import type { TextWindow } from '../text/window.js';

/** What the rows of a chunk lie in. A chunk of an array starts just before a comma, or before the array does. */
export type JsonLayout = 'sequence' | 'array' | 'unclosed array';

const [OPEN_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('{[]');
/** An array of objects may start with some that are missing. */
const LEADING_NULLS = /^(?:null\s*,\s*)*/;
/** Fewer bytes than this may be the start of a byte order mark. */
const MARK_BYTES = 3;

export async function* cutJson(window: TextWindow): AsyncGenerator<ChunkData<JsonLayout>> {
  let layout: JsonLayout | undefined;
  const array = { isOpen: false };
  do {
    layout ??= layoutOf(window);
    if (layout === 'array') yield* cutArray(window, array);
    else {
      const end = window.isLast
        ? window.length
        : window.heap.kernels.cutJsonSequence(window.address, settledLength(window.bytes));
      // Until the layout is known, only blank lines are passed.
      const length = layout ? end : Math.min(end, afterSpace(window, 0));
      if (length > 0 || window.isLast) yield window.take(length, 'sequence');
    }
  } while (await window.advance());
}

function afterSpace({ heap, address, length }: TextWindow, offset: number): number {
  return offset + heap.kernels.countJsonSpace(address + offset, length - offset);
}

/** A line such as `[1]` or `[INFO] started` is an invalid row, and does not make the file an array. */
function layoutOf(window: TextWindow): JsonLayout | undefined {
  const { bytes, isLast } = window;
  const first = afterSpace(window, 0);
  let deciding = bytes[first] === OPEN_BRACKET ? afterSpace(window, first + 1) : first;
  if (deciding > first) deciding += LEADING_NULLS.exec(bytes.toString('latin1', deciding, deciding + KIB))![0].length;
  const mayBeNull =
    deciding > first && /^(?:n|nu|nul|null\s*)$/.test(bytes.toString('latin1', deciding, deciding + KIB));
  if ((deciding === bytes.length || (mayBeNull && deciding + KIB > bytes.length)) && !isLast) return undefined;
  const holdsObjects = bytes[deciding] === OPEN_BRACE || bytes[deciding] === CLOSE_BRACKET;
  return deciding > first && holdsObjects ? 'array' : 'sequence';
}

/** Takes the whole items that the window has. Files that were joined end to end have one array after another. */
function* cutArray(window: TextWindow, array: { isOpen: boolean }): Generator<ChunkData<JsonLayout>> {
  const { heap, address, bytes, length, isLast } = window;
  const itemsFrom = (from: number, to: number): number => heap.kernels.cutJsonArray(address + from, to - from);
  let end = 0;
  let fault: { at: number; problem: string } | undefined;
  for (let start = afterSpace(window, 0); start < length; start = afterSpace(window, end)) {
    if (!array.isOpen && bytes[start] !== OPEN_BRACKET) {
      if (!isLast && length - start < MARK_BYTES) break;
      fault = { at: start, problem: 'there is text after the array of objects has ended.' };
      break;
    }
    let items = itemsFrom(start + 1, length);
    const close = start + 1 + ~items;
    if (items < 0 && bytes[close] === CLOSE_BRACKET) {
      [end, array.isOpen] = [close + 1, false];
      continue;
    }
    if (items < 0) {
      fault = { at: close, problem: 'the array of objects is not valid JSON: a "}" closes nothing.' };
      items = itemsFrom(start + 1, close);
    }
    if (items > 0) [end, array.isOpen] = [start + 1 + items, true];
    break;
  }
  const isWhole = isLast && afterSpace(window, end) === length;
  if (end > 0 || isWhole) yield window.take(isWhole ? length : end, 'array');
  if (fault) throw window.error('CORRUPT_DATA', fault.at - end, fault.problem);
  if (isLast && !isWhole) yield window.take(window.length, 'unclosed array');
}
