import { JsonFault } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { isNestedOrVariant } from '../../types/data-type.js';
import type { Column } from '../column/column.js';
import { earlier, type JsonColumn, type JsonMisfit, misfitAt, TOO_DEEP } from './misfit.js';
import { JsonParser, type UnparsedJson } from './parser.js';
import type { JsonTarget } from './target.js';

/** Reads strings of JSON, without a dictionary, as a target's type. Nulls stay null. */
export function parseJsonColumn(arena: Arena, text: Column, target: JsonTarget): JsonColumn {
  const { column, misfit, unparsed } = new JsonParser(target).readStrings(arena, text);
  return { column, misfit: earlier(misfit, unparsed && misfitOf(unparsed, column.length, target)) };
}

function misfitOf({ fault, path }: UnparsedJson, index: number, { type }: JsonTarget): JsonMisfit {
  if (fault === JsonFault.Depth) return misfitAt(index, TOO_DEEP, 'INVALID_VALUE');
  if (fault === JsonFault.UnknownKey)
    return { ...misfitAt(index, 'the declared type does not have this key. Declare it in schema.'), path };
  const reason = isNestedOrVariant(type) ? ', as a nested value or a variant must be' : '';
  return misfitAt(index, `the field is not valid JSON${reason}.`);
}
