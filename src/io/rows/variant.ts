import type { Column } from '../../compute/column/column.js';
import { decodeStrings } from '../../compute/column/strings.js';
import { childrenOf, groupByType, type TypeGroup } from '../../compute/variant/groups.js';
import { forEachPiece, pieceRows } from '../../compute/variant/pieces.js';
import { copySpans, type Variants, variantsOf } from '../../compute/variant/spans.js';
import type { Arena } from '../../memory/arena.js';
import { type RowOptions, valuesOf } from './values.js';

/** The value that each variant holds, as a column of that value's type would give it. Null rows give null. */
export function variantValues(arena: Arena, column: Column, options: RowOptions): unknown[] {
  const values: unknown[] = [];
  forEachPiece(arena, column, pieceRows(arena, column), (scratch, piece) => {
    for (const value of heldValues(scratch, variantsOf(scratch, piece), options, 0)) values.push(value);
  });
  return values;
}

function heldValues(arena: Arena, variants: Variants, options: RowOptions, depth: number): unknown[] {
  const values = new Array<unknown>(variants.length).fill(null);
  for (const group of groupByType(arena, variants).groups) {
    if (group.kind === 'null') continue;
    const held =
      group.kind === 'scalar'
        ? valuesOf(arena, group.column, group.type, options)
        : containers(arena, group, options, depth);
    const rows = arena.heap.view(Uint32Array, group.rows.rows, group.rows.count);
    for (let index = 0; index < rows.length; index++) values[rows[index]!] = held[index];
  }
  return values;
}

function containers(
  arena: Arena,
  group: Extract<TypeGroup, { variants: Variants }>,
  options: RowOptions,
  depth: number,
): unknown[] {
  const { length } = group.variants;
  const children = childrenOf(arena, group, depth);
  const items = heldValues(arena, children, options, depth + 1);
  const offsets = arena.heap.view(Uint32Array, children.offsets, length + 1);
  if (group.kind === 'array') return Array.from({ length }, (_, row) => items.slice(offsets[row], offsets[row + 1]));
  const keys = decodeStrings(arena, copySpans(arena, children.keys, children.length));
  return Array.from({ length }, (_, row) => objectOf(keys, items, offsets[row]!, offsets[row + 1]!));
}

function objectOf(keys: readonly string[], values: readonly unknown[], start: number, end: number): object {
  const object: Record<string, unknown> = {};
  for (let index = start; index < end; index++) {
    const key = keys[index]!;
    const value = values[index];
    // Assigning to this one key would set the prototype.
    if (key !== '__proto__') object[key] = value;
    else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return object;
}
