import { SpillwayError } from '../../errors/spillway-error.js';
import type { Arena } from '../../memory/arena.js';
import { namesOf, type Schema } from '../../types/data-type.js';
import { withDeclared } from '../../types/declared-columns.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import { cutLines } from '../text/lines.js';
import type { Sampling, TextParser } from '../text/parser.js';
import { textFormat } from '../text/table-reader.js';
import type { TextWindow } from '../text/window.js';
import { type JsonPlan, jsonDecoder } from './decoder.js';
import { readRecords } from './lines.js';
import { type JsonShape, shapeAt } from './shape.js';

/** As many as a spreadsheet has. Rows with more keys between them have data for keys. */
const MAX_COLUMNS = 16_384;

export const NDJSON_FORMAT = textFormat({
  name: 'ndjson',
  parser: (_, expected) => new NdjsonReader(expected),
  decoder: jsonDecoder,
});

/** Reads the NDJSON files of one table. */
class NdjsonReader implements TextParser<JsonPlan, null> {
  readonly cut = cutLines;
  readonly #expectations: ExpectedColumns;
  readonly #declared: ReadonlySet<string>;
  readonly #shapes = new Map<string, JsonShape>();
  #schema: Schema = [];

  constructor(expectations: ExpectedColumns) {
    this.#expectations = expectations;
    this.#declared = namesOf(expectations.declared);
  }

  async sample(window: TextWindow, { sizes, rowsOf }: Sampling): Promise<void> {
    for await (const data of cutLines(window)) {
      for (const { rows } of rowsOf(data, (_, chunk, range) => readRecords(chunk, range, true)))
        for (const row of rows) {
          for (const name in row) {
            const value = row[name];
            shapeAt(this.#shapes, name).add(this.#declared.has(name) ? null : value);
            if (typeof value === 'string') sizes.addText(name, value.length);
          }
          sizes.rows++;
          if (this.#shapes.size <= MAX_COLUMNS) continue;
          throw new SpillwayError(
            'LIMIT_EXCEEDED',
            `${window.placeAt(0)}: the rows have over ${MAX_COLUMNS} different keys.`,
          );
        }
    }
  }

  settle(arena: Arena): Schema {
    const { declared, optional } = this.#expectations;
    const found = [...this.#shapes].map(([name, shape]) => ({ name, type: shape.type(arena), nullable: true }));
    const kept = declared.filter(({ name }) => this.#shapes.has(name) || !optional.has(name));
    const schema = withDeclared(found, kept);
    this.#shapes.clear();
    this.#schema = schema;
    return schema;
  }

  plan(): JsonPlan {
    return { schema: this.#schema, expected: this.#expectations };
  }
}
