// A table's columns as TypeScript: the value that the `schema` option takes.

import { quote } from '../errors/spillway-error.js';
import { type DataType, type Field, type Schema, type Slot, typeName } from '../types/data-type.js';
import { findType } from '../types/nested-types.js';
import { asPlainText } from './terminal.js';

const INDENT = '  ';

const isEmptyStruct = (type: DataType): boolean => type.kind === 'struct' && type.fields.length === 0;

/** A declaration to paste. */
export function schemaConstant(columns: Schema): string {
  const lines = columns.map((column) =>
    findType(column.type, isEmptyStruct)
      ? `${INDENT}// ${quote(column.name)} is left out, since a struct without fields has no spelling.`
      : propertyOf(column, INDENT),
  );
  // The escapes that keep a terminal from obeying a name mean the same characters in a string literal.
  return asPlainText(['const schema = {', ...lines, '} as const;'].join('\n'));
}

function propertyOf(field: Field, indent: string): string {
  const { name } = field;
  // Unless it is computed, this key sets the object's prototype.
  const key = name === '__proto__' ? "['__proto__']" : /^[a-z_$][\w$]*$/i.test(name) ? name : literalOf(name);
  return `${indent}${key}: ${sourceOf(field, indent)},`;
}

/** Lists and structs are arrays and objects, since the compiler cannot read every field's name inside a type's. */
function sourceOf({ type, nullable }: Slot, indent: string): string {
  if (type.kind === 'list') return `[${sourceOf(type.item, indent)}]`;
  if (type.kind !== 'struct') return literalOf(nullable ? typeName(type) : `${typeName(type)}!`);
  return ['{', ...type.fields.map((field) => propertyOf(field, indent + INDENT)), `${indent}}`].join('\n');
}

function literalOf(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1);
  return `'${escaped.replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}
