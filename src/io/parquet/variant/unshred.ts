// Rebuilds variants from the leaves up, a column at a time: each pair of `value` and `typed_value` becomes one encoded
// value for each row, which the pair around it puts into its array or object.
import { both, countBits } from '../../../compute/column/bitmap.js';
import { type Column, withValidity } from '../../../compute/column/column.js';
import { columnOfScalars } from '../../../compute/column/scalars.js';
import { toStorage, trimList } from '../../../compute/column/take.js';
import { checkFault } from '../../../compute/variant/faults.js';
import { countChildren } from '../../../compute/variant/groups.js';
import { checkedMetadata } from '../../../compute/variant/parts.js';
import { mapPieces } from '../../../compute/variant/pieces.js';
import {
  columnOf,
  measureAndWrite,
  SPAN_BYTES,
  type Spans,
  spansOf,
  type Variants,
  validityOf,
} from '../../../compute/variant/spans.js';
import { StorageType, VariantType } from '../../../kernels/codes.js';
import type { Arena } from '../../../memory/arena.js';
import type { Address } from '../../../memory/heap.js';
import { childFields, type DataType, STRING, scaleOf } from '../../../types/data-type.js';
import { pathMetadata } from './path-metadata.js';
import { METADATA, primitiveOf, TYPED_VALUE, VALUE } from './shredding.js';

/** Each shredded field takes some 30 bytes a row while it is rebuilt, and each piece a few calls for every field. */
const PIECE_ROWS = 1024;

/** A column within a variant's group. */
interface Part {
  readonly column: Column;
  readonly type: DataType;
}

/** What the parts around a part say of its rows. */
interface Scope {
  readonly metadata: Spans;
  /** The rows that none of them makes null (0 for all). Each has metadata. */
  readonly live: Address;
  /** How many of them are objects or arrays. */
  readonly depth: number;
}

/** Variants from the struct that they are stored as. Rows outside `live` (0 for all) are skipped, and become null. */
export function unshred(arena: Arena, stored: Column, type: DataType, live: Address): Column {
  const { length } = stored;
  const groups = withValidity(stored, both(arena, stored.validity, live, length));
  const shredded = partNamed({ column: groups, type }, TYPED_VALUE) !== undefined;
  return mapPieces(arena, groups, shredded ? PIECE_ROWS : length, (scratch, column) => {
    const group = { column, type };
    const own = checkedMetadata(scratch, partNamed(group, METADATA)!.column, column.validity, 'CORRUPT_DATA');
    const metadata = (partNamed(group, VALUE) ? undefined : pathMetadata(scratch, column, type)) ?? own;
    const values = requiredValues(scratch, group, { metadata, live: column.validity, depth: 0 });
    return columnOf(scratch, { length: column.length, metadata, values });
  });
}

function partNamed({ column, type }: Part, name: string): Part | undefined {
  const fields = childFields(type);
  const position = fields.findIndex((field) => field.name === name);
  return position < 0 ? undefined : { column: column.children[position]!, type: fields[position]!.type };
}

function within(arena: Arena, scope: Scope, { column }: Part): Scope {
  return { ...scope, live: both(arena, scope.live, column.validity, column.length) };
}

/** Only an object's field can be missing. Anywhere else, a pair with neither half is the Variant null. */
function requiredValues(arena: Arena, pair: Part, scope: Scope): Spans {
  const values = pairValues(arena, pair, scope);
  arena.kernels.fillMissingVariants(values, scope.live, pair.column.length);
  return values;
}

function pairValues(arena: Arena, pair: Part, outer: Scope): Spans {
  const { length } = pair.column;
  const scope = within(arena, outer, pair);
  const { metadata, depth } = scope;
  const value = partNamed(pair, VALUE);
  const values = value
    ? spansOf(arena, value.column, within(arena, scope, value).live)
    : arena.filled(SPAN_BYTES * length, 0);
  checkFault(arena.kernels.checkVariantValues(values, metadata, depth, length));

  const typed = partNamed(pair, TYPED_VALUE);
  if (!typed) return values;
  const inner = within(arena, scope, typed);
  if (countBits(arena, inner.live, length) === 0) return values;
  if (typed.type.kind === 'struct') encodeObjects(arena, typed, inner, { length, metadata, values });
  else if (typed.type.kind === 'list') encodeArrays(arena, typed, inner, values);
  else encodeScalars(arena, typed, inner, values);
  return values;
}

function encodeScalars(arena: Arena, { column, type }: Part, { live }: Scope, values: Spans): void {
  const primitive = primitiveOf(type)!;
  const source = scalarSource(arena, column, primitive);
  measureAndWrite(arena, (target) =>
    arena.kernels.encodeVariantScalars(target, values, live, primitive, scaleOf(type), source, column.length),
  );
}

function scalarSource(arena: Arena, column: Column, primitive: VariantType): Address {
  if (column.storage === StorageType.Bytes) return spansOf(arena, column);
  if (column.storage === StorageType.Bit || column.storage === StorageType.F64) return column.values;
  return toStorage(arena, column, primitive === VariantType.Decimal16 ? StorageType.I128 : StorageType.I64).values;
}

function encodeArrays(arena: Arena, lists: Part, { metadata, live, depth }: Scope, values: Spans): void {
  const { kernels } = arena;
  const { length, offsets, children } = trimList(arena, lists.column);
  const element = { column: children[0]!, type: childFields(lists.type)[0]!.type };
  const itemMetadata = arena.allocate(SPAN_BYTES * element.column.length);
  kernels.spreadSpans(itemMetadata, metadata, offsets, live, length);
  const items = requiredValues(arena, element, {
    metadata: itemMetadata,
    live: validityOf(arena, itemMetadata, element.column.length),
    depth: depth + 1,
  });
  measureAndWrite(arena, (target) => kernels.encodeVariantContainers(target, values, live, offsets, 0, items, length));
}

/** `rest` holds the fields that were not shredded. */
function encodeObjects(arena: Arena, { column, type }: Part, scope: Scope, rest: Variants): void {
  const { kernels } = arena;
  const { length, metadata, values } = rest;
  const { live, depth } = scope;
  const fields = childFields(type)
    .map(({ name, type }, position) => ({
      name,
      key: Buffer.from(name),
      values: pairValues(arena, { column: column.children[position]!, type }, { ...scope, depth: depth + 1 }),
    }))
    .sort((left, right) => Buffer.compare(left.key, right.key));
  const names = fields.map(({ name }) => name);

  const capacity = fields.length * countBits(arena, live, length) + countChildren(arena, rest).total;
  const offsets = arena.allocate(4 * (length + 1));
  const [ids, items] = [arena.allocate(4 * capacity), arena.allocate(SPAN_BYTES * capacity)];
  checkFault(
    kernels.mergeVariantFields(
      offsets,
      ids,
      items,
      metadata,
      values,
      live,
      spansOf(arena, columnOfScalars(arena, STRING, names)),
      arena.words(fields.map((field) => field.values)),
      arena.allocate(4 * fields.length),
      fields.length,
      length,
    ),
  );
  measureAndWrite(arena, (target) =>
    kernels.encodeVariantContainers(target, values, live, offsets, ids, items, length),
  );
}
