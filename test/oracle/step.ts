import { col, type Pipeline } from '../../src/index.js';
import type { DataType } from '../../src/plan/types.js';
import type { Random } from './random.js';
import type { Failure, Term } from './term.js';
import { Terms } from './terms.js';
import type { Value } from './values.js';

export interface ResultColumn {
  readonly name: string;
  readonly type: DataType;
  readonly samples?: readonly Value[] | undefined;
  /** A sum of floats. It is passed on but never computed with, since its last digits are anyone's. */
  readonly approximate?: boolean | undefined;
}

/** What is known of the rows between two steps. */
export interface Shape {
  readonly columns: readonly ResultColumn[];
  /** Whether the order of rows is promised. DuckDB's column `place` then holds it. */
  readonly ordered: boolean;
  /** Once rows are grouped, either zero may stand for both. */
  readonly grouped: boolean;
}

/** A query over DuckDB's table `input`, and the ways in which that table's rows fail it. */
export interface Stage {
  readonly sql: string;
  readonly failures: readonly Failure[];
}

/** One step in both languages, with the shape of its result. */
export interface Step extends Shape {
  readonly name: string;
  readonly stages: readonly Stage[];
  apply(pipeline: Pipeline): Pipeline;
}

export function leavesOf({ columns }: Shape): Term[] {
  return columns
    .filter(({ approximate }) => !approximate)
    .map(({ name, type, samples }) => ({ expression: col(name), sql: name, type, samples, failures: [] }));
}

export function termsOver(random: Random, shape: Shape): Terms {
  return new Terms(random, leavesOf(shape));
}

/** Makes names that the shape does not have. */
export function freshName({ columns }: Shape, index: number): string {
  return `c${Math.max(...columns.map(({ name }) => Number(name.slice(1)))) + 1 + index}`;
}
