import type * as arrow from 'apache-arrow';
import { locate, quote, SpillwayError } from '../../errors/spillway-error.js';
import type { Field, Schema } from '../../types/data-type.js';
import { withChildren } from '../../types/data-type.js';
import { unreadable } from '../../types/unreadable.js';
import { duplicateName, fromArrowSchema, fromArrowType, nestedKindOf } from '../arrow/schema.js';

/** The columns of a file. Each column or field whose type is not supported is `unreadable`, and says where it is. */
export function columnsOfFile(fileName: string, fields: readonly arrow.Field[]): Schema {
  const names = new Set<string>();
  return fields.map((field) => {
    if (names.has(field.name)) throw duplicateName('Column', field.name);
    names.add(field.name);
    return describe(field, `${quote(fileName)}: Column ${quote(field.name)}`);
  });
}

function describe(field: arrow.Field, place: string): Field {
  const { name, type, metadata, nullable } = field;
  const fault = whyUnsupported(field);
  if (!fault) return fromArrowSchema({ fields: [field] })[0]!;
  const kind = nestedKindOf(type, metadata);
  if (!kind) return { name, type: unreadable(locate(fault, place) as SpillwayError), nullable: true };
  const children = type.children.map((child: arrow.Field) =>
    describe(child, kind === 'struct' ? `${place}: Field ${quote(child.name)}` : place),
  );
  return { name, type: withChildren(kind, children), nullable };
}

function whyUnsupported({ type, metadata }: arrow.Field): SpillwayError | undefined {
  try {
    fromArrowType(type, metadata);
  } catch (error) {
    if (error instanceof SpillwayError && error.code === 'UNSUPPORTED') return error;
  }
  return undefined;
}
