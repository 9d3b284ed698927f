// A stream that ends before its first row never shows its columns. So that the steps after it give an empty result and
// not "no such column", it is assumed to have whichever columns they name.
import type { Demand } from './demand.js';
import { type DataType, type Field, namesOf, type Schema } from './types.js';

const ASSUMED: DataType = { kind: 'null', assumed: true };

export function isAssumed({ type }: Field): boolean {
  return type.kind === 'null' && type.assumed === true;
}

/** The known columns of an input without rows, and a column of nulls for each other name that is asked for. */
export function assumeColumns(known: Schema, { named }: Demand): Schema {
  const names = namesOf(known);
  const missing = [...named].filter((name) => !names.has(name));
  return [...known, ...missing.map((name) => ({ name, type: ASSUMED, nullable: true }))];
}
