// The first batch of a stream fixes its schema. A later one is read as that where nothing is lost by it.
import type { RecordBatch } from 'apache-arrow';
import { checkNoNulls, conform } from '../../compute/cast/conform.js';
import type { Batch, Column } from '../../compute/column/column.js';
import { nullColumn } from '../../compute/column/operand.js';
import { schemaMismatch } from '../../errors/messages.js';
import { locating, quote } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { canCast } from '../../types/casts.js';
import { childFields, type DataType, isNested, type Schema, sameType } from '../../types/data-type.js';
import { canReadAs, widen } from '../../types/widening.js';
import { fromArrowType } from './schema.js';

/** What a stream's batches are read as. */
export interface Target {
  readonly schema: Schema;
  /** The columns whose types the user chose. */
  readonly declared: ReadonlySet<string>;
  /** Whether a column that `schema` lacks would have reached the result. */
  readonly wantsAll: boolean;
}

/** How to read one batch: import `stored`, then `finish`. */
export interface BatchConversion {
  readonly stored: Schema;
  finish(arena: Arena, batch: Batch): Batch;
}

/** Plans to read `fields`, which are some of the target's. A difference that is not settled here fails the import. */
export function unify({ schema: { fields: given } }: RecordBatch, fields: Schema, target: Target): BatchConversion {
  const whole = new Map(target.schema.map((field) => [field.name, field]));
  const stray = target.wantsAll && given.find(({ name }) => !whole.has(name));
  if (stray) {
    throw schemaMismatch(
      `A batch has a column ${quote(stray.name)} that the first lacks. Give every batch the same columns.`,
    );
  }
  const byName = new Map(given.map((field) => [field.name, field]));
  const sources = fields.map((field) => {
    const found = byName.get(field.name);
    if (!found) return field.nullable ? undefined : field;
    return locating('Column', field.name, () => {
      const type = fromArrowType(found.type, found.metadata);
      const isDeclared = target.declared.has(field.name);
      if (sameType(field.type, whole.get(field.name)!.type)) checkNoStrayField(type, field.type);
      return converts(type, field.type, isDeclared) ? { name: field.name, type, nullable: true } : field;
    });
  });
  return {
    stored: sources.filter((source) => source !== undefined),
    finish(arena, { length, columns }) {
      let position = 0;
      const finished = fields.map((field, index): Column => {
        const source = sources[index];
        if (!source) return nullColumn(arena, field.type, length);
        const column = columns[position++]!;
        if (source === field) return column;
        return locating('Column', field.name, () => {
          checkNoNulls(arena, column, field, 0);
          return conform(arena, column, source.type, field.type);
        });
      });
      return { length, columns: finished };
    },
  };
}

function converts(type: DataType, wanted: DataType, isDeclared: boolean): boolean {
  if (sameType(type, wanted) || !canCast(type, wanted) || (isNested(type) && hasRequiredPart(wanted))) return false;
  const wider = widen(wanted, type);
  return (wider !== undefined && sameType(wider, wanted)) || (isDeclared && canReadAs(type, wanted));
}

/** A conversion would not notice nulls in such a part, where the import does. */
function hasRequiredPart(type: DataType): boolean {
  return childFields(type).some((part) => !part.nullable || hasRequiredPart(part.type));
}

function checkNoStrayField(type: DataType, wanted: DataType): void {
  if (type.kind !== wanted.kind) return;
  const parts = new Map(childFields(wanted).map((part) => [part.name, part.type]));
  for (const { name, type: inner } of childFields(type)) {
    const part = parts.get(name);
    if (!part)
      throw schemaMismatch(`A batch has a field ${quote(name)} that the first lacks. Give every batch the same types.`);
    checkNoStrayField(inner, part);
  }
}
