import { locate, quote, SpillwayError } from '../../../errors/spillway-error.js';
import type { Field } from '../../../types/data-type.js';
import { withChildren } from '../../../types/data-type.js';
import { corrupt } from '../faults.js';
import { ConvertedType, Logical, Repetition } from '../format.js';
import { type LeafType, leafTypeOf } from './leaf-type.js';
import type { Struct } from './thrift.js';

/** Groups within groups. A list or a map takes two levels. */
const MAX_DEPTH = 100;

/** A column that holds values. */
export interface Leaf extends LeafType {
  /** Its place among a row group's chunks. */
  readonly index: number;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
}

/** What the levels of the leaves below a node say of it. */
export interface NodeLevels {
  /** The definition level from which it has a row: that of an item of the nearest list around it. */
  readonly exists: number;
  /** The definition level from which that row is not null. */
  readonly present: number;
  /** How many lists are around it. */
  readonly depth: number;
}

/** A field of a file, with the format's several spellings of lists and maps resolved. A map is a list of structs. */
export interface FileNode extends Field {
  readonly levels: NodeLevels;
  readonly children: readonly FileNode[];
  /** The node itself if it has no children; otherwise the first leaf below it. */
  readonly leaf: Leaf;
}

/** A top-level column. One that cannot be read fails only the scans that want it. */
export type FileColumn = FileNode | { readonly name: string; readonly id?: number; readonly error: SpillwayError };

export interface FileSchema {
  readonly columns: readonly FileColumn[];
  readonly leafCount: number;
}

interface Element {
  readonly struct: Struct;
  readonly name: string;
  readonly repetition: Repetition;
  readonly children: readonly Element[];
  /** The index of its chunk, or -1 for a group. */
  readonly index: number;
}

/** Adjusts a leaf's type by what else the footer says. */
export type Refine = (leaf: LeafType) => LeafType;

function annotationOf({ struct }: Element): 'list' | 'map' | 'variant' | undefined {
  const [logical, converted] = [struct.struct(10)?.member, struct.int(6)];
  if (logical === Logical.LIST || converted === ConvertedType.LIST) return 'list';
  if (logical === Logical.MAP || converted === ConvertedType.MAP || converted === ConvertedType.MAP_KEY_VALUE)
    return 'map';
  return logical === Logical.VARIANT ? 'variant' : undefined;
}

/** Whether the repeated child of a list is its item, as in the older forms, and not a wrapper around the item. */
function isItem(repeated: Element, list: Element): boolean {
  const [only, other] = repeated.children;
  return (
    !only ||
    !!other ||
    only.repetition === Repetition.REPEATED ||
    ['array', `${list.name}_tuple`].includes(repeated.name)
  );
}

export const fieldOf = ({ name, id, type, nullable }: FileNode): Field => ({
  name,
  type,
  nullable,
  ...(id !== undefined && { id }),
});

/** An element as a field. A repeated one outside any list or map is a list of itself. */
function resolveField(element: Element, outer: NodeLevels, refine: Refine): FileNode {
  if (element.repetition === Repetition.REPEATED)
    return nested('list', element, outer, false, [resolveValue(element, inside(outer), false, refine)]);
  const nullable = element.repetition !== Repetition.REQUIRED;
  return resolveValue(element, { ...outer, present: outer.present + Number(nullable) }, nullable, refine);
}

function resolveValue(element: Element, levels: NodeLevels, nullable: boolean, refine: Refine): FileNode {
  const { struct, name, children, index } = element;
  if (index >= 0) {
    const leaf = { ...refine(leafTypeOf(struct)), index, maxDefinition: levels.present, maxRepetition: levels.depth };
    const { type } = leaf;
    return { name, id: struct.int(9), type, nullable: nullable || type.kind === 'null', levels, children: [], leaf };
  }
  const annotation = annotationOf(element);
  const repeated = children.length === 1 && children[0]!.repetition === Repetition.REPEATED && children[0];
  if (annotation === 'variant' || !annotation || !repeated) {
    const fields = children.map((child) => resolveField(child, levels, refine));
    const node = nested('struct', element, levels, nullable, fields);
    return annotation === 'variant' ? { ...node, type: { kind: 'variant' } } : node;
  }
  const items = inside(levels);
  if (annotation === 'map' && repeated.children.length === 2) {
    const pair = ['key', 'value'].map((name, at) => resolveField({ ...repeated.children[at]!, name }, items, refine));
    return nested('map', element, levels, nullable, [nested('struct', repeated, items, false, pair)]);
  }
  // A map without values is a list of its keys.
  const wrapped = annotation === 'map' ? repeated.children.length === 1 : !isItem(repeated, element);
  const item = wrapped
    ? resolveField(repeated.children[0]!, items, refine)
    : resolveValue(repeated, items, false, refine);
  return nested('list', element, levels, nullable, [item]);
}

function inside({ present, depth }: NodeLevels): NodeLevels {
  return { exists: present + 1, present: present + 1, depth: depth + 1 };
}

function nested(
  kind: 'struct' | 'list' | 'map',
  { name, struct }: Element,
  levels: NodeLevels,
  nullable: boolean,
  children: FileNode[],
): FileNode {
  if (!children[0]) throw corrupt(`the group ${quote(name)} has no fields`);
  const type = withChildren(kind, children.map(fieldOf));
  return { name, id: struct.int(9), type, nullable, levels, children, leaf: children[0].leaf };
}

/** Reads the schema tree, which the footer lists depth first. */
export function readSchema(structs: readonly Struct[], refine: Refine): FileSchema {
  let position = 0;
  let leafCount = 0;

  function readElement(depth: number): Element {
    const struct = structs[position++];
    if (!struct) throw corrupt(depth === 0 ? 'the footer has no schema' : 'the schema has fewer columns than it says');
    if (depth > MAX_DEPTH)
      throw new SpillwayError('LIMIT_EXCEEDED', `the schema is nested over ${MAX_DEPTH} levels deep.`);
    const children: Element[] = [];
    while (children.length < (struct.int(5) ?? 0)) children.push(readElement(depth + 1));
    const index = depth > 0 && children.length === 0 && struct.int(1) !== undefined ? leafCount++ : -1;
    return { struct, name: struct.text(4) ?? '', repetition: struct.int(3) ?? Repetition.REQUIRED, children, index };
  }

  const root = readElement(0);
  if (position < structs.length) throw corrupt('the schema has more columns than it says');
  const columns = root.children.map((element): FileColumn => {
    try {
      return resolveField(element, { exists: 0, present: 0, depth: 0 }, refine);
    } catch (error) {
      const located = locate(error, `column ${quote(element.name)}`);
      if (!(located instanceof SpillwayError)) throw error;
      return { name: element.name, id: element.struct.int(9), error: located };
    }
  });
  return { columns, leafCount };
}
