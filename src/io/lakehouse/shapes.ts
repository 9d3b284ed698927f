// A table's metadata is untrusted, so each part of it is checked for its shape as it is taken.
import { describeValue, isPlainObject } from '../../errors/messages.js';
import { SpillwayError } from '../../errors/spillway-error.js';

export type JsonObject = Readonly<Record<string, unknown>>;

export function damaged(problem: string): SpillwayError {
  return new SpillwayError('CORRUPT_DATA', `${problem}. The table's metadata is damaged.`);
}

/** `what` names a feature of a table format. */
export function unsupportedFeature(what: string, access: 'read' | 'write' = 'read'): SpillwayError {
  return new SpillwayError('UNSUPPORTED', `The table uses ${what}, which Spillway cannot ${access}.`);
}

function misshapen(value: unknown, what: string, wanted: string): SpillwayError {
  const isMissing = value === undefined || value === null;
  return damaged(isMissing ? `${what} is missing` : `${what} is ${describeValue(value)}, and not ${wanted}`);
}

export function asObject(value: unknown, what: string): JsonObject {
  if (isPlainObject(value)) return value;
  throw misshapen(value, what, 'an object');
}

export function asArray(value: unknown, what: string): readonly unknown[] {
  if (Array.isArray(value)) return value;
  throw misshapen(value, what, 'an array');
}

export function asText(value: unknown, what: string): string {
  if (typeof value === 'string') return value;
  throw misshapen(value, what, 'text');
}

/** A size, a count, a version or a field's id. */
export function asCount(value: unknown, what: string): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (typeof number === 'number' && Number.isSafeInteger(number) && number >= 0) return number;
  throw misshapen(value, what, 'a whole number of 0 or more');
}

/** Any 64-bit integer. */
export function asLong(value: unknown, what: string): bigint {
  if (typeof value === 'bigint' || (typeof value === 'number' && Number.isSafeInteger(value))) return BigInt(value);
  throw misshapen(value, what, 'a whole number');
}

export function asTexts(value: unknown, what: string): string[] {
  return asArray(value, what).map((item) => asText(item, `An item of ${what}`));
}

/** An optional object of texts, such as a table's properties. */
export function asProperties(value: unknown, what: string): Map<string, string> {
  const entries = Object.entries(asObject(value ?? {}, what));
  return new Map(entries.flatMap(([name, text]) => (typeof text === 'object' ? [] : [[name, String(text)]])));
}

/** An object's own property, so that a column may be named `constructor`. */
export function memberOf(object: unknown, name: string): unknown {
  return typeof object === 'object' && object !== null && Object.hasOwn(object, name)
    ? Reflect.get(object, name)
    : undefined;
}
