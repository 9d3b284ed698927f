import { schemaMismatch } from '../../../errors/messages.js';
import { locate, quote } from '../../../errors/spillway-error.js';
import type { Scalar } from '../../../plan/literals/scalars.js';
import {
  childFields,
  type DataType,
  decimal,
  type Field,
  INT64,
  isNested,
  isNestedOrVariant,
  type Slot,
  typeName,
} from '../../../types/data-type.js';
import { faultOf, isUnreadable } from '../../../types/unreadable.js';
import { canReadAs } from '../../../types/widening.js';
import { absentValue, type Members } from '../../table/members.js';
import { Physical } from '../format.js';
import { type FileNode, fieldOf, type Leaf, type NodeLevels } from '../metadata/schema.js';
import { storedVariantType } from '../variant/shredding.js';

/** Where a column of the table, or a part of one, comes from in one file. `slot` is how the table shows it. */
export type Origin = { readonly slot: Slot } & (
  | { readonly kind: 'constant'; readonly value: Scalar }
  /** A struct that the file lacks, and that is not null by default. */
  | { readonly kind: 'default struct'; readonly children: readonly Origin[] }
  /** The row's place in its file. */
  | { readonly kind: 'row index' }
  | { readonly kind: 'leaf'; readonly leaf: Leaf; readonly levels: NodeLevels }
  /** `guide` is a leaf below it whose levels give its rows. */
  | {
      readonly kind: 'list' | 'struct';
      readonly levels: NodeLevels;
      readonly guide: Leaf;
      readonly children: readonly Origin[];
    }
  | { readonly kind: 'variant'; readonly stored: Origin }
);

/** The leaves that must be read, each once. */
export function leavesOf(origins: readonly Origin[]): Leaf[] {
  const leaves = new Map<number, Leaf>();
  for (const origin of origins) addLeaves(origin, leaves);
  return [...leaves.values()];
}

function addLeaves(origin: Origin, leaves: Map<number, Leaf>): void {
  if (origin.kind === 'variant') addLeaves(origin.stored, leaves);
  if (!('levels' in origin)) return;
  if (origin.kind !== 'leaf') for (const child of origin.children) addLeaves(child, leaves);
  const leaf = origin.kind === 'leaf' ? origin.leaf : origin.guide;
  if (!leaves.has(leaf.index)) leaves.set(leaf.index, leaf);
}

/** What matching a column needs to know of the table and of the file. */
export interface Matching {
  /** The table's own children of the column. Without them, fields match by their exact names only. */
  readonly members: Members | undefined;
  /** Gives a leaf as it is to be read from this file. */
  readonly settle: (leaf: Leaf) => Leaf;
  /** Is told of a node that is read as nulls because its type does not suit. Unless it is all null, that is the error. */
  readonly requireAllNull: (node: FileNode, error: unknown) => void;
}

/** A leaf is decoded straight to the table's type where its own would not do for all that the table's can hold. */
function decodedAs(leaf: Leaf, type: DataType): Leaf {
  // That a leaf's values fit a number is only its writer's word, so they are checked like any int64's.
  if (leaf.type.kind === 'integer') return { ...leaf, type: INT64 };
  // A wider declaration reads the decimals that have more digits than their file says.
  if (leaf.type.kind === 'decimal' && type.kind === 'decimal') {
    const { scale } = leaf.type;
    return { ...leaf, type: decimal(type.precision - type.scale + scale, scale) };
  }
  const direct = leaf.physical === Physical.INT96 || (leaf.type.kind === 'string' && type.kind === 'binary');
  return direct ? { ...leaf, type } : leaf;
}

/** The origin of a field that a file lacks. `members` are the field's own. */
export function absentOrigin(slot: Slot, path: string, fallback?: Scalar, members?: Members): Origin {
  const value = absentValue(slot, path, fallback);
  if (slot.type.kind !== 'struct' || value === null) return { kind: 'constant', slot, value };
  const children = slot.type.fields.map((field) => absentField(field, path, members));
  return { kind: 'default struct', slot, children };
}

