import { invalidPlan, suggest } from '../../../errors/messages.js';
import { quote } from '../../../errors/spillway-error.js';
import type { Schema } from '../../../types/data-type.js';
import type { ColumnsByName } from '../../bound/expressions.js';
import type { BoundExpression } from '../../bound/plan.js';
import { passThrough } from '../../bound/projections.js';
import type { LogicalCall } from '../../logical/plan.js';

/** What names, aggregates and windows mean where an expression stands. */
export interface Scope {
  column(name: string): BoundExpression;
  aggregate(call: LogicalCall<'aggregate'>): BoundExpression;
  window(call: LogicalCall<'window'>): BoundExpression;
  /** Only where there are groups. */
  grouping?(name: string): BoundExpression;
}

/** The scope of an expression that is computed for each row, where an aggregate has no meaning. */
export function rowScope(schema: Schema): Scope {
  return scopeOf(new Map(passThrough(schema)));
}

/** As `rowScope`, for columns that the caller may go on adding to. */
export function scopeOf(columns: ColumnsByName): Scope {
  return {
    column(name) {
      const column = columns.get(name);
      if (column) return column;
      throw invalidPlan(`No column ${quote(name)}. ${suggest(name, [...columns.keys()])}`);
    },
    aggregate({ fn }) {
      throw invalidPlan(
        `${fn}() is an aggregate. Compute it in agg(), and use its column in the steps after that. ` +
          'To compare each row with it, use that pipeline as a value: agg({ ... }).scalar().',
      );
    },
    window({ fn }) {
      throw invalidPlan(
        `${fn}().over() is a window. Compute it in derive(), and use its column in the steps after that.`,
      );
    },
  };
}
