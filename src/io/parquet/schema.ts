import { locate, quote } from '../../errors.js';
import type { Field } from '../../plan/types.js';
import { corrupt, unsupported } from './faults.js';
import { Repetition } from './format.js';
import { type LeafType, leafTypeOf } from './leaf-type.js';
import type { Struct } from './thrift.js';

/** A column that holds values. */
export interface Leaf extends LeafType {
  /** Its place among a row group's chunks. */
  readonly index: number;
  readonly maxDefinition: number;
}

/** A top-level column. One that cannot be read fails only the scans that want it. */
export type FileColumn = { readonly name: string } & (
  | { readonly field: Field; readonly leaf: Leaf; readonly error?: undefined }
  | { readonly error: unknown }
);

export interface FileSchema {
  readonly columns: readonly FileColumn[];
  readonly leafCount: number;
}

/** Reads the schema tree, which the footer lists depth first. */
export function readSchema([root, ...elements]: readonly Struct[]): FileSchema {
  if (!root) throw corrupt('the footer has no schema');
  const columns: FileColumn[] = [];
  let position = 0;
  let leafCount = 0;
  for (let left = root.int(5) ?? 0; left > 0; left--) {
    const [first, index] = [position, leafCount];
    for (let pending = 1; pending > 0; pending--) {
      const element = elements[position++];
      if (!element) throw corrupt('the schema has fewer columns than it says');
      if (element.int(5)) pending += element.size(5, 'number of fields');
      else if (element.int(1) !== undefined) leafCount++;
    }
    const element = elements[first]!;
    const name = element.text(4) ?? '';
    try {
      if (position > first + 1 || element.int(3) === Repetition.REPEATED)
        throw unsupported('nested columns cannot be read yet');
      const nullable = element.int(3) !== Repetition.REQUIRED;
      const leaf = { ...leafTypeOf(element), index, maxDefinition: Number(nullable) };
      columns.push({ name, leaf, field: { name, type: leaf.type, nullable: nullable || leaf.type.kind === 'null' } });
    } catch (error) {
      columns.push({ name, error: locate(error, `column ${quote(name)}`) });
    }
  }
  if (position < elements.length) throw corrupt('the schema has more columns than it says');
  return { columns, leafCount };
}
