// Finds the data for each column or field that is wanted. Arrow never checks that data has the type that its field
// claims, and it is the data that will be read, so that is what is checked here, one level at a time.

import * as arrow from 'apache-arrow';
import { schemaMismatch, suggest } from '../../errors/messages.js';
import { locating, quote } from '../../errors/spillway-error.js';
import { type DataType, type Field, type Schema, sameType, type TypeOf, typeName } from '../../types/data-type.js';
import { type ForeignRows, invalidValue } from './buffers.js';
import type { Metadata } from './extensions.js';
import { duplicateName, fromArrowType, type Noun, nestedKindOf } from './schema.js';

/** Rows of a batch or a struct, with the names of its members. */
export interface MemberOwner extends ForeignRows {
  readonly fields: readonly arrow.Field[];
  readonly noun: Noun;
}

export type Visitor<Result> = (run: ForeignRows, field: Field) => Result;

/** Visits the same rows of the member that each field of `schema` names. Other members are not looked at. */
export function mapMembers<Result>(owner: MemberOwner, schema: Schema, visit: Visitor<Result>): Result[] {
  const { fields, noun } = owner;
  const positions = new Map<string, number | 'several'>();
  for (const [position, { name }] of fields.entries()) positions.set(name, positions.has(name) ? 'several' : position);
  return schema.map((field) => {
    const { name } = field;
    const position = positions.get(name);
    if (position === 'several') throw duplicateName(noun, name);
    if (position === undefined) {
      throw schemaMismatch(
        `A batch has no ${noun.toLowerCase()} ${quote(name)}. ${suggest(name, [...positions.keys()])}`,
      );
    }
    return locating(noun, name, () => {
      const data = owner.data.children[position];
      if (!data || data.length < owner.start + owner.count) {
        throw invalidValue(`It has fewer rows than its ${noun === 'Column' ? 'batch' : 'struct'}.`);
      }
      checkType(data, fields[position]!.metadata, field.type);
      return visit({ data, start: owner.start, count: owner.count, live: owner.live }, field);
    });
  });
}

/** As `mapMembers`, for the fields of a struct. */
export function mapFields<Result>(run: ForeignRows, { fields }: TypeOf<'struct'>, visit: Visitor<Result>): Result[] {
  return mapMembers({ ...run, fields: run.data.type.children, noun: 'Field' }, fields, visit);
}

/** Nested data need only be of the right kind, since what is in it is checked in its turn. */
export function checkType(data: arrow.Data, metadata: Metadata | undefined, expected: DataType): void {
  for (const { type: arrowType } of [data, ...(data.dictionary?.data ?? [])]) {
    const values = arrow.DataType.isDictionary(arrowType) ? arrowType.dictionary : arrowType;
    if (nestedKindOf(values, metadata) === expected.kind) continue;
    const type = fromArrowType(values, metadata);
    if (sameType(type, expected)) continue;
    throw schemaMismatch(
      `It is ${typeName(expected)}, but a batch has it as ${typeName(type)}. Give every batch the same types.`,
    );
  }
}
