import type { Table } from 'apache-arrow';
import { fromArrowSchema } from '../../src/io/arrow/schema.js';
import { type DataType, typeName } from '../../src/types/data-type.js';
import { fromData } from './arrow.js';
import type { Approximation, Expectation } from './expectation.js';
import type { Shape } from './step.js';
import { show, type Value } from './values.js';

type ExpectedRow = Expectation['rows'][number];

function isClose(actual: Value, { value, tolerance }: Approximation): boolean {
  if (actual === null || value === null) return actual === value;
  // Where finite values can add up to infinity, the order of additions decides everything.
  if (tolerance === Infinity) return true;
  return Object.is(actual, value) || Math.abs(Number(actual) - value) <= tolerance;
}

function rowsOf({ batches }: Table, { columns }: Shape): Value[][] {
  return batches.flatMap(({ data, numRows }) => {
    const values = columns.map(({ type }, index) => fromData(data.children[index]!, type));
    return Array.from({ length: numRows }, (_, row) => values.map((column) => column[row]!));
  });
}

/** The first way in which a result differs from the oracle's, if there is one. */
export function difference(table: Table, expected: readonly ExpectedRow[], shape: Shape): string | undefined {
  const { columns, ordered, grouped } = shape;
  const schema = fromArrowSchema(table.schema);
  const [got, wanted] = [schema, columns].map((fields: readonly { name: string; type: DataType }[]) =>
    fields.map(({ name, type }) => `${name}: ${typeName(type)}`).join(', '),
  );
  if (got !== wanted) return `the columns are ${got}, not ${wanted}`;
  const rows = rowsOf(table, shape);
  if (rows.length !== expected.length) return `there are ${rows.length} rows, not ${expected.length}`;
  const lying = schema.find(({ nullable }, index) => !nullable && rows.some((row) => row[index] === null));
  if (lying) return `${lying.name} has nulls, but its field is not nullable`;

  const exactPart = (row: ExpectedRow) =>
    columns
      .flatMap(({ name, approximate }, index) => (approximate ? [] : `${name}=${show(row[index] as Value, !grouped)}`))
      .join(' ');
  const sums = columns.flatMap(({ approximate }, index) => (approximate ? index : []));
  const slack = (row: ExpectedRow) => Math.max(0, ...sums.map((index) => (row[index] as Approximation).tolerance));
  const keyOf = (row: ExpectedRow, index: number) => `${ordered ? `row ${index}: ` : ''}${exactPart(row)}`;
  const unclaimed = new Map<string, Value[][]>();
  for (const [key, row] of rows.map((row, index) => [keyOf(row, index), row] as const)) {
    unclaimed.set(key, [...(unclaimed.get(key) ?? []), row]);
  }
  // The rows that are hardest to please choose first.
  for (const [index, row] of [...expected.entries()].sort(([, left], [, right]) => slack(left) - slack(right) || 0)) {
    const candidates = unclaimed.get(keyOf(row, index)) ?? [];
    const match = candidates.findIndex((candidate) =>
      sums.every((at) => isClose(candidate[at]!, row[at] as Approximation)),
    );
    if (match < 0) {
      const nearest = candidates[0] ?? rows[index]!;
      const describe = (cells: ExpectedRow) => `${keyOf(cells, index)} ${JSON.stringify(sums.map((at) => cells[at]))}`;
      return `a row is missing\n  wanted ${describe(row)}\n  seen   ${describe(nearest)}`;
    }
    candidates.splice(match, 1);
  }
  return undefined;
}
