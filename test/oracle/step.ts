import { col, type Pipeline } from '../../src/index.js';
import { type DataType, isNested } from '../../src/types/data-type.js';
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
  /** What it tries, for the check that the cases cover everything. */
  readonly features?: readonly string[];
  /** Its other inputs. Each is a plan over this step's input, and DuckDB has its rows in `side0`, `side1` and so on. */
  readonly sides?: readonly (readonly Step[])[];
  apply(pipeline: Pipeline, open: Open): Pipeline;
}

/** Makes a new pipeline over the source's rows. */
export type Open = () => Pipeline;

export function applyAll(steps: readonly Step[], input: Pipeline, open: Open): Pipeline {
  return steps.reduce((pipeline, step) => step.apply(pipeline, open), input);
}

/** Whether terms and keys may use a column. */
export function isPlain({ approximate, type }: Pick<ResultColumn, 'approximate' | 'type'>): boolean {
  return !approximate && !isNested(type);
}

export function termOf({ name, type, samples }: ResultColumn): Term {
  return { expression: col(name), sql: name, type, samples, failures: [] };
}

/** Only the shape, of a step or anything else that has one. */
export function shapeOf({ columns, ordered, grouped }: Shape): Shape {
  return { columns, ordered, grouped };
}

export function leavesOf({ columns }: Shape): Term[] {
  return columns.filter(isPlain).map(termOf);
}

export function termsOver(random: Random, shape: Shape): Terms {
  return new Terms(random, leavesOf(shape));
}

/** Makes names that the shape does not have. */
export function freshName({ columns }: Shape, index: number): string {
  return `c${Math.max(...columns.map(({ name }) => Number(name.slice(1)))) + 1 + index}`;
}
