import { gatherBy, operandsOf } from '../aggregates.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../bound.js';
import { columnReference, columnsOf } from '../expressions.js';
import { mapInputs } from '../inputs.js';
import { constant } from '../literal-types.js';
import { type Definition, passThrough, project } from '../projections.js';
import { rewriteTrees, share } from '../shared.js';
import { BOOL, type Field, INT32 } from '../types.js';
import { branchKey, branchOf } from './branches.js';
import { Grouping, type Result } from './grouping.js';

/**
 * Turns the aggregates whose state grows into steps that spill. A plan cannot run without this. It follows the rules of
 * the optimiser, so that they meet each grouping whole, and an aggregate that nothing uses costs no branch.
 */
export function lowerAggregates(root: BoundPlan): BoundPlan {
  function lower(plan: BoundPlan): BoundPlan {
    const step = mapInputs(plan, lower);
    return step.op === 'aggregate' ? lowerStep(step) : step;
  }
  return rewriteTrees(root, lower);
}

function lowerStep(step: BoundStep<'aggregate'>): BoundPlan {
  const fields = step.schema.slice(step.keys.length);
  const results = step.aggregates.map((aggregate, index): Result => ({ aggregate, field: fields[index]! }));
  const branches = gatherBy(results, ({ aggregate }) => branchKey(aggregate));
  if (branches.length === 0) return step;
  if (branches.length === 1) return branchOf(Grouping.of(step), results);

  // Each branch puts out a row for every group, with null for the results of the others. A last grouping joins those rows.
  const grouping = Grouping.of(step, share(usedColumns(step)));
  const tag: Field = { name: grouping.freshName('branch'), type: INT32, nullable: false };
  const inputs = branches.map((own, index) => {
    const branch = branchOf(grouping, own);
    const made = new Map(passThrough(branch.schema));
    const columns = step.schema.map(({ name, type }): Definition => [name, made.get(name) ?? constant(null, type)]);
    return project(branch, [...columns, [tag.name, constant(String(index), INT32)]]);
  });
  const sparse = fields.map((field) => ({ ...field, nullable: true }));
  const union: BoundPlan = { op: 'union', inputs, schema: [...step.schema.slice(0, step.keys.length), ...sparse, tag] };
  const picks = results.map((result, index): Result => {
    const source = constant(String(branches.findIndex((own) => own.includes(result))), INT32);
    const where: BoundExpression = {
      op: 'compare',
      how: 'eq',
      args: [columnReference(tag), source],
      type: BOOL,
      nullable: false,
    };
    const aggregate: BoundAggregate = {
      fn: 'first',
      input: columnReference(sparse[index]!),
      where,
      type: result.field.type,
    };
    return { aggregate, field: result.field };
  });
  return grouping.over(union).aggregate(picks);
}

/** The step's input without the columns that only earlier steps needed, since all its rows are about to be set aside. */
function usedColumns({ input, keys, aggregates }: BoundStep<'aggregate'>): BoundPlan {
  const names = new Set([...keys, ...aggregates.flatMap(operandsOf)].flatMap((operand) => [...columnsOf(operand)]));
  const used = input.schema.filter(({ name }) => names.has(name));
  return used.length < input.schema.length && input.op !== 'shared' ? project(input, passThrough(used)) : input;
}
