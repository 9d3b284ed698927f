import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { STRING } from '../../types/data-type.js';
import type { Column } from '../column/column.js';
import { columnOfScalars } from '../column/scalars.js';
import { measureAndWriteStrings } from '../column/strings.js';

type Rows = Pick<Column, 'length' | 'validity'>;

/** Columns of text as kernels take them. */
export function describeTexts(arena: Arena, parts: readonly Column[]): Address {
  return arena.words(parts.flatMap(({ values, offsets, validity }) => [values, offsets, validity]));
}

/** Each row as a JSON string. */
export function quoteStrings(arena: Arena, { length, validity, values, offsets }: Column): Column {
  return measureAndWriteStrings(arena, length, validity, (text, ends) =>
    arena.kernels.quoteStrings(text, ends, validity, length, values, offsets),
  );
}

/** The text of each list's items, with commas between and brackets around. A null item is the word null. */
export function joinItems(arena: Arena, lists: Column, items: Column, brackets: '[]' | '{}'): Column {
  const { length, validity, offsets } = lists;
  const [described, open, close] = [describeTexts(arena, [items]), brackets.charCodeAt(0), brackets.charCodeAt(1)];
  return measureAndWriteStrings(arena, length, validity, (text, ends) =>
    arena.kernels.joinItems(text, ends, validity, length, offsets, described, open, close),
  );
}

/** As in a template literal, each row's parts go between the strings. A null part is the word null. */
export function fillTemplate(arena: Arena, rows: Rows, strings: readonly string[], parts: readonly Column[]): Column {
  const template = describeTexts(arena, [columnOfScalars(arena, STRING, strings)]);
  const described = describeTexts(arena, parts);
  return measureAndWriteStrings(arena, rows.length, rows.validity, (text, ends) =>
    arena.kernels.fillTemplate(text, ends, rows.validity, rows.length, template, described, parts.length),
  );
}
