import type { ChoosingFunction, NestedFunction } from '../../../plan/calls/nested.js';
import { childFields, type DataType } from '../../../types/data-type.js';
import { makeStruct } from '../../column/column.js';
import type { Implementation, ResultSize } from '../implementation.js';
import { extreme, nullIf } from './choosing.js';
import { parseJson, toJson, tryParseJson } from './json.js';
import { entryField, join, list, listContains, listSlice } from './lists.js';

export const NESTED_IMPLEMENTATIONS: Readonly<Record<NestedFunction | ChoosingFunction, Implementation>> = {
  parseJson,
  tryParseJson,
  toJson,
  struct: ({ args, length }) => makeStruct(length, 0, args),
  list,
  listContains,
  listSlice,
  join,
  keys: entryField(0),
  values: entryField(1),
  greatest: extreme('gt'),
  least: extreme('lt'),
  nullIf,
};

/** The least that an item of a list takes, unless it is a bit. */
const ITEM_BYTES = 4;
/** A part of a type takes a token and a value for each row that is parsed, even if the text lacks it. */
const PARSED_PART_BYTES = 16;
/** The text of a short object in an array. */
const ITEM_TEXT_BYTES = 16;
/** What a value takes as JSON, beyond its name and twice its own bytes: punctuation, and a word such as `false`. */
const MEMBER_BYTES = '"":false,'.length;

const sum: ResultSize = (sizes) => sizes.reduce((total, size) => total + size, 0);

function partsOf(type: DataType): number {
  return childFields(type).reduce((total, child) => total + partsOf(child.type), 1);
}

/** A high guess at the JSON of a value that takes `bytes`, apart from its texts and digits. Each item repeats its names. */
function punctuationOf(type: DataType, bytes: number): number {
  const parts = childFields(type);
  const isList = type.kind === 'list' || type.kind === 'map';
  const count = isList ? Math.max(1, bytes / (ITEM_BYTES * partsOf(parts[0]!.type))) : 1;
  const each = parts.reduce(
    (total, part) => total + (isList ? 0 : part.name.length) + punctuationOf(part.type, bytes / count / parts.length),
    0,
  );
  return MEMBER_BYTES + count * each;
}

/** The parts of the widest item of any list or map in a type. */
function itemPartsOf(type: DataType): number {
  if (type.kind === 'list' || type.kind === 'map') return partsOf(type) - 1;
  return childFields(type).reduce((most, field) => Math.max(most, itemPartsOf(field.type)), 0);
}

const parsed: ResultSize = ([text], { type }) =>
  text! + PARSED_PART_BYTES * (partsOf(type) + (text! / ITEM_TEXT_BYTES) * itemPartsOf(type));

export const NESTED_GROWTH: Partial<Record<NestedFunction | ChoosingFunction, ResultSize>> = {
  parseJson: parsed,
  tryParseJson: parsed,
  toJson: ([value], { args }) => 2 * value! + punctuationOf(args[0]!.type, value!),
  struct: sum,
  list: sum,
  // The best so far is copied for each argument.
  greatest: sum,
  least: sum,
  join: ([items, separator]) => items! + (items! / ITEM_BYTES) * separator!,
};
