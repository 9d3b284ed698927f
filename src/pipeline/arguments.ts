import { describeValue, invalidPlan, isPlainObject } from '../errors/messages.js';
import { unknownOption, wholeNumber } from '../errors/options.js';
import { quote } from '../errors/spillway-error.js';
import type { LogicalPlan } from '../plan/logical/plan.js';

/** The error for an argument of the wrong shape. Callers in plain JavaScript have no compiler to tell them. */
export function wrongArgument(caller: string, wanted: string, got: unknown): Error {
  return invalidPlan(`${caller}() needs ${wanted}, but got ${describeValue(got)}.`);
}

/** By shape, since expressions take pipelines and so cannot import the class that takes them. */
export function isPipeline(value: unknown): value is { readonly plan: LogicalPlan } {
  return typeof value === 'object' && value !== null && 'plan' in value && Symbol.asyncIterator in value;
}

export function isPathOrUrl(value: unknown): value is string | URL {
  return value instanceof URL || (typeof value === 'string' && value !== '');
}

/** Checks an argument that must be a pipeline. */
export function planOf(caller: string, value: unknown): LogicalPlan {
  if (isPipeline(value)) return value.plan;
  throw wrongArgument(caller, 'a pipeline, such as scanParquet() or from() makes', value);
}

/** Checks a count of rows or digits. */
export function checkCount(caller: string, what: string, value: unknown, max = Number.MAX_SAFE_INTEGER): number {
  const [wanted, accepts] = wholeNumber(0, max);
  if (accepts(value)) return Math.abs(value as number);
  throw wrongArgument(caller, `${what} that is ${wanted}`, value);
}

/** Checks a number from 0 to 1. */
export function checkFraction(caller: string, value: unknown): number {
  if (typeof value === 'number' && value >= 0 && value <= 1) return value;
  throw wrongArgument(caller, 'a fraction from 0 to 1', value);
}

/** Checks an argument that must be a string. */
export function checkText(caller: string, wanted: string, value: unknown): string {
  if (typeof value === 'string') return value;
  throw wrongArgument(caller, wanted, value);
}

/** Checks a list of column names, in which none may come twice. */
export function checkNames(caller: string, names: readonly unknown[]): string[] {
  const seen = new Set<string>();
  for (const name of names) {
    if (typeof name !== 'string') throw wrongArgument(caller, 'column names as separate strings', name);
    if (seen.has(name)) throw invalidPlan(`${caller}() names column ${quote(name)} twice.`);
    seen.add(name);
  }
  return [...seen];
}

/** Checks an optional object of options. A misspelt one would otherwise be ignored without a word. */
export function checkOptions<Name extends string>(
  caller: string,
  options: unknown,
  known: readonly Name[],
): { readonly [Key in Name]?: unknown } {
  if (options === undefined) return {};
  if (!isPlainObject(options)) throw wrongArgument(caller, `options such as { ${known.join(', ')} }`, options);
  const stray = Object.keys(options).find((name) => !known.includes(name as Name));
  if (stray !== undefined) throw unknownOption(`${caller}()`, stray, known);
  return options as { readonly [Key in Name]?: unknown };
}