function absentField(field: Field, parent: string, members: Members | undefined): Origin {
  const { name, type } = field;
  return absentOrigin(field, `${parent}.${name}`, members?.defaultOf(name, type), members?.inside(name));
}

/** Whether a node is of a slot's kind. Spark writes a variant as a struct, which only the table's log tells apart. */
function hasKind({ type, children }: FileNode, { kind }: DataType): boolean {
  const isVariant =
    type.kind === 'struct' && ['metadata', 'value'].every((part) => children.some(({ name }) => name === part));
  return type.kind === kind || (kind === 'variant' && isVariant);
}

/** INT96 can be read as its bytes. Tables have no unsigned integers, and list such files under signed ones. */
function isAlsoReadAs({ type: stored, leaf }: FileNode, { kind }: DataType): boolean {
  if (stored.kind === 'int') return !stored.signed && kind === 'int';
  return leaf.physical === Physical.INT96 && kind === 'binary';
}

/**
 * How to read a node as a slot of the table, which may have fewer, more or wider fields. `path` names it in errors.
 * The key and value of a map's entry go `byPosition`.
 */
export function originOf(node: FileNode, slot: Slot, path: string, matching: Matching, byPosition = false): Origin {
  const { type } = slot;
  if (node.type.kind === 'null') return absentOrigin(slot, path);
  const { levels, leaf } = node;
  // Durations that are declared as numbers are read as they are stored, in their own unit.
  if (node.type.kind === 'interval' && leaf.durationTick && canReadAs(INT64, type)) {
    const stored = { ...leaf, type: INT64, ordered: true, durationTick: undefined };
    return { kind: 'leaf', slot, levels, leaf: stored };
  }
  const suits = isNestedOrVariant(type) ? hasKind(node, type) : canReadAs(node.type, type) || isAlsoReadAs(node, type);
  if (!suits || isUnreadable(node.type)) {
    const error = unsuitable(node.type, type, path);
    if (node.nullable && !slot.nullable) throw error;
    matching.requireAllNull(node, error);
    return { kind: 'constant', slot, value: null };
  }
  if (type.kind === 'variant') {
    const whole: DataType = { kind: 'struct', fields: node.children.map(fieldOf) };
    const stored = { type: storedVariantType(node, type.paths), nullable: slot.nullable };
    const exactly = { ...matching, members: undefined };
    return { kind: 'variant', slot, stored: originOf({ ...node, type: whole }, stored, path, exactly) };
  }
  if (!isNested(type)) return { kind: 'leaf', slot, levels, leaf: decodedAs(matching.settle(leaf), type) };
  const { members } = matching;
  const find = type.kind === 'struct' && !byPosition && (members?.among(node.children) ?? byExactName(node.children));
  const children = childFields(type).map((field, position) => {
    const { name } = field;
    const child = find ? find(name) : node.children[position];
    if (!child) return absentField(field, path, members);
    const inner = { ...matching, members: members?.inside(name) };
    return originOf(child, field, `${path}.${name}`, inner, type.kind === 'map');
  });
  return {
    kind: type.kind === 'struct' ? 'struct' : 'list',
    slot,
    levels,
    guide: leavesOf(children)[0] ?? leaf,
    children,
  };
}

function unsuitable(stored: DataType, type: DataType, path: string): unknown {
  if (isUnreadable(stored)) return locate(faultOf(stored), `column ${quote(path)}`);
  const problem = `${quote(path)} is ${typeName(stored)}, which cannot be read as ${typeName(type)}.`;
  return schemaMismatch(`${problem} Declare it as it is stored, and cast it.`);
}

function byExactName(nodes: readonly FileNode[]): (name: string) => FileNode | undefined {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  return (name) => byName.get(name);
}
