// From the tokens that the parser has left in a tree of nodes to columns, one node at a time.
import { JsonNode, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { both, filledBits } from '../column/bitmap.js';
import { type Column, makeList, makeStruct } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';
import { take } from '../column/take.js';
import { pickLast } from '../elementwise/items.js';
import { formatColumn } from '../text/format.js';
import {
  earlier,
  firstOf,
  type JsonColumn,
  type JsonMisfit,
  markMisfits,
  misfitAt,
  notOfType,
  shownString,
} from './misfit.js';
import type { NodeTree, TargetNode } from './node-tree.js';
import { type JsonValues, kindsFor, readScalars } from './scalars.js';
import { ANY_VALUE, type JsonKinds, type JsonTokens, markKinds, NO_VALUE, slotsFor, tokenAt } from './tokens.js';
import { readVariants } from './variants.js';

/** The first `length` values of a node. Under a null of `owners`, a value may be missing whatever its type says. */
export function readNode(arena: Arena, tree: NodeTree, node: TargetNode, length: number, owners: Address): JsonColumn {
  const { target } = node;
  const tokens = tokensOf(arena, tree, node, length);
  const kinds = kindsFor(target);
  const { bits: validity, seen } = markKinds(arena, tokens, kinds);
  const values = { ...tokens, target, validity, seen };
  if (target.type.kind === 'variant')
    return readVariants(arena, tree.addressOf(node.index), tokens, target.nullable ? validity : 0);
  const { column, misfit } = readValues(arena, tree, node, values);
  const wrong = firstOf(arena, markAmong(arena, values, ANY_VALUE & ~kinds, 0), length, (index) =>
    notOfType(arena.heap, tokens, index, target),
  );
  const missing =
    target.nullable || target.type.kind === 'null'
      ? undefined
      : firstOf(arena, markAmong(arena, values, NO_VALUE, owners), length, missingAt);
  return { column, misfit: earlier(earlier(wrong, missing), misfit) };
}

function missingAt(index: number): JsonMisfit {
  const advice = 'Give its type in the schema option, without a "!".';
  return { ...misfitAt(index, 'there is no value, but it cannot be null.'), advice };
}

export function tokensOf(arena: Arena, tree: NodeTree, { index }: TargetNode, length: number): JsonTokens {
  return { address: tree.wordOf(arena.heap, index, JsonNode.Tokens), length };
}

/** A bit for each value of some kinds among those that `among` marks, or 0 if no value is of those kinds. */
function markAmong(arena: Arena, values: JsonValues, kinds: JsonKinds, among: Address): Address {
  const { seen, length } = values;
  if ((seen & kinds) === 0) return 0;
  return both(arena, markKinds(arena, values, kinds).bits, among, length) || filledBits(arena, length, true);
}

function readValues(arena: Arena, tree: NodeTree, node: TargetNode, values: JsonValues): JsonColumn {
  const { kind } = node.target.type;
  if (kind === 'struct') return readStructs(arena, tree, node, values);
  return kind === 'list' || kind === 'map' ? readLists(arena, tree, node, values) : readScalars(arena, values);
}

function readStructs(arena: Arena, tree: NodeTree, node: TargetNode, { length, validity }: JsonValues): JsonColumn {
  let first: JsonMisfit | undefined;
  const fields = node.children.map((child) => {
    const { column, misfit } = readNode(arena, tree, child, length, validity);
    first = earlier(first, misfit && { ...misfit, path: [child.target.name, ...misfit.path] });
    return column;
  });
  return { column: makeStruct(length, validity, fields), misfit: first };
}

function readLists(arena: Arena, tree: NodeTree, node: TargetNode, values: JsonValues): JsonColumn {
  const { heap, kernels } = arena;
  const { address, length, validity } = values;
  const offsets = allocateOffsets(arena, length);
  const count = kernels.sumJsonLengths(offsets, address, validity, length);
  const [first, second] = node.children.map((child) => readNode(arena, tree, child, count, 0));
  const items = second ? makeStruct(count, 0, [first!.column, second.column]) : first!.column;
  const lists = makeList(length, validity, offsets, items);
  const column = second ? withoutRepeatedKeys(arena, lists, node) : lists;
  const misfit = earlier(first!.misfit, second?.misfit);
  if (!misfit) return { column };
  const starts = heap.view(Uint32Array, offsets, length);
  const index = starts.findLastIndex((start) => start <= misfit.index);
  const step = second
    ? shownString(heap, tokenAt(heap, tokensOf(arena, tree, node.children[0]!, count), misfit.index))
    : misfit.index - starts[index]!;
  const marks = [() => pickLast(arena, lists, markMisfits(arena, misfit, count)).found];
  return { column, misfit: { ...misfit, index, path: [step, ...misfit.path], marks } };
}

function withoutRepeatedKeys(arena: Arena, maps: Column, node: TargetNode): Column {
  const { kernels } = arena;
  const { length, validity, offsets } = maps;
  const entries = maps.children[0]!;
  const typed = entries.children[0]!;
  const keys = typed.storage === StorageType.Bytes ? typed : formatColumn(arena, typed, node.children[0]!.target.type);
  const slots = slotsFor(kernels.longestString(offsets, length));
  const [rows, kept] = [arena.allocate(4 * entries.length), allocateOffsets(arena, length)];
  const table = arena.filled(4 * slots, 0);
  const count = kernels.keepLastEntries(rows, kept, offsets, length, keys.values, keys.offsets, table, slots - 1);
  return count === entries.length ? maps : makeList(length, validity, kept, take(arena, entries, { rows, count }));
}
