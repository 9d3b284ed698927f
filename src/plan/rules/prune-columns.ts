import type { BoundAggregate, BoundExpression, BoundPlan, BoundStep } from '../bound.js';
import { columnsOf } from '../expressions.js';
import { definitionsOf, passThrough, project } from '../projections.js';
import { INTEGER, type Schema } from '../types.js';

type Names = ReadonlySet<string>;

/** Removes the columns and aggregates that the result does not depend on, all the way down to the scans. */
export function pruneColumns(plan: BoundPlan): BoundPlan {
  return prune(plan, new Set(plan.schema.map(({ name }) => name)));
}

/** The result has the `needed` columns, and perhaps some that its own steps use. */
function prune(plan: BoundPlan, needed: Names): BoundPlan {
  switch (plan.op) {
    case 'scan':
      return { ...plan, schema: only(needed, plan.schema) };
    case 'filter':
      return withInput(plan, prune(plan.input, including(needed, [plan.condition])));
    case 'limit':
      return withInput(plan, prune(plan.input, needed));
    case 'sort': {
      const carried = including(
        needed,
        plan.keys.map((key) => key.expression),
      );
      // A sort holds every row, so columns that only an earlier step needed are worth dropping first.
      const input = prune(plan.input, carried);
      const schema = only(carried, input.schema);
      return withInput(plan, schema.length < input.schema.length ? project(input, passThrough(schema)) : input);
    }
    case 'project': {
      const definitions = definitionsOf(plan).filter(([name]) => needed.has(name));
      const expressions = definitions.map(([, expression]) => expression);
      return project(prune(plan.input, including([], expressions)), definitions);
    }
    case 'aggregate':
      return pruneAggregate(plan, needed);
  }
}

function pruneAggregate(plan: BoundStep<'aggregate'>, needed: Names): BoundPlan {
  const keyFields = plan.schema.slice(0, plan.keys.length);
  const results = plan.aggregates
    .map((aggregate, index) => ({ aggregate, field: plan.schema[plan.keys.length + index]! }))
    .filter(({ field }) => needed.has(field.name));
  if (keyFields.length === 0 && results.length === 0) {
    // The one result row still needs a column to exist in, and a count reads none.
    const aggregate: BoundAggregate = { fn: 'count', type: INTEGER };
    results.push({ aggregate, field: { name: 'count', type: INTEGER, nullable: false } });
  }
  const inputs = results.flatMap(({ aggregate }) => aggregate.input ?? []);
  return {
    ...plan,
    input: prune(plan.input, including([], [...plan.keys, ...inputs])),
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
