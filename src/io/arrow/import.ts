import * as arrow from 'apache-arrow';
import { countBits } from '../../compute/bitmap.js';
import { type Batch, bytesOf, type Column, laneOf, withValidity } from '../../compute/column.js';
import type { BatchLimits } from '../../compute/split.js';
import { locate, quote, SpillwayError } from '../../errors.js';
import { Lane } from '../../kernels/codes.js';
import type { Arena } from '../../memory/arena.js';
import { suggest } from '../../plan/mistakes.js';
import { type Field, type Schema, sameType, typeName } from '../../plan/types.js';
import { invalidValue, type Run } from './buffers.js';
import { importDictionary, measureDictionary } from './import-dictionary.js';
import { importPlain } from './import-plain.js';
import { measureStrings } from './import-strings.js';
import { duplicateName, fromArrowType } from './schema.js';

/**
 * Copies `count` rows of a foreign batch into the heap, from row `start` on. Only the columns of `schema` are read, by
 * name. Kernels trust the columns that they are given, so everything is checked here.
 */
export function importBatch(
  arena: Arena,
  recordBatch: arrow.RecordBatch,
  schema: Schema,
  start: number,
  count: number,
): Batch {
  const columns = mapColumns(recordBatch, schema, (data, field) => importColumn(arena, { data, start, count }, field));
  return { length: count, columns };
}

/** How many rows from `start` on `importBatch` can take within the limits. It is at least one, while any are left. */
export function rowsWithin(recordBatch: arrow.RecordBatch, schema: Schema, start: number, limits: BatchLimits): number {
  let count = Math.min(limits.rows, recordBatch.numRows - start);
  while (count > 1) {
    const sizes = mapColumns(recordBatch, schema, (data, field) => measureColumn({ data, start, count }, field));
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    if (bytes <= limits.bytes) break;
    // Aiming a little low keeps the next try from just missing.
    count = Math.max(1, Math.floor((0.9 * count * limits.bytes) / bytes));
  }
  return count;
}

function importColumn(arena: Arena, run: Run, { type, nullable }: Field): Column {
  const column = (arrow.DataType.isDictionary(run.data.type) ? importDictionary : importPlain)(arena, run, type);
  if (countBits(arena, column.validity, run.count) === run.count) return withValidity(column, 0);
  if (nullable) return column;
  throw mismatch('It is declared not null, but a batch has nulls in it. Declare the field nullable.');
}

function measureColumn(run: Run, { type }: Field): number {
  if (laneOf(type) !== Lane.Bytes) return bytesOf(laneOf(type), run.count);
  return arrow.DataType.isDictionary(run.data.type) ? measureDictionary(run) : measureStrings(run);
}

/** Visits the batch's column for each field of `schema`, once it is known to have that field's type. */
function mapColumns<Result>(
  recordBatch: arrow.RecordBatch,
  schema: Schema,
  visit: (data: arrow.Data, field: Field) => Result,
): Result[] {
  const { fields } = recordBatch.schema;
  const positions = new Map<string, number | 'several'>();
  for (const [position, { name }] of fields.entries()) positions.set(name, positions.has(name) ? 'several' : position);
  return schema.map((field) => {
    const position = positions.get(field.name);
    if (position === 'several') throw duplicateName('Column', field.name);
    if (position === undefined) {
      throw mismatch(`A batch has no column ${quote(field.name)}. ${suggest(field.name, [...positions.keys()])}`);
    }
    try {
      const data = recordBatch.data.children[position];
      if (!data || data.length < recordBatch.numRows) throw invalidValue('It has fewer rows than its batch.');
      checkType(data, fields[position]!.metadata, field);
      return visit(data, field);
    } catch (error) {
      throw locate(error, `Column ${quote(field.name)}`);
    }
  });
}

/** Arrow never checks that data has the type that its field claims, and it is the data that will be read. */
function checkType(data: arrow.Data, metadata: ReadonlyMap<string, string>, expected: Field): void {
  for (const part of [data, ...(data.dictionary?.data ?? [])]) {
    const type = fromArrowType(part.type, metadata);
    if (sameType(type, expected.type)) continue;
    throw mismatch(
      `It is ${typeName(expected.type)}, but a batch has it as ${typeName(type)}. Give every batch the same types.`,
    );
  }
}

function mismatch(message: string): SpillwayError {
  return new SpillwayError('SCHEMA_MISMATCH', message);
}
