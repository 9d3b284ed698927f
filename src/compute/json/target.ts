import { childFields, type DataType, isNested, type Slot, sameType, VARIANT } from '../../types/data-type.js';

/** What the JSON values at one path are to become. It is plain data. */
export interface JsonTarget extends Slot {
  /** The key, for a field of a struct. */
  readonly name: string;
  /** A type that the user chose takes what `cast` takes. One that was inferred takes only what it was inferred from. */
  readonly isDeclared: boolean;
  /** A struct's fields, a list's item, or a map's key and value. A variant has the keys that are needed, unless all are. */
  readonly children: readonly JsonTarget[];
  /** The keys that a struct is known to have besides its fields. Their values are checked and passed over. */
  readonly skipped: readonly string[];
  /** Whether any other key is a fault, since its value would be missed. */
  readonly isClosed: boolean;
}

export interface TargetTypes {
  /** The type of the whole value, if only some of its fields are needed. */
  readonly whole?: DataType | undefined;
  /** As much of the type as the user chose. */
  readonly declared?: DataType | undefined;
  /** Whether keys that the types do not have are passed over. By default they are if a field is not needed. */
  readonly isOpen?: boolean;
}

/** The target for the values of a slot. */
export function jsonTarget(slot: Slot & { readonly name?: string }, types: TargetTypes): JsonTarget {
  const { name = '', type, nullable } = slot;
  if (type.kind === 'variant') return { ...variantTarget(name, type.paths ?? [[]]), type, nullable };
  const { whole = type, declared, isOpen = !sameType(type, whole) } = types;
  const [wholeParts, declaredParts] = [partsByName(whole), partsByName(declared)];
  const children = partsOf(type).map((part) =>
    jsonTarget(part, { whole: wholeParts.get(part.name), declared: declaredParts.get(part.name), isOpen }),
  );
  for (const child of children) wholeParts.delete(child.name);
  const skipped = [...wholeParts.keys()];
  return { name, type, nullable, isDeclared: declared !== undefined, children, skipped, isClosed: !isOpen };
}

/** The target for a variant of which only the values at these paths of keys are needed. */
function variantTarget(name: string, paths: readonly (readonly string[])[]): JsonTarget {
  const inner = new Map<string, string[][]>();
  for (const [key, ...rest] of paths.some((path) => path.length === 0) ? [] : paths)
    inner.set(key!, [...(inner.get(key!) ?? []), rest]);
  const children = [...inner].map(([key, rests]) => variantTarget(key, rests));
  return { name, type: VARIANT, nullable: true, isDeclared: true, children, skipped: [], isClosed: false };
}

/** As `childFields`, with a map's key and value in place of its entries. */
export function partsOf(type: DataType): ReturnType<typeof childFields> {
  return type.kind === 'map' ? childFields(childFields(type)[0]!.type) : childFields(type);
}

function partsByName(type: DataType | undefined): Map<string, DataType> {
  return new Map(type && isNested(type) ? partsOf(type).map(({ name, type }) => [name, type]) : []);
}
