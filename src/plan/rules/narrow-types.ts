import {
  childFields,
  type DataType,
  type Field,
  INT32,
  isNestedOrVariant,
  type Schema,
  sameType,
} from '../../types/data-type.js';
import { byName } from '../../types/declared-columns.js';
import { operandsOf } from '../bound/aggregates.js';
import { argumentsOf, columnReference, constant, mapArguments } from '../bound/expressions.js';
import { inputsOf, mapInputs, stepsBeneath } from '../bound/inputs.js';
import { parsesJson } from '../bound/json-calls.js';
import type { BoundExpression, BoundPlan, BoundStep, UnaryNode } from '../bound/plan.js';
import { type Definition, definitionsOf, project } from '../bound/projections.js';
import { fieldsIn } from '../bound/scan-fields.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { type ColumnUsage, narrow, narrowParsing, noteUsage, pin, SHAPE, unite } from '../bound/usage.js';
import { carriedBy, definitionOf, expressionsOf } from '../nodes/definitions.js';
import { postOrder } from '../post-order.js';

/**
 * Narrows the nested types of each scan to the parts that the result depends on. What is used travels down the plan,
 * and the narrower types travel back up.
 */
export function narrowTypes(plan: BoundPlan): BoundPlan {
  if (!postOrder([plan], stepsBeneath).some(readsParts)) return plan;
  return rewriteForNeeds(plan, allOf(plan.schema), uniteAll, narrowStep);
}

function readsParts(step: BoundPlan): boolean {
  if (expressionsOf(step).some(parsesJson)) return true;
  const hasParts = ({ type }: Field): boolean => isNestedOrVariant(type);
  return step.op === 'scan' && (step.schema.some(hasParts) || step.filters.flatMap(fieldsIn).some(hasParts));
}

function allOf(schema: Schema): ColumnUsage {
  return new Map(schema.map(({ name }) => [name, 'whole']));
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
        retype(narrowParsing(filter, used), (column) => narrow(column, used.get(column.name)).type),
      );
      return { ...plan, filters, schema: plan.schema.map((field) => narrow(field, used.get(field.name))) };
    }
    case 'project': {
      const used: ColumnUsage = new Map();
      for (const [name, expression] of definitionsOf(plan)) noteUsage(used, expression, needed.get(name) ?? SHAPE);
      const step = narrowInputs(plan, used, use);
      return project(step.input, definitionsOf(step));
    }
    case 'aggregate': {
      const used = including(new Map(), plan.keys);
      for (const aggregate of plan.aggregates)
        for (const operand of operandsOf(aggregate))
          noteUsage(used, operand, aggregate.fn === 'count' ? SHAPE : 'whole');
      return narrowInputs(plan, used, use);
    }
    case 'if empty':
      // Its literals have whole types.
      return narrowInputs(plan, allOf(plan.schema), use);
    case 'explode':
      return narrowExplode(plan, needed, use);
    case 'union':
      return narrowUnion(plan, needed, use);
    case 'outputs':
      return { ...plan, inputs: plan.inputs.map((input) => narrowStep(input, allOf(input.schema), use)) };
    case 'shared':
      return use(plan, needed);
    case 'join':
    case 'ordered join': {
      const join = narrowInputs(plan, including(needed, expressionsOf(plan)), use);
      return { ...join, schema: withTypes(join.schema, [...join.left.schema, ...join.right.schema]) };
    }
    default:
      return withCarriedTypes(narrowInputs(plan, including(needed, expressionsOf(plan)), use));
  }
}

/** The step, with its schema as it was, over inputs that have at least the `used` parts. */
function narrowInputs<Step extends BoundPlan>(plan: Step, used: ColumnUsage, use: UseShared<ColumnUsage>): Step {
  const step = mapInputs(plan, (input) => narrowStep(input, used, use));
  let fields: Map<string, Field> | undefined;
  const typeOf = ({ name }: Field): DataType => {
    fields ??= byName(inputsOf(step).flatMap(({ schema }) => schema));
    return fields.get(name)!.type;
  };
  // Neither map changes the kind of a step, which their types do not show.
  return definitionOf(step).mapExpressions(step, (expression) =>
    retype(narrowParsing(expression, used), typeOf),
  ) as Step;
}

function withCarriedTypes(step: UnaryNode): UnaryNode {
  const { input, schema } = step;
  if (definitionOf(step).carried === 'all') return { ...step, schema: input.schema };
  const carried = carriedBy(step);
  return { ...step, schema: [...withTypes(carried, input.schema), ...schema.slice(carried.length)] };
}

function narrowExplode(plan: BoundStep<'explode'>, needed: ColumnUsage, use: UseShared<ColumnUsage>): BoundPlan {
  const isList = ({ name }: Field): boolean => name === plan.column;
  const list = plan.input.schema.find(isList)!;
  const used = new Map(needed);
  used.delete(list.name);
  if (list.type.kind === 'list') {
    const item: BoundExpression = { op: 'get', args: [columnReference(list), constant('0', INT32)], ...list.type.item };
    noteUsage(used, item, needed.get(list.name) ?? SHAPE);
  } else used.set(list.name, 'whole');
  const step = withCarriedTypes(narrowInputs(plan, used, use));
  const { type } = childFields(step.input.schema.find(isList)!.type)[0]!;
  return { ...step, schema: withTypes(step.schema, [{ ...list, type }]) };
}

/** An input may have more parts than were asked of it, and drops them, so that all have the same types. */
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
  if (expressions.length === 0) return needed;
  const used = new Map(needed);
  for (const expression of expressions) noteUsage(used, expression, 'whole');
  return used;
}

/** The fields, with the types of those of the same name in `narrowed`. */
function withTypes(fields: Schema, narrowed: Schema): Schema {
  const known = byName(narrowed);
  return fields.map((field) => ({ ...field, type: (known.get(field.name) ?? field).type }));
}

/** The expression over columns of narrower types. Only `field` and `get` pass those on: all else uses whole values. */
function retype(expression: BoundExpression, types: (column: Field) => DataType): BoundExpression {
  if (expression.op === 'column') {
    const type = types(expression);
    return type === expression.type ? expression : { ...expression, type };
  }
  const node = mapArguments(expression, (argument) => retype(argument, types));
  return node === expression ? node : { ...node, type: resultType(node, argumentsOf(node)[0]!.type) };
}

function resultType(expression: BoundExpression, input: DataType): DataType {
  if (expression.op === 'field' && input.kind === 'struct') {
    return input.fields.find(({ name }) => name === expression.name)!.type;
  }
  if (expression.op === 'get' && input.kind === 'list') return input.item.type;
  if (expression.op === 'get' && input.kind === 'map') return input.value.type;
  return expression.type;
}
