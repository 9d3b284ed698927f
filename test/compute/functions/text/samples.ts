import fc from 'fast-check';
import { type Expression, fromRows } from '../../../../src/index.js';
import { quoted } from '../agreement.js';

export const textsOf = (units: readonly string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' });

export const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) =>
  fc.sample(arbitrary, { seed: Number(process.env.ORACLE_SEED ?? 7), numRuns });

/** SQL for a table of the columns `s` and `t`. */
export const valuesOf = (rows: readonly (readonly (string | null)[])[]) =>
  `select * from (values ${rows.map((row) => `(${row.map(quoted)})`)}) rows(s, t)`;

/** Parquet's two ways to store text, with the options that make DuckDB write each. */
export const ENCODINGS = [
  ['plain', 'dictionary_size_limit 0'],
  ['encoded', 'dictionary_size_limit 10000'],
] as const;

/** A label, an expression of the column `s`, and what JavaScript makes of one text. */
export type Reference = readonly [label: string, expression: Expression<unknown>, expected: (text: string) => unknown];

/** For each expression that differs from JavaScript, the first text for which it does. */
export async function differences(texts: readonly (string | null)[], references: readonly Reference[]) {
  const rows = await fromRows(texts.map((s) => ({ s })))
    .select(Object.fromEntries(references.map(([, expression], index) => [`r${index}`, expression])))
    .toArray({ threads: 1 });
  return references.flatMap(([label, , expected], index) => {
    for (const [row, text] of texts.entries()) {
      const [got, wanted] = [rows[row]![`r${index}`], text === null ? null : expected(text)].map((value) =>
        JSON.stringify(value),
      );
      if (got !== wanted) return `${label} of ${JSON.stringify(text)} is ${got}, not ${wanted}`;
    }
    return [];
  });
}
