// A variant's group holds `metadata` and a pair. A pair is `value`, in the Variant encoding, and `typed_value`, which
// is a primitive, a list of pairs or a struct of pairs. A file may leave out either half.
import { SCALAR_TYPES } from '../../../compute/variant/groups.js';
import { quote } from '../../../errors/spillway-error.js';
import { VariantType } from '../../../kernels/codes.js';
import { BINARY, type DataType, type Field, sameType, typeName } from '../../../types/data-type.js';
import { corrupt, unsupported } from '../faults.js';
import { Physical } from '../format.js';
import type { FileNode } from '../metadata/schema.js';

export const METADATA = 'metadata';
export const VALUE = 'value';
export const TYPED_VALUE = 'typed_value';

const DECIMAL4_DIGITS = 9;
const DECIMAL8_DIGITS = 18;

/** Paths of object keys. An empty one asks for the whole value. */
type Paths = readonly (readonly string[])[];

const WHOLE: Paths = [[]];

/**
 * The part of a variant's group that must be read for the values at `paths`, or for all, as a struct. Only that part's
 * layout is checked. The variants that it gives are right at those paths, and may lack anything else.
 */
export function storedVariantType(group: FileNode, paths: Paths | undefined): DataType {
  const metadata = group.children.find(({ name }) => name === METADATA);
  if (!metadata) throw corrupt(`the variant ${quote(group.name)} has no metadata`);
  const pair = group.children.filter((child) => child !== metadata);
  return {
    kind: 'struct',
    fields: [binaryField(metadata, group.name), ...pairFields(pair, paths ?? WHOLE, group.name)],
  };
}

/** The primitive that a `typed_value` of a type stands for, if the format has one. */
export function primitiveOf(type: DataType): VariantType | undefined {
  if (type.kind !== 'decimal') return [...SCALAR_TYPES].find(([, scalar]) => sameType(scalar, type))?.[0];
  if (type.precision <= DECIMAL4_DIGITS) return VariantType.Decimal4;
  return type.precision <= DECIMAL8_DIGITS ? VariantType.Decimal8 : VariantType.Decimal16;
}

function binaryField({ name, type, nullable }: FileNode, place: string): Field {
  if (type.kind === 'binary') return { name, type: BINARY, nullable };
  throw corrupt(`the ${name} of the variant ${quote(place)} is ${typeName(type)}, not binary`);
}

function checkNames(nodes: readonly FileNode[], place: string): void {
  if (new Set(nodes.map(({ name }) => name)).size < nodes.length) {
    throw corrupt(`the variant ${quote(place)} has two fields of one name`);
  }
}

function pairFields(pair: readonly FileNode[], paths: Paths, place: string): Field[] {
  const stranger = pair.find(({ name }) => name !== VALUE && name !== TYPED_VALUE);
  if (stranger) throw unsupported(`the variant ${quote(place)} has the unknown part ${quote(stranger.name)}`);
  if (pair.length === 0) throw corrupt(`the variant ${quote(place)} has neither a value nor a typed_value`);
  checkNames(pair, place);
  const value = pair.find(({ name }) => name === VALUE);
  const typed = pair.find(({ name, type }) => name === TYPED_VALUE && type.kind !== 'null');

  // An object keeps a shredded field nowhere else, so `value` matters only if a path ends here or goes on unshredded.
  const shredded = new Set(typed?.type.kind === 'struct' ? typed.children.map(({ name }) => name) : []);
  const needsValue = paths.some(([key]) => key === undefined || !shredded.has(key));
  const type = typed && typedValueType(typed, paths, place);
  return [
    ...(value && needsValue ? [binaryField(value, place)] : []),
    ...(type ? [{ name: TYPED_VALUE, type, nullable: typed.nullable }] : []),
  ];
}

/** A field of an object or the item of an array, unless none of it is needed. */
function pairOf(node: FileNode, paths: Paths, place: string): Field | undefined {
  const { name, type, nullable, children } = node;
  if (paths.length === 0) return undefined;
  if (type.kind !== 'struct') {
    throw corrupt(`the variant ${quote(place)} is shredded as ${typeName(type)}, not as a value and a typed_value`);
  }
  const fields = pairFields(children, paths, place);
  return fields.length > 0 || paths.some(endsHere) ? { name, type: { kind: 'struct', fields }, nullable } : undefined;
}

const endsHere = (path: readonly string[]): boolean => path.length === 0;

function typedValueType(node: FileNode, paths: Paths, place: string): DataType | undefined {
  const { type, children, leaf } = node;
  const whole = paths.some(endsHere);
  if (type.kind === 'struct') {
    checkNames(children, place);
    const below = (name: string) =>
      whole ? WHOLE : paths.filter(([key]) => key === name).map((path) => path.slice(1));
    const fields = children.flatMap((child) => pairOf(child, below(child.name), `${place}.${child.name}`) ?? []);
    return fields.length > 0 ? { kind: 'struct', fields } : undefined;
  }
  if (!whole) return undefined;
  if (type.kind === 'list') return { kind: 'list', item: pairOf(children[0]!, WHOLE, `${place}[]`)! };
  const fixed = type.kind === 'binary' && leaf.physical === Physical.FIXED_LEN_BYTE_ARRAY;
  const stored = leaf.physical === Physical.INT96 ? 'INT96' : fixed ? 'fixed-length binary' : undefined;
  if (!stored && primitiveOf(type) !== undefined) return type;
  throw unsupported(`the variant ${quote(place)} is shredded as ${stored ?? typeName(type)}, which no variant holds`);
}
