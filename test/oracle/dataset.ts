import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { toArrowSchema } from '../../src/io/arrow/export.js';
import { type DataType, type Field, FLOAT64, INT32, INT64, NULL, STRING } from '../../src/types/data-type.js';
import { toData } from './arrow.js';
import { isNumber } from './casts.js';
import { query, sqlType, sqlValue } from './duckdb.js';
import type { Random } from './random.js';
import { NESTED_TYPES, TYPES, type Value, valuesOf } from './values.js';

export interface DataColumn extends Field {
  readonly values: readonly Value[];
}

export interface Dataset {
  readonly length: number;
  readonly columns: readonly DataColumn[];
}

const ROW_COUNTS = [0, 1, 9, 40, 65, 65, 130, 130, 130, 260, 260, 520];

function randomColumn(random: Random, name: string, type: DataType, length: number): DataColumn {
  const anyValue = valuesOf(type, random.chance(0.5));
  const pool = () => fc.constantFrom(...random.several(1, 6, () => random.draw(anyValue)));
  const present = random.chance(0.35) ? pool() : anyValue;
  const values = random.draw(fc.array(present, { minLength: length, maxLength: length }));
  // Values in order give row groups narrow statistics, and nulls in a run give some of them none.
  if (random.chance(0.35)) values.sort((left, right) => Number(left! > right!) - Number(left! < right!));
  const nulls = type.kind === 'null' ? 1 : random.pick([0, 0, 0, 0.05, 0.05, 0.2, 0.2, 0.5, 0.9]);
  const inRun = random.chance(0.3);
  const isNull = (row: number) => (inRun ? row < nulls * length : random.chance(nulls));
  const nullable = nulls > 0 || random.chance(0.5);
  return { name, type, nullable, values: values.map((value, row) => (isNull(row) ? null : value)) };
}

export function randomDataset(random: Random): Dataset {
  const length = random.pick(ROW_COUNTS);
  const types = [STRING, random.pick([INT32, INT64]), FLOAT64, ...random.subset([...TYPES, NULL], 6, 9)];
  return { length, columns: types.map((type, index) => randomColumn(random, `c${index}`, type, length)) };
}

/** Few enough rows that joins stay small, with nested columns, and with numbers of several types that often match. */
export function relationalDataset(random: Random): Dataset {
  const length = random.pick([20, 65, 65, 65, 100]);
  const types = [
    STRING,
    INT32,
    ...random.subset(TYPES.filter(isNumber), 3, 3),
    ...random.subset([...TYPES, NULL], 2, 2),
    random.pick(NESTED_TYPES),
  ];
  return { length, columns: types.map((type, index) => randomColumn(random, `c${index}`, type, length)) };
}

/** Cuts the rows into runs of at most `most`. There is one even when there are no rows. */
export function randomRuns(random: Random, length: number, most: number): [start: number, end: number][] {
  const runs: [number, number][] = [];
  for (let start = 0; start < length || runs.length === 0; start = runs.at(-1)![1]) {
    runs.push([start, Math.min(length, start + random.between(1, most))]);
  }
  return runs;
}

/** The data in batches of uneven sizes, with some text dictionary-encoded. */
export function toTable(random: Random, { columns, length }: Dataset): arrow.Table {
  const fields = toArrowSchema(columns).fields.map((field) =>
    arrow.DataType.isUtf8(field.type) && random.chance(0.5)
      ? field.clone({ type: new arrow.Dictionary(field.type, new arrow.Int32()) })
      : field,
  );
  const schema = new arrow.Schema(fields);
  const batches = randomRuns(random, length, 300).map(([start, end]) => {
    const children = fields.map(({ type }, index) => toData(type, columns[index]!.values.slice(start, end)));
    return new arrow.RecordBatch(
      schema,
      arrow.makeData({ type: new arrow.Struct(fields), length: end - start, children }),
    );
  });
  return new arrow.Table(schema, batches);
}

/** Makes the data DuckDB's table `source`. Its column `place` holds the order of rows. */
export async function loadSource({ columns, length }: Dataset): Promise<void> {
  const definitions = columns.map(({ name, type }) => `${name} ${sqlType(type)}`);
  await query(`create or replace table source (place bigint, ${definitions})`);
  const rows = Array.from(
    { length },
    (_, row) => `(${row}, ${columns.map(({ type, values }) => sqlValue(values[row]!, type))})`,
  );
  if (length > 0) await query(`insert into source values ${rows}`);
}
