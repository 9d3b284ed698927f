import { quote, SpillwayError } from './spillway-error.js';

/** Enough to recognise a value or an expression, and short enough to leave the message readable. */
const MAX_EXCERPT_LENGTH = 80;
const MAX_LISTED_NAMES = 12;

/** The error for a mistake in how a pipeline was written. */
export function invalidPlan(message: string): SpillwayError {
  return new SpillwayError('INVALID_PLAN', message);
}

/** Whether the error is about how a pipeline or its options were written. */
export function isInvalidPlan(error: unknown): boolean {
  return error instanceof SpillwayError && error.code === 'INVALID_PLAN';
}

/** The start of a text that may be too long for a message. */
export function excerpt(text: string): string {
  return text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;
}

/** Any JavaScript value as a message names it. None of the value's own code runs. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return excerpt(quote(value));
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'symbol') return 'a symbol';
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Promise) return 'a promise';
  return Array.isArray(value) ? 'an array' : 'an object';
}

/** Whether the value is an object literal (of any realm) or has no prototype. */
export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A question that names the likely intended one of the `known` names, or undefined if none is near. */
export function didYouMean(name: string, known: readonly string[]): string | undefined {
  let nearest: string | undefined;
  // About one slip in three letters is still a typo; more than that is another word.
  let least = Math.floor(name.length / 3) + 1;
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) >= least) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < least) [nearest, least] = [candidate, distance];
  }
  return nearest === undefined ? undefined : `Did you mean ${quote(nearest)}?`;
}

/** A sentence that helps with an unknown name: the likely intended one, or else those that there are. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'There are none.';
  const rest = known.length > MAX_LISTED_NAMES ? ` and ${known.length - MAX_LISTED_NAMES} more` : '';
  return didYouMean(name, known) ?? `Choose from ${known.slice(0, MAX_LISTED_NAMES).map(quote).join(', ')}${rest}.`;
}

/** Counts insertions, deletions, replacements and swaps of neighbours. */
function editDistance(left: string, right: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: right.length + 1 }, (_, column) => column);
  for (let row = 1; row <= left.length; row++) {
    const current = [row];
    for (let column = 1; column <= right.length; column++) {
      const replaced = previous[column - 1]! + (left[row - 1] === right[column - 1] ? 0 : 1);
      const isSwap =
        row > 1 && column > 1 && left[row - 1] === right[column - 2] && left[row - 2] === right[column - 1];
      const swapped = isSwap ? older[column - 2]! + 1 : replaced;
      current.push(Math.min(previous[column]! + 1, current[column - 1]! + 1, replaced, swapped));
    }
    [older, previous] = [previous, current];
  }
  return previous[right.length]!;
}

/** An error for data that does not fit the columns that it is read as. */
export function schemaMismatch(message: string): SpillwayError {
  return new SpillwayError('SCHEMA_MISMATCH', message);
}
