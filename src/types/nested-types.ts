import { childFields, type DataType, type Field, isNested, type Schema, type Slot } from './data-type.js';

/** Finds a type for the values of two others, if there is one. */
export type Meeting = (left: DataType, right: DataType) => DataType | undefined;

/** The first type that passes the test, of this one and all those inside it. */
export function findType(type: DataType, test: (type: DataType) => boolean): DataType | undefined {
  if (test(type)) return type;
  for (const child of childFields(type)) {
    const found = findType(child.type, test);
    if (found) return found;
  }
  return undefined;
}

/** The matching parts of two nested types of one shape. Structs match by name, in any order. */
export function pairParts(left: DataType, right: DataType): (readonly [DataType, DataType])[] | undefined {
  if (!isNested(left) || left.kind !== right.kind) return undefined;
  const parts = childFields(left);
  const others = new Map(childFields(right).map(({ name, type }) => [name, type]));
  if (parts.length !== others.size || !parts.every(({ name }) => others.has(name))) return undefined;
  return parts.map(({ name, type }) => [type, others.get(name)!]);
}

/**
 * The nested type whose parts are where those of both meet. A part can be null if it can in either, and so can a
 * struct's field that only one has.
 */
export function meetParts(left: DataType, right: DataType, meet: Meeting): DataType | undefined {
  if (left.kind === 'list' && right.kind === 'list') {
    const item = meetSlots(left.item, right.item, meet);
    return item && { kind: 'list', item };
  }
  if (left.kind === 'map' && right.kind === 'map') {
    const [key, value] = [meet(left.key, right.key), meetSlots(left.value, right.value, meet)];
    return key && value && { kind: 'map', key, value };
  }
  if (left.kind !== 'struct' || right.kind !== 'struct') return undefined;
  const fields = uniteFields(left.fields, right.fields, meet);
  return fields && { kind: 'struct', fields };
}

/** Of two flat types with one name, the type that claims only what both do. */
export function agreedType(left: DataType, right: DataType): DataType {
  if (left.kind === 'string' && right.kind === 'string') {
    return left.annotation === right.annotation ? left : { kind: 'string' };
  }
  if (left.kind === 'binary' && right.kind === 'binary') {
    // A geometry without a `crs` has the default one, so the three stand or fall together.
    const agree = left.annotation === right.annotation && left.crs === right.crs && left.edges === right.edges;
    return agree ? left : { kind: 'binary' };
  }
  return left;
}

function meetSlots(left: Slot, right: Slot, meet: Meeting): Slot | undefined {
  const type = meet(left.type, right.type);
  return type && { type, nullable: left.nullable || right.nullable };
}

function uniteFields(left: Schema, right: Schema, meet: Meeting): Schema | undefined {
  const unmatched = new Map(right.map((field) => [field.name, field]));
  const fields: Field[] = [];
  for (const field of left) {
    const other = unmatched.get(field.name);
    unmatched.delete(field.name);
    const slot = other ? meetSlots(field, other, meet) : { type: field.type, nullable: true };
    if (!slot) return undefined;
    const keepsId = field.id !== undefined && (!other || other.id === field.id);
    fields.push({ name: field.name, ...slot, ...(keepsId && { id: field.id }) });
  }
  return [...fields, ...[...unmatched.values()].map((field) => ({ ...field, nullable: true }))];
}

/** Whether equal values are alike in every way. -0 equals 0, yet a cast to text tells them apart. */
export function equalsAreAlike(type: DataType): boolean {
  return !findType(type, ({ kind }) => kind === 'float');
}
