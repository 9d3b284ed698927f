import { childFields, namesOf, type Schema, sameType } from '../../types/data-type.js';
import { ConversionError, inField } from '../rows/conversion-error.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import type { MakeDecoder } from '../text/parser.js';
import { type Records, readRecords } from './lines.js';
import { jsonBuilder, UNKNOWN_KEY } from './values.js';

export interface JsonPlan {
  readonly schema: Schema;
  readonly expected: ExpectedColumns;
}

/** What a value takes in its column even where its key is absent. */
const VALUE_BYTES = 8;

export const jsonDecoder: MakeDecoder<JsonPlan, null> = ({ schema, expected }, fields) => {
  const [known, declared] = [new Map(schema.map((field) => [field.name, field])), namesOf(expected.declared)];
  const builders = fields.map((field) => {
    const isPart = !sameType(field.type, known.get(field.name)!.type);
    return jsonBuilder(field, { isDeclared: declared.has(field.name), isPart });
  });
  return {
    decode(arena, chunk, { from, to, limits }) {
      const count = Math.min(limits.rows, Math.ceil(limits.bytes / (VALUE_BYTES * countColumns(fields))));
      const step = readRecords(chunk, { from, to, limits: { ...limits, rows: count } }, false);
      if ('error' in step) return step;
      const { rows, starts } = step.rows;
      try {
        for (let row = 0; row < rows.length && expected.wantsAll; row++) {
          for (const name in rows[row]) {
            if (!known.has(name) && !expected.optional.has(name))
              throw new ConversionError(row, UNKNOWN_KEY).within(name);
          }
        }
        const columns = fields.map(({ name }, index) =>
          inField(name, () => builders[index]!(arena, valuesOf(rows, name))),
        );
        return { rows: { batch: { length: rows.length, columns } }, end: step.end };
      } catch (error) {
        if (!(error instanceof ConversionError)) throw error;
        const start = starts[error.index]!;
        return { start, end: chunk.lineEnd(start), error: error.toError(() => chunk.placeAt(start)) };
      }
    },
  };
};

function countColumns(fields: Schema): number {
  return fields.reduce((sum, { type }) => sum + 1 + countColumns(childFields(type)), 0);
}

function valuesOf(rows: Records['rows'], name: string): unknown[] {
  if (name in Object.prototype) return rows.map((row) => (Object.hasOwn(row, name) ? row[name] : undefined));
  return rows.map((row) => row[name]);
}
