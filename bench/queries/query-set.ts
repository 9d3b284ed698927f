import type * as Polars from 'nodejs-polars';
import type { Pipeline } from 'spillway';

/** How DuckDB makes one table's Parquet. */
export interface TableRecipe {
  /** A query for its rows, which may use the macros of `bench/random.ts`. At scale 1 a large table has millions. */
  rows(scale: number): string;
  /** More options of `COPY`, such as `ROW_GROUP_SIZE 10000000`. */
  readonly options?: string;
  /** Set if `options` make DuckDB write a folder of files. */
  readonly isFolder?: boolean;
}

/** A path or a glob for each table. */
export type Locations<Name extends string = string> = Readonly<Record<Name, string>>;

/** One question, as a user of each engine would write it. All must give the same rows, in the same order. */
export interface QueryForms<Tables, Name extends string = string> {
  readonly name: string;
  /** It reads the tables by their names. */
  readonly sql: string;
  pipeline(tables: Tables): Pick<Pipeline<object>, 'toArray' | 'explain'>;
  /** The most that Spillway's time may be, as a multiple of DuckDB's, if that differs from the set's. */
  readonly limit?: number;
  /** Left out where nodejs-polars cannot do the work. */
  polars?(frames: Readonly<Record<Name, Polars.LazyDataFrame>>, pl: typeof Polars): Polars.LazyDataFrame;
}

/** Some generated tables, and questions to ask of them. */
export interface QuerySet<Name extends string = string, Tables = unknown> {
  /** SQL that defines macros for the recipes. */
  readonly macros?: string;
  readonly tables: Readonly<Record<Name, TableRecipe>>;
  /** A pipeline for each table. */
  scan(locations: Locations<Name>): Tables;
  readonly queries: readonly QueryForms<Tables, Name>[];
}
