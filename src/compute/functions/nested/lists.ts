import { StorageType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import { childFields, type DataType, isNested } from '../../../types/data-type.js';
import { both } from '../../column/bitmap.js';
import { concat } from '../../column/builder.js';
import {
  type Column,
  makeColumn,
  makeEncoded,
  makeList,
  offsetSpan,
  stringBuffers,
  withValidity,
} from '../../column/column.js';
import { bothValid, type Datum, nullColumn } from '../../column/operand.js';
import { allocateOffsets, measureAndWriteStrings } from '../../column/strings.js';
import { take, trimList } from '../../column/take.js';
import { compare } from '../../elementwise/compare.js';
import { type Picks, pickLast } from '../../elementwise/items.js';
import { comparable } from '../../keys/sort-keys.js';
import type { Implementation, Invocation } from '../implementation.js';
import { datumOf } from './datum.js';

export function list({ arena, node, args, length }: Invocation): Column {
  const width = node.args.length;
  const offsets = arena.allocate(4 * (length + 1));
  arena.kernels.fixedOffsets(offsets, width, length);
  if (width <= 1) return makeList(length, 0, offsets, args[0] ?? nullColumn(arena, childFields(node.type)[0]!.type, 0));
  const items = { rows: arena.allocate(4 * width * length), count: width * length };
  arena.kernels.interleaveRows(items.rows, width, length);
  return makeList(length, 0, offsets, take(arena, concat(arena, args), items));
}

export function listContains(invocation: Invocation): Column {
  const { arena, node, args, length, validity } = invocation;
  const lists = trimList(arena, args[0]);
  const { found } = pickEqual(arena, lists, lists.children[0]!, node.args[1]!.type, datumOf(invocation, 1));
  return makeColumn(StorageType.Bit, length, validity, found);
}

/**
 * Picks each list's last item that equals that row's `sought`, and compares all the items at once. The lists are
 * trimmed, and `items` has a value of `type` for each of their items.
 */
export function pickEqual(arena: Arena, lists: Column, items: Column, type: DataType, sought: Datum): Picks {
  const flat = (column: Column) => (isNested(type) ? comparable(arena, column, type) : column);
  const repeated = sought.constant ? sought : repeatForItems(arena, withValidity(flat(sought), 0), lists);
  const { values, validity } = compare(arena, 'eq', flat(items), repeated, items.length);
  const searched = withValidity(lists, bothValid(arena, lists, sought, lists.length));
  return pickLast(arena, searched, both(arena, values, validity, items.length));
}

/** Each row's value, once for each item of that row's list. Byte strings are repeated by code. */
function repeatForItems(arena: Arena, column: Column, lists: Column): Column {
  const count = lists.children[0]!.length;
  const rows = arena.allocate(4 * count);
  arena.kernels.listOwners(rows, lists.offsets, lists.length);
  return column.offsets === 0 ? take(arena, column, { rows, count }) : makeEncoded(count, 0, rows, column);
}

export function listSlice({ arena, args: [lists, from, to], length, validity }: Invocation): Column {
  const [rows, ends] = [arena.allocate(4 * offsetSpan(arena.heap, lists)), allocateOffsets(arena, length)];
  const count = arena.kernels.sliceLists(rows, ends, lists.offsets, validity, from!.values, to?.values ?? 0, length);
  return makeList(length, validity, ends, take(arena, lists.children[0]!, { rows, count }));
}

export function join({ arena, args: [lists, separators], length, validity }: Invocation): Column {
  const items = lists.children[0]!;
  const texts = [...stringBuffers(items), items.validity, ...stringBuffers(separators!)] as const;
  return measureAndWriteStrings(arena, length, validity, (text, ends) =>
    arena.kernels.joinListTexts(text, ends, lists.offsets, validity, length, ...texts),
  );
}

/** A map is a list of entries, so one field of those makes a list without a copy. */
export function entryField(position: number): Implementation {
  return ({ args: [maps], length, validity }) =>
    makeList(length, validity, maps.offsets, maps.children[0]!.children[position]!);
}
