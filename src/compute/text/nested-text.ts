import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { STRING } from '../../types/data-type.js';
import type { Column } from '../column/column.js';
import { columnOfScalars } from '../column/scalars.js';
import { measureAndWriteStrings } from '../column/strings.js';

type Rows = Pick<Column, 'length' | 'validity'>;

type Writer<Options extends unknown[]> = (
  text: Address,
  ends: Address,
  validity: Address,
  count: number,
  ...options: Options
) => number;

function write<Options extends unknown[]>(
  arena: Arena,
  kernel: Writer<Options>,
  { length, validity }: Rows,
  ...options: Options
): Column {
  return measureAndWriteStrings(arena, length, validity, (text, offsets) =>
    kernel(text, offsets, validity, length, ...options),
  );
}

/** Columns of text as kernels take them. */
export function describeTexts(arena: Arena, parts: readonly Column[]): Address {
  return arena.words(parts.flatMap(({ values, offsets, validity }) => [values, offsets, validity]));
}

/** Each row as a JSON string. */
export function quoteStrings(arena: Arena, text: Column): Column {
  return write(arena, arena.kernels.quoteStrings, text, text.values, text.offsets);
}

/** The text of each list's items, with commas between and brackets around. A null item is the word null. */
export function joinItems(arena: Arena, lists: Column, items: Column, brackets: '[]' | '{}'): Column {
  const [open, close] = [brackets.charCodeAt(0), brackets.charCodeAt(1)];
  return write(arena, arena.kernels.joinItems, lists, lists.offsets, describeTexts(arena, [items]), open, close);
}

/** As in a template literal, each row's parts go between the strings. A null part is the word null. */
export function fillTemplate(arena: Arena, rows: Rows, strings: readonly string[], parts: readonly Column[]): Column {
  const template = describeTexts(arena, [columnOfScalars(arena, STRING, strings)]);
  return write(arena, arena.kernels.fillTemplate, rows, template, describeTexts(arena, parts), parts.length);
}
