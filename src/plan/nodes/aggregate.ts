import { equalsAreAlike } from '../../types/nested-types.js';
import { aggregatesOf, choosesRow, formatAggregate, keysOf, mapOperands } from '../bound/aggregates.js';
import { formatName } from '../bound/format-expression.js';
import type { BoundStep } from '../bound/plan.js';
import { factsAcross, formatDefinition, inline, NONE_CROSS } from '../bound/projections.js';
import { type ColumnEstimate, valuesOf, widthOf } from '../estimates/estimate.js';
import { BARRIER, list, type UnaryNodeDefinition } from './definition.js';

const PHASES = { partial: 'Partial aggregate', final: 'Final aggregate' };

export const AGGREGATE: UnaryNodeDefinition<BoundStep<'aggregate'>> = {
  ...BARRIER,
  mapExpressions: (step, map) => ({
    ...step,
    keys: step.keys.map(map),
    aggregates: step.aggregates.map((aggregate) => mapOperands(aggregate, map)),
  }),
  carried: () => [],
  followsInput: false,
  seesOrder: ({ aggregates }) => aggregates.some((aggregate) => choosesRow(aggregate) || aggregate.fn === 'list'),
  crossing(step, maxNodes) {
    // A condition on the keys alone keeps or drops whole groups. Without keys, even no input gives a row.
    const keys = keysOf(step).filter(([, key]) => equalsAreAlike(key.type));
    return step.keys.length > 0 ? inline(keys, maxNodes) : NONE_CROSS;
  },
  facts: ({ keys, schema }, ofInput) => factsAcross(keys, schema, ofInput),
  estimate(step, estimateOf) {
    const input = estimateOf(step.input);
    const keys = step.keys.map((key) => valuesOf(key, input));
    // The keys from one table have no more combinations than it has rows.
    const byTable = new Map<object, number>();
    for (const { table, distinct, most } of keys) {
      const before = byTable.get(table) ?? 1;
      byTable.set(table, Math.max(before, Math.min(before * (distinct ?? most), most)));
    }
    const combinations = [...byTable.values()].reduce((all, count) => all * count, 1);
    const rows = Math.min(combinations, input.rows);
    const columns = step.schema.map(({ name, type }, position): [string, ColumnEstimate] => {
      const key = keys[position];
      if (!key) return [name, { width: widthOf(type), most: rows, table: step }];
      return [name, keys.length === 1 && input.known ? { ...key, groups: rows } : key];
    });
    return { rows, known: input.known || keys.length === 0, columns: new Map(columns) };
  },
  describe(step) {
    const { keys, sorted, phase } = step;
    const title = phase ? PHASES[phase] : sorted ? 'Aggregate in order' : 'Aggregate';

    return [
      keys.length > 0 ? `${title} by ${list(keysOf(step).map(formatDefinition))}` : title,
      ...aggregatesOf(step).map(({ aggregate, field }) => `${formatAggregate(aggregate)} AS ${formatName(field.name)}`),
    ];
  },
};
