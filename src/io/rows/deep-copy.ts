import { isDate, isMap, isUint8Array } from 'node:util/types';
import { PreciseDate } from './precise-date.js';

/** V8 keeps an array this short inside its heap. A longer one is cheaper to cut from the pool of `Buffer`. */
const SHORT_BYTES = 64;

/**
 * A value as it is now, for code that reads it after its owner may have changed it. It must not contain itself.
 * An object that no column holds is not copied, since it will be refused whatever it holds by then.
 */
export function deepCopy(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(deepCopy);
  if (value instanceof Uint8Array) return copyBytes(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype) return copyFields(value);
  if (value instanceof Date || isDate(value)) return copyDate(value);
  if (isUint8Array(value)) return copyBytes(value);
  if (isMap(value)) return new Map(Array.from(value, ([key, item]) => [deepCopy(key), deepCopy(item)]));
  if (Object.prototype.toString.call(value) !== '[object Object]') return value;
  // Its class decides whether it is taken as a struct, and messages name it.
  return Object.setPrototypeOf(copyFields(value), prototype as object | null);
}

function copyFields(object: object): object {
  const copy: Record<string, unknown> = { ...object };
  for (const name in copy) {
    const value = copy[name];
    if (typeof value === 'object' && Object.hasOwn(copy, name)) copy[name] = deepCopy(value);
  }
  return copy;
}

function copyBytes(bytes: Uint8Array): Uint8Array {
  return bytes.length <= SHORT_BYTES ? new Uint8Array(bytes) : Buffer.from(bytes);
}

function copyDate(date: Date): Date {
  const time = date.getTime();
  return date instanceof PreciseDate && !Number.isNaN(time) ? new PreciseDate(date.epochNanoseconds) : new Date(time);
}
