import type { Schema } from '../../types/data-type.js';
import { columnReference } from './expressions.js';
import type { BoundExpression, BoundPlan, BoundStep } from './plan.js';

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

/** The definitions that pass these columns on as they are. */
export function passThrough(schema: Schema): Definition[] {
  return schema.map((field) => [field.name, columnReference(field)]);
}

/** A projection's columns, by name. */
export function definitionsOf({ schema, expressions }: BoundStep<'project'>): Definition[] {
  return schema.map(({ name }, index) => [name, expressions[index]!]);
}
