// A table's columns as the `schema` option spells them: as an object, and as TypeScript.

import { quote } from '../errors/spillway-error.js';
import type { LooseSchema, LooseSlot } from '../pipeline/typing/schema-types.js';
import { type DataType, type Schema, type Slot, typeName } from '../types/data-type.js';
import { findType } from '../types/nested-types.js';
import { faultOf, isUnreadable } from '../types/unreadable.js';
import { asPlainText } from './terminal.js';

const INDENT = '  ';

/** Why a schema cannot declare a column of this type, if it cannot. */
export function obstacleIn(type: DataType): string | undefined {
  const unreadable = findType(type, isUnreadable);
  if (unreadable) return faultOf(unreadable)!.message;
  const isEmptyStruct = (part: DataType): boolean => part.kind === 'struct' && part.fields.length === 0;
  return findType(type, isEmptyStruct) && 'A struct without fields has no spelling.';
}

/** The schema that declares these columns as they are. */
export function plainSchemaOf(columns: Schema): LooseSchema {
  return Object.fromEntries(columns.map((column) => [column.name, plainSlotOf(column)]));
}

/** Lists and structs are arrays and objects, since the compiler cannot read every field's name inside a type's. */
function plainSlotOf({ type, nullable }: Slot): LooseSlot {
  if (type.kind === 'list') return [plainSlotOf(type.item)];
  if (type.kind === 'struct') return plainSchemaOf(type.fields);
  return nullable ? typeName(type) : `${typeName(type)}!`;
}

/** A declaration to paste. A column that no schema can declare gets a comment that says why. */
export function schemaConstant(columns: Schema): string {
  const lines = columns.map(({ name, ...slot }) => {
    const obstacle = obstacleIn(slot.type);
    if (!obstacle) return propertyOf(name, plainSlotOf(slot), INDENT);
    return asPlainText(`${INDENT}// ${quote(name)} is left out. ${obstacle.replaceAll('\n', ' ')}`);
  });
  return ['const schema = {', ...lines, '} as const;'].join('\n');
}

function propertyOf(name: string, slot: LooseSlot, indent: string): string {
  // Unless it is computed, this key sets the object's prototype.
  const key = name === '__proto__' ? "['__proto__']" : /^[a-z_$][\w$]*$/i.test(name) ? name : literalOf(name);
  return `${indent}${key}: ${sourceOf(slot, indent)},`;
}

function sourceOf(slot: LooseSlot, indent: string): string {
  if (typeof slot === 'string') return literalOf(slot);
  if (Array.isArray(slot)) return `[${sourceOf(slot[0], indent)}]`;
  const fields = Object.entries(slot).map(([name, field]) => propertyOf(name, field, indent + INDENT));
  return ['{', ...fields, `${indent}}`].join('\n');
}

function literalOf(text: string): string {
  const inner = JSON.stringify(text).slice(1, -1);
  return `'${asPlainText(inner.replace(/\\.|'/g, (part) => (part === '\\"' ? '"' : part === "'" ? "\\'" : part)))}'`;
}
