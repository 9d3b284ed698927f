import type { BatchLimits } from '../../compute/column/batch-limits.js';
import type { Batches } from '../../compute/column/column.js';
import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { childFields, type Field, namesOf, type Schema, sameType } from '../../types/data-type.js';
import { withDeclared } from '../../types/declared-columns.js';
import { ConversionError, inField, placing } from '../rows/conversion-error.js';
import type { RowSample } from '../table/estimate.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import { type TextParser, textFormat } from '../text/table-reader.js';
import { placeOf, type TextWindow } from '../text/window.js';
import { type Records, readRecords } from './lines.js';
import { type JsonShape, shapeAt } from './shape.js';
import { jsonBuilder, UNKNOWN_KEY } from './values.js';

/** As many as a spreadsheet has. Rows with more keys between them have data for keys. */
const MAX_COLUMNS = 16_384;
/** What a value takes in its column even where its key is absent. */
const VALUE_BYTES = 8;

export const NDJSON_FORMAT = textFormat((_, expected) => new NdjsonReader(expected));

/** Reads the NDJSON files of one table. */
class NdjsonReader implements TextParser {
  readonly #expectations: ExpectedColumns;
  readonly #declared: ReadonlySet<string>;
  readonly #shapes = new Map<string, JsonShape>();
  #fields = new Map<string, Field>();

  constructor(expectations: ExpectedColumns) {
    this.#expectations = expectations;
    this.#declared = namesOf(expectations.declared);
  }

  async sample(window: TextWindow, _: Arena, limits: BatchLimits, sizes: RowSample): Promise<void> {
    for await (const { rows, lines } of readRecords(window, limits.rows, true)) {
      for (const [index, row] of rows.entries()) {
        for (const name in row) {
          const value = row[name];
          shapeAt(this.#shapes, name).add(this.#declared.has(name) ? null : value);
          if (typeof value === 'string') sizes.addText(name, value.length);
        }
        if (this.#shapes.size <= MAX_COLUMNS) continue;
        const place = placeOf(window.file.name, lines[index]!);
        throw new SpillwayError('LIMIT_EXCEEDED', `${place}: the rows have over ${MAX_COLUMNS} different keys.`);
      }
      sizes.rows += rows.length;
    }
  }

  settle(arena: Arena): Schema {
    const { declared, optional } = this.#expectations;
    const found = [...this.#shapes].map(([name, shape]) => ({ name, type: shape.type(arena), nullable: true }));
    const kept = declared.filter(({ name }) => this.#shapes.has(name) || !optional.has(name));
    const schema = withDeclared(found, kept);
    this.#shapes.clear();
    this.#fields = new Map(schema.map((field) => [field.name, field]));
    return schema;
  }

  async *read(window: TextWindow, fields: Schema, arena: Arena, limits: BatchLimits): Batches {
    const builders = fields.map((field) => {
      const isPart = !sameType(field.type, this.#fields.get(field.name)!.type);
      return jsonBuilder(field, { isDeclared: this.#declared.has(field.name), isPart });
    });
    const count = Math.min(limits.rows, Math.ceil(limits.bytes / (VALUE_BYTES * countColumns(fields))));
    for await (const { rows, lines } of readRecords(window, count, false)) {
      arena.reset();
      const columns = placing(
        (row) => placeOf(window.file.name, lines[row]!),
        () => {
          if (this.#expectations.wantsAll) this.#checkKeys(rows);
          return fields.map(({ name }, index) => inField(name, () => builders[index]!(arena, valuesOf(rows, name))));
        },
      );
      yield { length: rows.length, columns };
    }
  }

  #checkKeys(rows: Records['rows']): void {
    const { optional } = this.#expectations;
    for (let row = 0; row < rows.length; row++) {
      for (const name in rows[row]) {
        if (!this.#fields.has(name) && !optional.has(name)) throw new ConversionError(row, UNKNOWN_KEY).within(name);
      }
    }
  }
}

function countColumns(fields: Schema): number {
  return fields.reduce((sum, { type }) => sum + 1 + countColumns(childFields(type)), 0);
}

function valuesOf(rows: Records['rows'], name: string): unknown[] {
  if (name in Object.prototype) return rows.map((row) => (Object.hasOwn(row, name) ? row[name] : undefined));
  return rows.map((row) => row[name]);
}
