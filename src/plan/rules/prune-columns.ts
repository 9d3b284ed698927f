import { INTEGER, namesOf, type Schema } from '../../types/data-type.js';
import { operandsOf } from '../bound/aggregates.js';
import { columnsOf } from '../bound/expressions.js';
import { expressionsOfJoin } from '../bound/joins.js';
import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../bound/plan.js';
import { definitionsOf, passThrough, project } from '../bound/projections.js';
import { rewriteForNeeds, type UseShared } from '../bound/shared.js';
import { carriedBy, expressionsOfWindow, resultsOf, windowStep } from '../bound/windows.js';
import { pruneReshaping } from './reshaping.js';

type Names = ReadonlySet<string>;

/** Removes the columns and aggregates that the result does not depend on, all the way down to the scans. */
export function pruneColumns(plan: BoundPlan): BoundPlan {
  const unite = (needs: readonly Names[]): Names => new Set(needs.flatMap((names) => [...names]));
  return rewriteForNeeds(plan, namesOf(plan.schema), unite, pruneExactly);
}

/** For the input of a step that holds rows, where the columns that only an earlier step needed are worth dropping. */
function pruneExactly(plan: BoundPlan, needed: Names, use: UseShared<Names>): BoundPlan {
  const pruned = prune(plan, needed, use);
  const schema = only(needed, pruned.schema);
  return schema.length < pruned.schema.length ? project(pruned, passThrough(schema)) : pruned;
}

/** The result has the `needed` columns, and perhaps some that its own steps use. */
function prune(plan: BoundPlan, needed: Names, use: UseShared<Names>): BoundPlan {
  switch (plan.op) {
    case 'scan':
      return { ...plan, schema: only(needed, plan.schema) };
    case 'filter':
      return withInput(plan, prune(plan.input, including(needed, [plan.condition]), use));
    case 'expand':
    case 'if empty':
    case 'explode':
    case 'sample':
      return pruneReshaping(plan, needed, (names) => prune(plan.input, names, use));
    case 'limit':
      return withInput(plan, prune(plan.input, needed, use));
    case 'sort': {
      const keys = plan.keys.map((key) => key.expression);
      return withInput(plan, pruneExactly(plan.input, including(needed, keys), use));
    }
    case 'project': {
      const definitions = definitionsOf(plan).filter(([name]) => needed.has(name));
      const expressions = definitions.map(([, expression]) => expression);
      return project(prune(plan.input, including([], expressions), use), definitions);
    }
    case 'aggregate':
      return pruneAggregate(plan, needed, use);
    case 'window': {
      const results = resultsOf(plan).filter(({ field }) => needed.has(field.name));
      if (results.length === 0) return prune(plan.input, needed, use);
      const carried = only(needed, carriedBy(plan));
      const used = including(
        namesOf(carried),
        results.flatMap(({ window }) => expressionsOfWindow(window)),
      );
      return windowStep(pruneExactly(plan.input, used, use), carried, results);
    }
    case 'join':
    case 'ordered join':
      return pruneJoin(plan, needed, use);
    case 'union': {
      const isNeeded = (_: unknown, position: number): boolean => needed.has(plan.schema[position]!.name);
      const inputs = plan.inputs.map((input) => pruneExactly(input, namesOf(input.schema.filter(isNeeded)), use));
      return { ...plan, inputs, schema: only(needed, plan.schema) };
    }
    case 'shared':
      return use(plan, needed);
  }
}

function pruneJoin(plan: BoundStep<'join' | 'ordered join'>, needed: Names, use: UseShared<Names>): BoundPlan {
  const schema = only(needed, plan.schema);
  const onLeft = namesOf(plan.left.schema);
  if (plan.type === 'mark' && schema.every(({ name }) => onLeft.has(name))) return prune(plan.left, needed, use);
  const used = including(needed, expressionsOfJoin(plan));
  const pruneSide = (side: BoundPlan): BoundPlan => pruneExactly(side, namesOf(only(used, side.schema)), use);
  return { ...plan, schema, left: pruneSide(plan.left), right: pruneSide(plan.right) };
}

function pruneAggregate(plan: BoundStep<'aggregate'>, needed: Names, use: UseShared<Names>): BoundPlan {
  const keyFields = plan.schema.slice(0, plan.keys.length);
  const results = plan.aggregates
    .map((aggregate, index) => ({ aggregate, field: plan.schema[plan.keys.length + index]! }))
    .filter(({ field }) => needed.has(field.name));
  if (keyFields.length === 0 && results.length === 0) {
    // The one result row still needs a column to exist in, and a count reads none.
    const aggregate: BoundAggregate = { fn: 'count', type: INTEGER };
    results.push({ aggregate, field: { name: 'count', type: INTEGER, nullable: false } });
  }
  const inputs = results.flatMap(({ aggregate }) => operandsOf(aggregate));
  return {
    ...plan,
    input: prune(plan.input, including([], [...plan.keys, ...inputs]), use),
    aggregates: results.map(({ aggregate }) => aggregate),
    schema: [...keyFields, ...results.map(({ field }) => field)],
  };
}

function withInput(step: BoundStep<'filter' | 'limit' | 'sort'>, input: BoundPlan): BoundPlan {
  return { ...step, input, schema: input.schema };
}

function including(names: Iterable<string>, expressions: readonly BoundExpression[]): Names {
  return new Set([...names, ...expressions.flatMap((expression) => [...columnsOf(expression)])]);
}

function only(names: Names, schema: Schema): Schema {
  return schema.filter(({ name }) => names.has(name));
}
