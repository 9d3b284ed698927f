import { type DataType, type Field, type Schema, sameType } from '../../types/data-type.js';
import { mapOperands, operandsOf } from '../bound/aggregates.js';
import { columnReference } from '../bound/expressions.js';
import { expressionsOfJoin } from '../bound/joins.js';
import type { BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { type Definition, definitionsOf, project } from '../bound/projections.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { type ColumnUsage, narrow, noteUsage, pin, SHAPE, unite } from '../bound/usage.js';
import { expressionsOfWindow, mapWindow } from '../bound/windows.js';
import { narrowReshaping } from './reshaping.js';

/**
 * Narrows the nested types of each scan to the parts that the result depends on. What is used travels down the plan, and
 * the narrower types travel back up.
 */
export function narrowTypes(plan: BoundPlan): BoundPlan {
  const everything: ColumnUsage = new Map(plan.schema.map(({ name }) => [name, 'whole']));
  return rewriteForNeeds(plan, everything, uniteAll, narrowStep);
}

function uniteAll(needs: readonly ColumnUsage[]): ColumnUsage {
  const united: ColumnUsage = new Map();
  for (const needed of needs) for (const [name, usage] of needed) united.set(name, unite(united.get(name), usage));
  return united;
}

/** The result has at least the `needed` parts of each column. */
function narrowStep(plan: BoundPlan, needed: ColumnUsage, use: UseShared<ColumnUsage>): BoundPlan {
  switch (plan.op) {
    case 'scan': {
      const used = including(needed, plan.filters);
      const filters = plan.filters.map((filter) =>
        retype(filter, (column) => narrow(column, used.get(column.name)).type),
      );
      return { ...plan, filters, schema: plan.schema.map((field) => narrow(field, used.get(field.name))) };
    }
    case 'filter': {
      const input = narrowStep(plan.input, including(needed, [plan.condition]), use);
      return { ...plan, input, schema: input.schema, condition: retype(plan.condition, typesIn(input.schema)) };
    }
    case 'expand':
    case 'if empty':
    case 'explode':
    case 'sample':
      return narrowReshaping(plan, needed, (used) => narrowStep(plan.input, used, use));
    case 'limit': {
      const input = narrowStep(plan.input, needed, use);
      return { ...plan, input, schema: input.schema };
    }
    case 'sort': {
      const expressions = plan.keys.map((key) => key.expression);
      const input = narrowStep(plan.input, including(needed, expressions), use);
      const types = typesIn(input.schema);
      const keys = plan.keys.map((key) => ({ ...key, expression: retype(key.expression, types) }));
      return { ...plan, input, schema: input.schema, keys };
    }
    case 'project': {
      const definitions = definitionsOf(plan);
      const used: ColumnUsage = new Map();
      for (const [name, expression] of definitions) noteUsage(used, expression, needed.get(name) ?? SHAPE);
      const input = narrowStep(plan.input, used, use);
      const types = typesIn(input.schema);
      return project(
        input,
        definitions.map(([name, expression]) => [name, retype(expression, types)]),
      );
    }
    case 'aggregate': {
      const used = including(new Map(), plan.keys);
      for (const aggregate of plan.aggregates)
        for (const operand of operandsOf(aggregate))
          noteUsage(used, operand, aggregate.fn === 'count' ? SHAPE : 'whole');
      const input = narrowStep(plan.input, used, use);
      const types = typesIn(input.schema);
      const aggregates = plan.aggregates.map((aggregate) =>
        mapOperands(aggregate, (operand) => retype(operand, types)),
      );
      return { ...plan, input, keys: plan.keys.map((key) => retype(key, types)), aggregates };
    }
    case 'window': {
      const input = narrowStep(plan.input, including(needed, plan.windows.flatMap(expressionsOfWindow)), use);
      const types = typesIn([...plan.schema, ...input.schema]);
      const windows = plan.windows.map((window) => mapWindow(window, (expression) => retype(expression, types)));
      return { ...plan, input, windows, schema: plan.schema.map((field) => ({ ...field, type: types(field) })) };
    }
    case 'join':
    case 'ordered join':
      return narrowJoin(plan, needed, use);
    case 'union':
      return narrowUnion(plan, needed, use);
    case 'shared':
      return use(plan, needed);
  }
}

function narrowJoin<Step extends BoundStep<'join' | 'ordered join'>>(
  plan: Step,
  needed: ColumnUsage,
  use: UseShared<ColumnUsage>,
): Step {
  const used = including(needed, expressionsOfJoin(plan));
  const [left, right] = [narrowStep(plan.left, used, use), narrowStep(plan.right, used, use)];
  // The join's own schema comes first, as only it has the mark.
  const types = typesIn([...plan.schema, ...left.schema, ...right.schema]);
  return {
    ...plan,
    left,
    right,
    schema: plan.schema.map((field) => ({ ...field, type: types(field) })),
    keys: plan.keys.map((pair) => ({ ...pair, left: retype(pair.left, types), right: retype(pair.right, types) })),
    ...(plan.where && { where: retype(plan.where, types) }),
  };
}

/** An input may have more parts than were asked of it, and sheds them, so that all have the same types. */
function narrowUnion(plan: BoundStep<'union'>, needed: ColumnUsage, use: UseShared<ColumnUsage>): BoundPlan {
  const usages = plan.schema.map(({ name, type }) => pin(type, needed.get(name)));
  const schema = plan.schema.map((field, position) => narrow(field, usages[position]));
  const inputs = plan.inputs.map((original) => {
    const input = narrowStep(original, new Map(original.schema.map(({ name }, at) => [name, usages[at]!])), use);
    const columns = input.schema.map((field, position): Definition => {
      const [column, { type }] = [columnReference(field), schema[position]!];
      const shed: BoundExpression = { op: 'cast', args: [column], lenient: true, type, nullable: field.nullable };
      return [field.name, sameType(field.type, type) ? column : shed];
    });
    return columns.some(([, { op }]) => op === 'cast') ? project(input, columns) : input;
  });
  return { ...plan, inputs, schema };
}

function including(needed: ColumnUsage, expressions: readonly BoundExpression[]): ColumnUsage {
  const used = new Map(needed);
  for (const expression of expressions) noteUsage(used, expression, 'whole');
  return used;
}

type ColumnTypes = (column: Field) => DataType;

function typesIn(schema: Schema): ColumnTypes {
  const types = new Map(schema.map(({ name, type }) => [name, type]));
  return ({ name }) => types.get(name)!;
}

/** The expression over columns of narrower types. Only `field` and `get` pass those on: all else uses whole values. */
function retype(expression: BoundExpression, types: ColumnTypes): BoundExpression {
  if (expression.op === 'literal' || expression.op === 'ordinal') return expression;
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
