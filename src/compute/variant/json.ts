import type { Arena } from '../../memory/arena.js';
import { isExact, STRING } from '../../plan/types.js';
import type { Column } from '../column.js';
import { repeatScalar } from '../expression/operand.js';
import { formatColumn } from '../format.js';
import { childrenOf, type Group, groupByType } from './groups.js';
import { mapPieces, pieceRows } from './pieces.js';
import {
  copySpans,
  measureAndWrite,
  SPAN_BYTES,
  type Spans,
  spansOf,
  takeSpans,
  type Variants,
  variantsOf,
} from './spans.js';

/**
 * Variants as JSON text; nulls stay null. Numbers keep all their digits. What JSON has no type for, NaN and the
 * infinities included, is a string of the text that `formatColumn` gives it.
 */
export function variantToJson(arena: Arena, column: Column): Column {
  return mapPieces(arena, column, pieceRows(arena, column), (scratch, piece) =>
    copySpans(scratch, jsonOf(scratch, variantsOf(scratch, piece), 0), piece.length, piece.validity),
  );
}

function jsonOf(arena: Arena, variants: Variants, depth: number): Spans {
  const { groups, places } = groupByType(arena, variants);
  const texts = arena.allocate(SPAN_BYTES * variants.length);
  let end = texts;
  for (const group of groups) {
    const bytes = SPAN_BYTES * group.rows.count;
    arena.kernels.copy(end, groupJson(arena, group, depth), bytes);
    end += bytes;
  }
  return takeSpans(arena, texts, places);
}

function groupJson(arena: Arena, group: Group, depth: number): Spans {
  const { count } = group.rows;
  if (group.kind === 'null') return spansOf(arena, repeatScalar(arena, STRING, 'null', count));
  if (group.kind === 'scalar') {
    const { column, type } = group;
    const texts = spansOf(arena, formatColumn(arena, column, type));
    if (type.kind !== 'bool' && !isExact(type)) quoteInPlace(arena, texts, count, type.kind === 'float');
    return texts;
  }
  const children = childrenOf(arena, group, depth);
  const { offsets, keys } = children;
  if (group.kind === 'object') quoteInPlace(arena, keys, children.length, false);
  const items = jsonOf(arena, children, depth + 1);
  const texts = arena.allocate(SPAN_BYTES * count);
  measureAndWrite(arena, (target) => arena.kernels.joinVariantJson(target, texts, offsets, keys, items, count));
  return texts;
}

function quoteInPlace(arena: Arena, texts: Spans, count: number, floats: boolean): void {
  measureAndWrite(arena, (target) => arena.kernels.quoteVariantTexts(target, texts, floats, count));
}
