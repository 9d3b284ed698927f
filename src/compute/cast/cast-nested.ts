import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { childFields, type DataType, type TypeOf } from '../../types/data-type.js';
import { both, either } from '../column/bitmap.js';
import { type Column, makeList, makeStruct } from '../column/column.js';
import { type Checked, nullColumn } from '../column/operand.js';
import { trimList } from '../column/take.js';
import { pickLast } from '../elementwise/items.js';

/** Converts one part of a nested value. */
export type PartCast = (column: Column, from: DataType, to: DataType, isKey: boolean) => Checked;

/**
 * Converts nested values to a type of the same shape, part by part. A value fails when a part of it does. A
 * field that only the new type has is null.
 */
export function castNested(
  arena: Arena,
  column: Column,
  from: DataType,
  to: TypeOf<'list' | 'map' | 'struct'>,
  castPart: PartCast,
): Checked {
  if (to.kind === 'struct') return castFields(arena, column, from, to, castPart);
  const { length, validity, offsets, children } = trimList(arena, column);
  const [before, after] = [childFields(from)[0]!.type, childFields(to)[0]!.type];
  const items =
    to.kind === 'map'
      ? castFields(arena, children[0]!, before, after, castPart, 'key')
      : castPart(children[0]!, before, after, false);
  const list = makeList(length, validity, offsets, items.column);
  return { column: list, failed: items.failed && pickLast(arena, list, failures(arena, items)).found };
}

function castFields(
  arena: Arena,
  { length, validity, children }: Column,
  from: DataType,
  to: DataType,
  castPart: PartCast,
  keyName?: string,
): Checked {
  const sources = new Map(childFields(from).map(({ name, type }, position) => [name, { type, position }]));
  let failed: Address = 0;
  const fields = childFields(to).map(({ name, type }) => {
    const source = sources.get(name);
    if (!source) return nullColumn(arena, type, length);
    const part = castPart(children[source.position]!, source.type, type, name === keyName);
    if (part.failed !== 0)
      failed = failed ? either(arena, failed, failures(arena, part), length) : failures(arena, part);
    return part.column;
  });
  return { column: makeStruct(length, validity, fields), failed };
}

/** A null row holds anything, so its failure means nothing. */
function failures(arena: Arena, { column, failed }: Checked): Address {
  return both(arena, failed, column.validity, column.length);
}
