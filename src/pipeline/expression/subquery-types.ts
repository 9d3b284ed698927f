import type { Choices } from '../typing/name-types.js';
import type { ColumnType, Mistake, Unless } from '../typing/value-types.js';
import type { Expression } from './expression.js';

/** A `Pipeline<Row>`, by the one property that tells its rows. The class takes expressions, so they cannot name it. */
export interface PipelineOf<Row> {
  readonly '~row': Row;
}

/** The only column of a pipeline, as an operand. */
export type OnlyColumn<Row> = Expression<ColumnType<Row[keyof Row]>>;

/** Rejects a pipeline that is known to have several columns. */
export type OneColumn<Row, Caller extends string = 'isIn'> = Unless<
  [Choices<keyof Row>] extends [never]
    ? never
    : string extends keyof Row
      ? never
      : Mistake<`${Caller}() needs a pipeline of one column`>
>;
