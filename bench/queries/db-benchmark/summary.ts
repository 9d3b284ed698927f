import { col, count, type Pipeline } from 'spillway';
import type { DbBenchmarkQuery } from './tables.js';

/** A question whose result has many rows, with the names of that result's columns. */
export interface Question extends Omit<DbBenchmarkQuery, 'pipeline'> {
  readonly texts: string;
  readonly numbers: string;
  pipeline(tables: Parameters<DbBenchmarkQuery['pipeline']>[0]): unknown;
}

/** For a pipeline whose columns are named at run time. */
export const untyped = (pipeline: unknown): Pipeline => pipeline as Pipeline;

/** The query that gives one row about a question's result: its length, each text's greatest value and each number's mean. */
export function summedUp({ name, sql, pipeline, polars, ...columns }: Question): DbBenchmarkQuery {
  const texts = columns.texts.split(' ').filter(Boolean);
  const numbers = columns.numbers.split(' ');
  const parts = [...texts.map((text) => `max(${text}) AS ${text}`), ...numbers.map((n) => `avg(${n}) AS ${n}`)];
  const query: DbBenchmarkQuery = {
    name,
    sql: `SELECT count(*) AS length, ${parts} FROM (${sql})`,
    pipeline: (tables) =>
      untyped(pipeline(tables)).agg({
        length: count(),
        ...Object.fromEntries(texts.map((text) => [text, col(text).max()])),
        ...Object.fromEntries(numbers.map((number) => [number, col(number).avg()])),
      }),
  };
  if (!polars) return query;
  return {
    ...query,
    polars: (frames, pl) =>
      polars(frames, pl).select(
        pl.len().alias('length'),
        ...texts.map((text) => pl.col(text).max()),
        ...numbers.map((number) => pl.col(number).mean()),
      ),
  };
}
