import { childFields, type DataType, type Schema } from '../../types/data-type.js';
import { columnsOf } from '../bound/expressions.js';
import type { BoundExpression } from '../bound/plan.js';
import { columnPathOf } from '../statistics/column-paths.js';
import type { ColumnStatistics, SourceDescription, SourceStatistics } from '../statistics/source-description.js';

/** The sources of a run, by id. */
export type Sources = readonly Omit<SourceDescription, 'id'>[];

/** A guess at a plan's rows. */
export interface Estimate {
  /** At least 1, so that a product of guesses keeps what each of them says. */
  readonly rows: number;
  /** False where the rows depend on a stream, which may be of any length. */
  readonly known: boolean;
  readonly columns: ReadonlyMap<string, ColumnEstimate>;
}

/**
 * A guess at a column. Its counts are of the values that it draws from, so only a condition on the column itself lowers
 * them: a key of which a filter on another column has left a tenth will match a tenth of the rows that refer to it.
 */
export interface ColumnEstimate extends ColumnStatistics {
  readonly width: number;
  /** The count of values if no two rows of its table had the same. */
  readonly most: number;
  /** Of the only key of a grouping: the count of groups. */
  readonly groups?: number | undefined;
  /** The same object for the columns that come from one table. */
  readonly table: object;
  /** Of a key that has been joined: the column of the larger table that refers to it, and now has the same values. */
  readonly referrer?: ColumnEstimate | undefined;
}

/** An estimate as the statistics of a source that stands for those rows. */
export function statisticsOf({ rows, known, columns }: Estimate): SourceStatistics | undefined {
  const own = [...columns].map(([name, { width, range, distinct }]) => [name, { width, range, distinct }] as const);
  return known ? { rows, columns: new Map(own) } : undefined;
}

/** For values whose size nothing tells. */
export const TYPICAL = { textBytes: 24, items: 4 };

/** The bytes that a value takes in a batch. */
export function widthOf(type: DataType): number {
  const ofParts = (): number => childFields(type).reduce((sum, field) => sum + widthOf(field.type), 0);
  switch (type.kind) {
    case 'null':
    case 'bool':
      return 1;
    case 'date':
      return 4;
    case 'int':
      return type.bits < 64 ? 4 : 8;
    case 'string':
    case 'binary':
    case 'uuid':
    case 'interval':
    case 'variant':
      return TYPICAL.textBytes;
    case 'list':
    case 'map':
      return TYPICAL.items * ofParts();
    case 'struct':
      return ofParts();
    default:
      return 8;
  }
}

/** The bytes of some columns of an average row. */
export function rowWidth({ columns }: Estimate, schema: Schema): number {
  return schema.reduce((sum, { name, type }) => sum + (columns.get(name)?.width ?? widthOf(type)), 0);
}

/** The column whose values an expression has, unchanged. */
export function columnOf(expression: BoundExpression, { columns }: Estimate): ColumnEstimate | undefined {
  const path = columnPathOf(expression);
  return path?.fields.length === 0 ? columns.get(path.column) : undefined;
}

/** A guess at the values of an expression. One of a single column has no more of them than that column. */
export function valuesOf(expression: BoundExpression, input: Estimate): ColumnEstimate {
  const column = columnOf(expression, input);
  if (column) return column;
  const [name, ...others] = columnsOf(expression);
  const source = name !== undefined && others.length === 0 ? input.columns.get(name) : undefined;
  const { most = input.rows, table = {}, distinct = name === undefined ? 1 : undefined } = source ?? {};
  return { width: widthOf(expression.type), most, table, distinct };
}

/** The estimate for no more than `count` of the rows. */
export function atMost(input: Estimate, count: number): Estimate {
  return count < input.rows ? { ...input, rows: Math.max(count, 1), known: true } : input;
}

/** The estimate for `factor` times as many rows. */
export function scaled(input: Estimate, factor: number): Estimate {
  return { ...input, rows: Math.max(input.rows * factor, 1) };
}

/** The estimate with the columns that a step makes, of which only the types are known. */
export function withColumns(input: Estimate, added: Schema, step: object): Estimate {
  const columns = new Map(input.columns);
  for (const { name, type } of added) columns.set(name, { width: widthOf(type), most: input.rows, table: step });
  return { ...input, columns };
}
