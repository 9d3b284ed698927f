// A column or a field that files disagree on, or that has a type that is not supported, must fail only the runs that
// read it. So it keeps its place in the table's schema, with a type that carries the error as plain data.
import { type ErrorCode, SpillwayError } from '../errors/spillway-error.js';
import { BINARY, type DataType, isNested } from './data-type.js';
import { findType } from './nested-types.js';

type MarkedType = DataType & { readonly unreadable?: { readonly code: ErrorCode; readonly message: string } };

/**
 * The type of values that cannot be read. Steps that only pass them on see it as `like`. That is never `null`, which
 * the planner would replace with a constant instead of reading it.
 */
export function unreadable({ code, message }: SpillwayError, like: DataType = BINARY): DataType {
  const type: MarkedType = {
    ...(isNested(like) || like.kind === 'null' ? BINARY : like),
    unreadable: { code, message },
  };
  return type;
}

export function isUnreadable(type: MarkedType): boolean {
  return type.unreadable !== undefined;
}

/** Why values of the type cannot be read, whatever may hold for its parts. */
export function faultOf(type: MarkedType): SpillwayError | undefined {
  return type.unreadable && new SpillwayError(type.unreadable.code, type.unreadable.message);
}

/** Fails if the type, or any part of it, cannot be read. */
export function checkReadable(type: DataType): void {
  const part = findType(type, isUnreadable);
  if (part) throw faultOf(part);
}
