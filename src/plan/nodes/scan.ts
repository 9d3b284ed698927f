import { quote } from '../../errors/spillway-error.js';
import type { DataType } from '../../types/data-type.js';
import { formatExpression, formatName } from '../bound/format-expression.js';
import type { BoundStep } from '../bound/plan.js';
import { orderAcross, passThrough } from '../bound/projections.js';
import { fieldsIn } from '../bound/scan-fields.js';
import { type ColumnEstimate, widthOf } from '../estimates/estimate.js';
import { afterConditions } from '../estimates/selectivity.js';
import { list, type NodeDefinition } from './definition.js';

/** What a stream counts as: so many that a join order keeps it out of build sides. */
const STREAM_ROWS = 1e10;

export const SCAN: NodeDefinition<BoundStep<'scan'>> = {
  mapExpressions: (step, map) => ({ ...step, filters: step.filters.map(map) }),
  followsInput: true,
  seesOrder: () => false,
  sortedBy: ({ schema, order = [] }) => orderAcross(passThrough(schema), order),
  estimate(step, _, sources) {
    const statistics = sources[step.source]?.statistics;
    const rows = Math.max(statistics?.rows ?? STREAM_ROWS, 1);
    const columns = new Map<string, ColumnEstimate>();
    for (const { name, type } of [...step.schema, ...step.filters.flatMap(fieldsIn)]) {
      const known = statistics?.columns.get(name);
      columns.set(name, { ...known, width: known?.width ?? widthOf(type), most: rows, table: step });
    }
    return afterConditions({ rows, known: statistics !== undefined, columns }, step.filters);
  },
  describe: ({ label, subplan, schema, filters, limit }) => [
    subplan ? label : `Scan ${quote(label)}`,
    `columns: ${list(schema.flatMap(({ name, type }) => leafPaths(formatName(name), type)))}`,
    ...filters.map((filter) => `filter: ${formatExpression(filter)}`),
    ...(limit === undefined ? [] : [`limit: ${limit}`]),
  ],
};

/** The paths to the flat values in a column, such as `items[].price`. */
function leafPaths(path: string, type: DataType): string[] {
  if (type.kind === 'list') return leafPaths(`${path}[]`, type.item.type);
  if (type.kind === 'map')
    return [...leafPaths(`${path}[key]`, type.key), ...leafPaths(`${path}[value]`, type.value.type)];
  if (type.kind === 'struct' && type.fields.length > 0) {
    return type.fields.flatMap((field) => leafPaths(`${path}.${formatName(field.name)}`, field.type));
  }
  if (type.kind === 'variant' && type.paths) return type.paths.map((keys) => [path, ...keys.map(formatName)].join('.'));
  return [path];
}
