import { DuckDBScalarFunction, INTEGER, VARCHAR } from '@duckdb/node-api';
import { connection } from './duckdb.js';

type Model = (left: string, right: string) => string | null;

const models: Model[] = [];

connection.registerScalarFunction(
  DuckDBScalarFunction.create({
    name: 'model',
    parameterTypes: [INTEGER, VARCHAR, VARCHAR],
    returnType: VARCHAR,
    mainFunction(_, input, output) {
      for (const [row, [id, left, right]] of input.getRows().entries()) {
        const known = left !== null && right !== null;
        output.setItem(row, known ? models[id as number]!(left as string, right as string) : null);
      }
      output.flush();
    },
  }),
);

/** SQL that hands the text of its operands to JavaScript, for what DuckDB's types cannot compute. Null gives null. */
export function modelled(model: Model, left: string, right = "''"): string {
  return `model(${models.push(model) - 1}, (${left})::varchar, (${right})::varchar)`;
}

/** The stored integer of an exact number, from DuckDB's text for it. */
export function storedOf(text: string): bigint {
  return BigInt(text.replace('.', ''));
}
