import { JsonParser } from '../../compute/json/parser.js';
import { surveyPaths } from '../../compute/json/survey.js';
import { jsonTarget } from '../../compute/json/target.js';
import type { JsonTokens } from '../../compute/json/tokens.js';
import type { Arena } from '../../memory/arena.js';
import { namesOf, type Schema, VARIANT } from '../../types/data-type.js';
import type { RowSample } from '../table/estimate.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import type { TextChunk } from '../text/chunk.js';
import type { Sampling, TextParser } from '../text/parser.js';
import { textFormat } from '../text/table-reader.js';
import type { TextWindow } from '../text/window.js';
import { cutJson, type JsonLayout } from './cutter.js';
import { type JsonPlan, jsonDecoder } from './decoder.js';
import { decodingRows } from './rows.js';
import { JsonShape, SHAPE_LIMITS } from './shape.js';

export const NDJSON_FORMAT = textFormat({
  name: 'ndjson',
  parser: (_, expected) => new NdjsonReader(expected),
  decoder: jsonDecoder,
  otherSyntaxOf: (name, start) =>
    /\.[ct]sv(?:\.(?:gz|zst))?$/i.test(name) && /^\s*[^\s{[]/.test(start)
      ? 'CSV, not JSON. Use scanCsv for it.'
      : undefined,
});

/** Reads the JSON files of one table. */
class NdjsonReader implements TextParser<JsonPlan, JsonLayout> {
  readonly cut = cutJson;
  readonly #expected: ExpectedColumns;
  /** It finds and checks the rows of the sample, and does not look inside them. */
  readonly #parser = new JsonParser(jsonTarget({ type: VARIANT, nullable: false }, {}));
  #rows: JsonShape;
  #plan!: JsonPlan;

  constructor(expected: ExpectedColumns) {
    this.#expected = expected;
    this.#rows = new JsonShape({ kind: 'struct', fields: expected.declared });
  }

  async sample(window: TextWindow, { sizes, rowsOf }: Sampling): Promise<void> {
    const decode = decodingRows(this.#parser, (arena, chunk, rows) => {
      this.#survey(arena, chunk, rows, sizes);
      return { rows: rows.length };
    });
    for await (const chunk of cutJson(window)) for (const count of rowsOf(chunk, decode)) sizes.rows += count;
  }

  settle(): Schema {
    const { declared, optional } = this.#expected;
    const found = namesOf(this.#rows.fields());
    const schema = this.#rows.fieldsWith(declared.filter(({ name }) => found.has(name) || !optional.has(name)));
    const open = namesOf(declared.filter(({ name }) => this.#rows.at(name).dropsKeys));
    this.#plan = { schema, expected: this.#expected, open };
    this.#rows = new JsonShape(undefined);
    return schema;
  }

  plan(): JsonPlan {
    return this.#plan;
  }

  #survey(arena: Arena, chunk: TextChunk, rows: JsonTokens, sizes: RowSample): void {
    const shapes: (JsonShape | undefined)[] = [this.#rows];
    for (const path of surveyPaths(arena, rows, SHAPE_LIMITS).slice(1)) {
      const { parent, key, keyAt, textBytes } = path;
      const shape = parent === 0 ? this.#rows.at(key) : shapes[parent]?.within(key);
      shape?.add(path);
      shapes.push(shape);
      if (parent === 0 && textBytes > 0) sizes.addText(key!, textBytes);
      if (this.#rows.keyCount <= SHAPE_LIMITS.columns) continue;
      const problem = `the rows have over ${SHAPE_LIMITS.columns} different keys.`;
      throw chunk.error('LIMIT_EXCEEDED', keyAt - chunk.address, problem);
    }
  }
}
