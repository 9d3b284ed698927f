import { inspect, isDeepStrictEqual } from 'node:util';

/** A result's rows, in order. In the reference answer, only floats are numbers: integers are bigints. */
export type Answer = readonly Readonly<Record<string, unknown>>[];

/** Engines add floats in different orders. */
const RELATIVE_TOLERANCE = 1e-9;

/** Throws unless an engine's answer is the reference's: floats within rounding, and all else exactly. */
export function checkAnswer(engine: string, actual: Answer, expected: Answer): void {
  if (expected.length === 0) throw new Error('The reference answer has no rows, so agreeing with it proves nothing.');
  if (actual.length !== expected.length) {
    throw new Error(`${engine} gave ${actual.length} rows in place of ${expected.length}.`);
  }
  for (const [index, expectedRow] of expected.entries()) {
    const actualRow = actual[index]!;
    for (const column of new Set([...Object.keys(expectedRow), ...Object.keys(actualRow)])) {
      if (agrees(actualRow[column], expectedRow[column])) continue;
      const [given, wanted] = [inspect(actualRow[column]), inspect(expectedRow[column])];
      throw new Error(`${engine} gave ${given} in place of ${wanted} for "${column}" in row ${index}.`);
    }
  }
}

function agrees(actual: unknown, expected: unknown): boolean {
  if (isDeepStrictEqual(actual, expected)) return true;
  // An integer may come as a number, a bigint or a decimal's text.
  if (typeof expected === 'bigint') return String(actual) === String(expected);
  if (typeof expected !== 'number' || typeof actual !== 'number' || !Number.isFinite(expected)) return false;
  return Math.abs(actual - expected) <= RELATIVE_TOLERANCE * Math.abs(expected);
}
