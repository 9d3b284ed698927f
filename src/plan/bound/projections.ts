import type { Schema } from '../../types/data-type.js';
import { mapParts } from '../mapping.js';
import { isWithin, sizeOf } from './conditions.js';
import { columnReference, columnsOf, replaceColumns } from './expressions.js';
import { formatExpression, formatName } from './format-expression.js';
import type { BoundExpression, BoundPlan, BoundSortKey, BoundStep, Projection } from './plan.js';

/** An output column of a projection. */
export type Definition = readonly [name: string, expression: BoundExpression];

/** The step that computes these columns from `input`. */
export function project(input: BoundPlan, definitions: readonly Definition[]): BoundStep<'project'> {
  return {
    op: 'project',
    input,
    expressions: definitions.map(([, expression]) => expression),
    schema: definitions.map(([name, { type, nullable }]) => ({ name, type, nullable })),
  };
}

/** The definitions that pass these columns on as they are, or under new names. */
export function passThrough(schema: Schema, newName = (name: string): string => name): Definition[] {
  return schema.map((field) => [newName(field.name), columnReference(field)]);
}

/** The plan with just these of its columns, in this order. It gets a projection only if it needs one. */
export function withOnly(plan: BoundPlan, schema: Schema): BoundPlan {
  const fits = plan.schema.every(({ name }, position) => name === schema[position]?.name);
  return fits ? plan : project(plan, passThrough(schema));
}

/** A projection's columns, by name. */
export function definitionsOf({ schema, expressions }: BoundStep<'project'>): Definition[] {
  return schema.map(({ name }, index) => [name, expressions[index]!]);
}

/** The definition as `explain` shows it. */
export function formatDefinition([name, expression]: Definition): string {
  const text = formatExpression(expression);
  return expression.op === 'column' && expression.name === name ? text : `${text} AS ${formatName(name)}`;
}

/** The condition as it reads below a step, or undefined if it cannot go there. */
export type Crossing = (condition: BoundExpression) => BoundExpression | undefined;

export const ALL_CROSS: Crossing = (condition) => condition;
export const NONE_CROSS: Crossing = () => undefined;

/** Rewrites a condition in terms of what its columns are computed from, unless it would grow past `maxNodes`. */
export function inline(definitions: readonly Definition[], maxNodes: number): Crossing {
  const columns = new Map(definitions);
  const sizes = new Map(definitions.map(([name, expression]) => [name, sizeOf(expression)]));
  return (condition) => {
    if (!isWithin(condition, columns)) return undefined;
    const inlinedSize = sizeOf(condition, (name) => sizes.get(name)!);
    return inlinedSize > Math.max(sizeOf(condition), maxNodes) ? undefined : replaceColumns(condition, columns);
  };
}

/** As many of the first keys as are made of columns that come out unchanged, under their new names. */
export function orderAcross(definitions: readonly Definition[], keys: readonly BoundSortKey[]): BoundSortKey[] {
  if (keys.length === 0) return [];
  const outputs = new Map(
    definitions.flatMap(([name, source]) =>
      source.op === 'column' ? [[source.name, columnReference({ ...source, name })] as const] : [],
    ),
  );
  const lost = keys.findIndex(({ expression }) => !isWithin(expression, outputs));
  const kept = keys.slice(0, lost < 0 ? keys.length : lost);
  return mapParts(kept, (key: BoundExpression) => replaceColumns(key, outputs));
}

/** The conditions, each on one column, whose columns come out unchanged, under their names in `schema`. */
export function factsAcross(sources: Projection, schema: Schema, facts: readonly BoundExpression[]): BoundExpression[] {
  return sources.flatMap((source, position) => {
    if (source.op !== 'column') return [];
    const own = facts.filter((fact) => columnsOf(fact).has(source.name));
    return own.map((fact) => replaceColumns(fact, new Map([[source.name, columnReference(schema[position]!)]])));
  });
}
