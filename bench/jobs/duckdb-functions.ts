import { type DuckDBConnection, DuckDBScalarFunction, LIST, listValue, VARCHAR } from '@duckdb/node-api';

/** Gives SQL `js_words(text)`, which splits at spaces in JavaScript. It is the peer of a step that calls the user's code. */
export function registerJsWords(connection: DuckDBConnection): void {
  const words = DuckDBScalarFunction.create({
    name: 'js_words',
    parameterTypes: [VARCHAR],
    returnType: LIST(VARCHAR),
    mainFunction(_, input, output) {
      const texts = input.getColumnVector(0);
      for (let row = 0; row < input.rowCount; row++)
        output.setItem(row, listValue((texts.getItem(row) as string | null)?.split(' ') ?? []));
      output.flush();
    },
  });
  connection.registerScalarFunction(words);
}
