// From the tokens that the parser has left in a tree of nodes to columns, one node at a time.
import { JsonNode, StorageType } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import type { Address } from '../../memory/heap.js';
import { both, selectBits } from '../column/bitmap.js';
import { type Column, makeList, makeStruct } from '../column/column.js';
import { allocateOffsets } from '../column/strings.js';
import { take } from '../column/take.js';
import { formatColumn } from '../text/format.js';
import { earlier, type JsonColumn, type JsonMisfit, misfitAt, notOfType, shownString } from './misfit.js';
import type { NodeTree, TargetNode } from './node-tree.js';
import { type JsonValues, kindsFor, readScalars } from './scalars.js';
import { ANY_VALUE, type JsonKinds, type JsonTokens, markKinds, NO_VALUE, slotsFor, tokenAt } from './tokens.js';
import { readVariants } from './variants.js';

const NOT_NULLABLE = 'there is no value, but it cannot be null. Give its type in the schema option, without a "!".';

/** The first `length` values of a node. Under a null of `owners`, a value may be missing whatever its type says. */
export function readNode(arena: Arena, tree: NodeTree, node: TargetNode, length: number, owners: Address): JsonColumn {
  const { target } = node;
  const tokens = tokensOf(arena, tree, node, length);
  const kinds = kindsFor(target);
  const { bits: validity, seen } = markKinds(arena, tokens, kinds);
  const values = { ...tokens, target, validity, seen };
  if (target.type.kind === 'variant') return readVariants(arena, tokens, target.nullable ? validity : 0);
  const { column, misfit } = readValues(arena, tree, node, values);
  const wrong = findKinds(arena, values, ANY_VALUE & ~kinds, 0);
  const missing =
    target.nullable || target.type.kind === 'null' ? undefined : findKinds(arena, values, NO_VALUE, owners);
  const ofKind = earlier(
    wrong === undefined ? undefined : notOfType(arena.heap, tokens, wrong, target),
    missing === undefined ? undefined : misfitAt(missing, NOT_NULLABLE),
  );
  return { column, misfit: earlier(ofKind, misfit) };
}

export function tokensOf(arena: Arena, tree: NodeTree, { index }: TargetNode, length: number): JsonTokens {
  return { address: tree.wordOf(arena.heap, index, JsonNode.Tokens), length };
}

/** The first value of some kinds among those that `among` marks. */
function findKinds(arena: Arena, values: JsonValues, kinds: JsonKinds, among: Address): number | undefined {
  if ((values.seen & kinds) === 0) return undefined;
  const bits = both(arena, markKinds(arena, values, kinds).bits, among, values.length);
  const { rows, count } = selectBits(arena, bits, values.length);
  return count > 0 ? arena.heap.u32(rows) : undefined;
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
  const column = makeList(length, validity, offsets, items);
  const misfit = earlier(first!.misfit, second?.misfit);
  if (!misfit) return { column: second ? withoutRepeatedKeys(arena, column, node) : column };
  const starts = heap.view(Uint32Array, offsets, length);
  const index = starts.findLastIndex((start) => start <= misfit.index);
  const step = second
    ? shownString(heap, tokenAt(heap, tokensOf(arena, tree, node.children[0]!, count), misfit.index))
    : misfit.index - starts[index]!;
  return { column, misfit: { ...misfit, index, path: [step, ...misfit.path] } };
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
