import { INTEGER, namesOf, type Schema } from '../../types/data-type.js';
import { aggregatesOf, groupBy, keysOf, operandsOf } from '../bound/aggregates.js';
import { columnsOf } from '../bound/expressions.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep, UnaryNode } from '../bound/plan.js';
import { definitionsOf, passThrough, project, withOnly } from '../bound/projections.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { resultsOf, windowStep } from '../bound/windows.js';
import { carriedBy, definitionOf, expressionsOf } from '../nodes/definitions.js';

type Names = ReadonlySet<string>;

/** Removes the columns and aggregates that the result does not depend on, all the way down to the scans. */
export function pruneColumns(plan: BoundPlan): BoundPlan {
  const unite = (needs: readonly Names[]): Names => new Set(needs.flatMap((names) => [...names]));
  return rewriteForNeeds(plan, namesOf(plan.schema), unite, pruneExactly);
}

/** For the input of a step that holds rows, where the columns that only an earlier step needed are worth dropping. */
function pruneExactly(plan: BoundPlan, needed: Names, use: UseShared<Names>): BoundPlan {
  const pruned = prune(plan, needed, use);
  return withOnly(pruned, only(needed, pruned.schema));
}

/** The result has the `needed` columns, and perhaps some that its own steps use. */
function prune(plan: BoundPlan, needed: Names, use: UseShared<Names>): BoundPlan {
  switch (plan.op) {
    case 'scan':
      return { ...plan, schema: only(needed, plan.schema) };
    case 'if empty': {
      const schema = only(needed, plan.schema);
      const rows = plan.rows.map((row) => row.filter((_, position) => needed.has(plan.schema[position]!.name)));
      return { ...plan, input: project(prune(plan.input, namesOf(schema), use), passThrough(schema)), rows, schema };
    }
    case 'project': {
      const definitions = definitionsOf(plan).filter(([name]) => needed.has(name));
      const expressions = definitions.map(([, expression]) => expression);
      return project(prune(plan.input, columnsOf(expressions), use), definitions);
    }
    case 'aggregate':
      return pruneAggregate(plan, needed, use);
    case 'window': {
      const results = resultsOf(plan).filter(({ field }) => needed.has(field.name));
      if (results.length === 0) return prune(plan.input, needed, use);
      return pruneInput(windowStep(plan.input, carriedBy(plan), results), needed, use);
    }
    case 'join':
    case 'ordered join':
      return pruneJoin(plan, needed, use);
    case 'union': {
      const isNeeded = (_: unknown, position: number): boolean => needed.has(plan.schema[position]!.name);
      const inputs = plan.inputs.map((input) => pruneExactly(input, namesOf(input.schema.filter(isNeeded)), use));
      return { ...plan, inputs, schema: only(needed, plan.schema) };
    }
    case 'outputs':
      return { ...plan, inputs: plan.inputs.map((input) => pruneExactly(input, namesOf(input.schema), use)) };
    case 'shared':
      return use(plan, needed);
    default:
      return pruneInput(plan, needed, use);
  }
}

/** The step with all the columns that it makes, over an input with those that it reads or must carry. */
function pruneInput(step: UnaryNode, needed: Names, use: UseShared<Names>): BoundPlan {
  const carriesAll = definitionOf(step).carried === 'all';
  const carried = carriedBy(step);
  const kept = carriesAll ? needed : namesOf(only(needed, carried));
  const used = including(step.op === 'explode' ? new Set(kept).add(step.column) : kept, expressionsOf(step));
  const input = (step.op === 'sort' || step.op === 'window' ? pruneExactly : prune)(step.input, used, use);
  const schema = carriesAll ? input.schema : [...only(needed, carried), ...step.schema.slice(carried.length)];
  return { ...step, input, schema };
}

function pruneJoin(plan: BoundStep<'join' | 'ordered join'>, needed: Names, use: UseShared<Names>): BoundPlan {
  const schema = only(needed, plan.schema);
  const onLeft = namesOf(plan.left.schema);
  if (plan.type === 'mark' && schema.every(({ name }) => onLeft.has(name))) return prune(plan.left, needed, use);
  const used = including(needed, expressionsOf(plan));
  const pruneSide = (side: BoundPlan): BoundPlan => pruneExactly(side, namesOf(only(used, side.schema)), use);
  return { ...plan, schema, left: pruneSide(plan.left), right: pruneSide(plan.right) };
}

function pruneAggregate(plan: BoundStep<'aggregate'>, needed: Names, use: UseShared<Names>): BoundPlan {
  const results = aggregatesOf(plan).filter(({ field }) => needed.has(field.name));
  if (plan.keys.length === 0 && results.length === 0) {
    // The one result row still needs a column to exist in, and a count reads none.
    const aggregate: BoundAggregate = { fn: 'count', type: INTEGER };
    results.push({ aggregate, field: { name: 'count', type: INTEGER, nullable: false } });
  }
  const used = columnsOf([...plan.keys, ...results.flatMap(({ aggregate }) => operandsOf(aggregate))]);
  return { ...plan, ...groupBy(prune(plan.input, used, use), keysOf(plan), results) };
}

function including(names: Names, expressions: readonly BoundExpression[]): Names {
  return expressions.length === 0 ? names : new Set([...names, ...columnsOf(expressions)]);
}

function only(names: Names, schema: Schema): Schema {
  return schema.filter(({ name }) => names.has(name));
}
