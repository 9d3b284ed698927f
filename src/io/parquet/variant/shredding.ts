import type { DataType } from '../../../plan/types.js';
import { type FileNode, fieldOf } from '../schema.js';

/** The part of a variant's group that must be read for the values at `paths`, or for all, as a struct. */
export function storedVariantType(group: FileNode, _paths: readonly (readonly string[])[] | undefined): DataType {
  return { kind: 'struct', fields: group.children.map(fieldOf) };
}
