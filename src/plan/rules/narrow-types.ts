import type { BoundExpression, BoundPlan } from '../bound.js';
import { definitionsOf, project } from '../projections.js';
import type { DataType, Schema } from '../types.js';
import { type ColumnUsage, narrow, noteUsage, SHAPE } from '../usage.js';

/**
 * Narrows the nested types of each scan to the parts that the result depends on. What is used travels down the plan, and
 * the narrower types travel back up.
 */
export function narrowTypes(plan: BoundPlan): BoundPlan {
  return narrowStep(plan, new Map(plan.schema.map(({ name }) => [name, 'whole'])));
}

/** The result has at least the `needed` parts of each column. */
function narrowStep(plan: BoundPlan, needed: ColumnUsage): BoundPlan {
  switch (plan.op) {
    case 'scan': {
      const used = including(needed, plan.filters);
      const filters = plan.filters.map((filter) =>
        retype(filter, (column) => narrow(column, used.get(column.name)).type),
      );
      return { ...plan, filters, schema: plan.schema.map((field) => narrow(field, used.get(field.name))) };
    }
    case 'filter': {
      const input = narrowStep(plan.input, including(needed, [plan.condition]));
      return { ...plan, input, schema: input.schema, condition: retype(plan.condition, typesIn(input.schema)) };
    }
    case 'limit': {
      const input = narrowStep(plan.input, needed);
      return { ...plan, input, schema: input.schema };
    }
    case 'sort': {
      const expressions = plan.keys.map((key) => key.expression);
      const input = narrowStep(plan.input, including(needed, expressions));
      const types = typesIn(input.schema);
      const keys = plan.keys.map((key) => ({ ...key, expression: retype(key.expression, types) }));
      return { ...plan, input, schema: input.schema, keys };
    }
    case 'project': {
      const definitions = definitionsOf(plan);
      const used: ColumnUsage = new Map();
      for (const [name, expression] of definitions) noteUsage(used, expression, needed.get(name) ?? SHAPE);
      const input = narrowStep(plan.input, used);
      const types = typesIn(input.schema);
      return project(
        input,
        definitions.map(([name, expression]) => [name, retype(expression, types)]),
      );
    }
    case 'aggregate': {
      const used = including(new Map(), plan.keys);
      for (const { fn, input } of plan.aggregates) if (input) noteUsage(used, input, fn === 'count' ? SHAPE : 'whole');
      const input = narrowStep(plan.input, used);
      const types = typesIn(input.schema);
      const aggregates = plan.aggregates.map((aggregate) =>
        aggregate.input ? { ...aggregate, input: retype(aggregate.input, types) } : aggregate,
      );
      return { ...plan, input, keys: plan.keys.map((key) => retype(key, types)), aggregates };
    }
  }
}

function including(needed: ColumnUsage, expressions: readonly BoundExpression[]): ColumnUsage {
  const used = new Map(needed);
  for (const expression of expressions) noteUsage(used, expression, 'whole');
  return used;
}

type ColumnTypes = (column: BoundExpression & { op: 'column' }) => DataType;

function typesIn(schema: Schema): ColumnTypes {
  const types = new Map(schema.map(({ name, type }) => [name, type]));
  return ({ name }) => types.get(name)!;
}

/** The expression over columns of narrower types. Only `field` and `get` pass those on: all else uses whole values. */
function retype(expression: BoundExpression, types: ColumnTypes): BoundExpression {
  if (expression.op === 'literal') return expression;
  if (expression.op === 'column') {
    const type = types(expression);
    return type === expression.type ? expression : { ...expression, type };
  }
  const args = expression.args.map((argument) => retype(argument, types));
  if (args.every((argument, position) => argument === expression.args[position])) return expression;
  // `map` keeps the number of arguments, which its type does not show.
  return { ...expression, args, type: resultType(expression, args[0]!.type) } as BoundExpression;
}

function resultType(expression: BoundExpression, input: DataType): DataType {
  if (expression.op === 'field' && input.kind === 'struct') {
    return input.fields.find(({ name }) => name === expression.name)!.type;
  }
  if (expression.op === 'get' && input.kind === 'list') return input.item.type;
  if (expression.op === 'get' && input.kind === 'map') return input.value.type;
  return expression.type;
}
