import { describeValue, excerpt, invalidPlan, isPlainObject } from '../../errors/messages.js';
import { formatInstant } from '../../types/iso-text.js';

/** The ticks in a second of an `instant` literal. */
export const NANOSECONDS_PER_SECOND = 1_000_000_000n;

/** Text that `Number` reads back as the very same double. */
export function floatText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

/** Captures a JavaScript value, so that changing a `Date` or an array afterwards does not change the plan. */
export function toLiteral(value: unknown): Literal {
  if (value === null) return { kind: 'null' };
  if (typeof value === 'boolean') return { kind: 'bool', value };
  if (typeof value === 'number') return { kind: 'number', value: floatText(value) };
  if (typeof value === 'bigint') return { kind: 'bigint', value: String(value) };
  if (typeof value === 'string') return textLiteral(value);
  if (value instanceof Date) return { kind: 'instant', value: String(nanosecondsOf(value)) };
  if (value instanceof Uint8Array) return { kind: 'bytes', value: Buffer.from(value).toString('hex') };
  throw invalidPlan(`Cannot use ${describeValue(value)} as a value. ${adviceFor(value)}`);
}

function adviceFor(value: unknown): string {
  if (Array.isArray(value))
    return 'To make a list, use list(...items). To test for any of several values, use .isIn().';
  if (isPlainObject(value)) return 'To make a struct, use struct({ ... }).';
  if (typeof value === 'object' && value !== null && 'scalar' in value)
    return "For a pipeline's one value, use its scalar().";
  return 'Use a number, bigint, string, boolean, Date, Uint8Array or null.';
}

function textLiteral(value: string): Literal {
  if (/\p{Surrogate}/u.test(value)) {
    throw invalidPlan(`The text ${describeValue(value)} holds half of a surrogate pair, which UTF-8 cannot store.`);
  }
  return { kind: 'text', value };
}

/** Timestamps in rows carry their digits below the millisecond, and must find their own row again. */
function nanosecondsOf(date: Date): bigint {
  if (Number.isNaN(date.getTime())) throw invalidPlan('Cannot use an invalid Date as a value.');
  if ('epochNanoseconds' in date && typeof date.epochNanoseconds === 'bigint') return date.epochNanoseconds;
  return BigInt(date.getTime()) * 1_000_000n;
}

/** The literal as a message names it, such as `the text "north"`. */
export function describeLiteral(literal: Literal): string {
  switch (literal.kind) {
    case 'null':
      return 'null';
    case 'bool':
      return `the boolean ${literal.value}`;
    case 'number':
    case 'bigint':
      return `the ${literal.kind} ${excerpt(literal.value)}`;
    case 'text':
      return `the text ${describeValue(literal.value)}`;
    case 'instant':
      return `the Date ${formatInstant({ numerator: BigInt(literal.value), denominator: NANOSECONDS_PER_SECOND })}Z`;
    case 'bytes':
      return `the bytes 0x${excerpt(literal.value)}`;
  }
}

/** A value as the user gave it, in a form that survives JSON. It gets a type from what it stands beside. */
export type Literal =
  | { readonly kind: 'null' }
  | { readonly kind: 'bool'; readonly value: boolean }
  /** Text that `Number` reads back exactly. */
  | { readonly kind: 'number'; readonly value: string }
  | { readonly kind: 'bigint'; readonly value: string }
  | { readonly kind: 'text'; readonly value: string }
  /** Nanoseconds since the epoch. */
  | { readonly kind: 'instant'; readonly value: string }
  /** Lower-case hex. */
  | { readonly kind: 'bytes'; readonly value: string };
