// This runs on every thread.
import { JsonParser } from '../../compute/json/parser.js';
import { type JsonTarget, jsonTarget } from '../../compute/json/target.js';
import { namesOf, type Schema } from '../../types/data-type.js';
import { byName } from '../../types/declared-columns.js';
import type { ExpectedColumns } from '../table/table-schema.js';
import type { MakeDecoder, SummedBatch } from '../text/parser.js';
import type { JsonLayout } from './cutter.js';
import { misfitError } from './errors.js';
import { decodingRows, rowAt } from './rows.js';

export interface JsonPlan {
  /** All the columns of the files. */
  readonly schema: Schema;
  readonly expected: ExpectedColumns;
  /** The columns with a declared struct whose objects have too many keys for the others to be read. */
  readonly open: ReadonlySet<string>;
}

export const jsonDecoder: MakeDecoder<JsonPlan, JsonLayout> = (plan, fields) => {
  const parser = new JsonParser(rowTarget(plan, fields));
  return decodingRows<SummedBatch>(parser, (arena, chunk, rows) => {
    const { column, misfit } = parser.convert(arena, rows);
    if (!misfit) return { rows: { batch: { length: rows.length, columns: column.children } } };
    const row = rowAt(chunk, rows, misfit.index);
    return { ...row, error: misfitError(chunk, row.start, misfit), isFatal: misfit.isUnsampled };
  });
};

function rowTarget({ schema, expected, open }: JsonPlan, fields: Schema): JsonTarget {
  const [whole, declared, needed] = [byName(schema), byName(expected.declared), namesOf(fields)];
  const children = fields.map((field) => {
    const types = { whole: whole.get(field.name)?.type, declared: declared.get(field.name)?.type };
    return jsonTarget(field, open.has(field.name) ? { ...types, isOpen: true } : types);
  });
  const skipped = [...new Set([...whole.keys(), ...expected.optional])].filter((name) => !needed.has(name));
  const type = { kind: 'struct', fields } as const;
  return { name: '', type, nullable: false, isDeclared: false, children, skipped, isClosed: expected.wantsAll };
}
