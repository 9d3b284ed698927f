import type { Arena } from '../../memory/arena.js';
import { STRING } from '../../types/data-type.js';
import { type Column, makeList, withValidity } from '../column/column.js';
import { repeatScalar } from '../column/operand.js';
import { flatten } from '../column/take.js';
import { childrenOf, groupByType, type TypeGroup, ungroup } from '../variant/groups.js';
import { mapPieces, pieceRows } from '../variant/pieces.js';
import { copySpans, type Variants, variantsOf } from '../variant/spans.js';
import { formatJson } from './format.js';
import { fillTemplate, joinItems, quoteStrings } from './nested-text.js';

/** Variants as JSON text; nulls stay null. Each value is written as it would be in a list or a struct. */
export function variantToJson(arena: Arena, column: Column): Column {
  return mapPieces(arena, column, pieceRows(arena, column), (scratch, piece) =>
    withValidity(jsonOf(scratch, variantsOf(scratch, piece), 0), piece.validity),
  );
}

function jsonOf(arena: Arena, variants: Variants, depth: number): Column {
  const { groups, places } = groupByType(arena, variants);
  const texts = groups.map((group) => groupJson(arena, group, depth));
  return ungroup(arena, texts, places, STRING);
}

function groupJson(arena: Arena, group: TypeGroup, depth: number): Column {
  const { count } = group.rows;
  if (group.kind === 'null') return flatten(arena, repeatScalar(arena, STRING, 'null', count));
  if (group.kind === 'scalar') return formatJson(arena, group.column, group.type);
  const children = childrenOf(arena, group, depth);
  const values = jsonOf(arena, children, depth + 1);
  const lists = makeList(count, 0, children.offsets, values);
  if (group.kind === 'array') return joinItems(arena, lists, values, '[]');
  const keys = quoteStrings(arena, copySpans(arena, children.keys, children.length));
  return joinItems(arena, lists, fillTemplate(arena, keys, ['', ':', ''], [keys, values]), '{}');
}
