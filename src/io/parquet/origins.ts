import { quote, SpillwayError } from '../../errors.js';
import type { Scalar } from '../../plan/bound.js';
import { childFields, type DataType, type Field, isNested, type Slot, typeName } from '../../plan/types.js';
import { canReadAs } from '../../plan/widening.js';
import { Physical } from './format.js';
import { type FileNode, fieldOf, type Leaf, type Levels } from './schema.js';
import { storedVariantType } from './variant/shredding.js';

/** Where a column of the table, or a part of one, comes from in one file. `slot` is how the table shows it. */
export type Origin = { readonly slot: Slot } & (
  | { readonly kind: 'constant'; readonly value: Scalar }
  /** The row's place in its file. */
  | { readonly kind: 'row index' }
  | { readonly kind: 'leaf'; readonly leaf: Leaf; readonly levels: Levels }
  /** `guide` is a leaf below it whose levels give its rows. */
  | {
      readonly kind: 'list' | 'struct';
      readonly levels: Levels;
      readonly guide: Leaf;
      readonly children: readonly Origin[];
    }
  | { readonly kind: 'variant'; readonly stored: Origin }
);

/** Finds the node for each wanted field among a struct's, where there is one. */
export type Matcher = (nodes: readonly FileNode[], wanted: readonly Field[]) => (FileNode | undefined)[];

/** The leaves that must be read, each once. */
export function leavesOf(origins: readonly Origin[]): Leaf[] {
  const leaves = origins.flatMap((origin): Leaf[] => {
    if (origin.kind === 'leaf') return [origin.leaf];
    if (origin.kind === 'variant') return leavesOf([origin.stored]);
    return 'children' in origin ? [...leavesOf(origin.children), origin.guide] : [];
  });
  return leaves.length < 2
    ? leaves
    : [...new Map(leaves.toReversed().map((leaf) => [leaf.index, leaf])).values()].reverse();
}

/** A leaf is decoded straight to the table's type where its own would not do for all that the table's can hold. */
function decodedAs(leaf: Leaf, type: DataType): Leaf {
  const direct = leaf.physical === Physical.INT96 || (leaf.type.kind === 'string' && type.kind === 'binary');
  return direct ? { ...leaf, type } : leaf;
}

/**
 * How to read a node as a slot of the table, which may have fewer, more or wider fields. `path` names it in errors.
 * The key and value of a map's entry go `byPosition`.
 */
export function originOf(
  node: FileNode | undefined,
  slot: Slot,
  path: string,
  match: Matcher,
  byPosition = false,
): Origin {
  const { type } = slot;
  if (!node || node.type.kind === 'null') {
    if (slot.nullable) return { kind: 'constant', slot, value: null };
    throw new SpillwayError('SCHEMA_MISMATCH', `it has no ${quote(path)}, which is declared not null.`);
  }
  const { levels, leaf } = node;
  if (isNested(type) || type.kind === 'variant' ? node.type.kind !== type.kind : !canReadAs(node.type, type)) {
    throw new SpillwayError(
      'SCHEMA_MISMATCH',
      `${quote(path)} is ${typeName(node.type)}, which cannot be read as ${typeName(type)}. Declare it as it is stored, and cast it.`,
    );
  }
  if (type.kind === 'variant') {
    const whole: DataType = { kind: 'struct', fields: node.children.map(fieldOf) };
    const stored = { type: storedVariantType(node, type.paths), nullable: slot.nullable };
    return { kind: 'variant', slot, stored: originOf({ ...node, type: whole }, stored, path, matchExactly) };
  }
  if (!isNested(type)) return { kind: 'leaf', slot, levels, leaf: decodedAs(leaf, type) };
  const wanted = childFields(type);
  const nodes = type.kind === 'struct' && !byPosition ? match(node.children, wanted) : node.children;
  const children = wanted.map((field, position) =>
    originOf(nodes[position], field, `${path}.${field.name}`, match, type.kind === 'map'),
  );
  return {
    kind: type.kind === 'struct' ? 'struct' : 'list',
    slot,
    levels,
    guide: leavesOf(children)[0] ?? leaf,
    children,
  };
}

export const matchExactly: Matcher = (nodes, wanted) =>
  wanted.map(({ name }) => nodes.find((node) => node.name === name));
