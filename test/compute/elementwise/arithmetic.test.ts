import fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import { bitAt, columnOfScalars, scalarAt } from '../../../src/compute/column/scalars.js';
import { exactArithmetic } from '../../../src/compute/elementwise/arithmetic.js';
import type { Arithmetic } from '../../../src/plan/bound/plan.js';
import { decimal } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { integersOfAnySize, magnitude, roundedQuotient } from '../../support/big-integers.js';

const arena = testArena();
const WIDE = decimal(38, 0);
/** No type reaches from here to 2^127, so a result in between may be given or refused. */
const LARGEST = 10n ** 38n - 1n;

afterEach(() => arena.free());

type Model = (left: bigint, right: bigint) => bigint | null;

function check(how: Arithmetic, model: Model, pairs: readonly (readonly [bigint, bigint])[], digits = 0): void {
  const side = (index: 0 | 1) =>
    columnOfScalars(
      arena,
      WIDE,
      pairs.map((pair) => String(pair[index])),
    );
  const { column, failed } = exactArithmetic(arena, how, side(0), side(1), pairs.length, digits);
  for (const [row, [left, right]] of pairs.entries()) {
    const expected = model(left, right);
    const label = `${left} ${how} ${right}, with ${digits} digits`;
    if (failed !== 0 && bitAt(arena.heap, failed, row))
      expect(magnitude(expected ?? 0n), label).toBeGreaterThan(LARGEST);
    else expect(scalarAt(arena.heap, column, WIDE, row), label).toBe(expected === null ? null : String(expected));
  }
  arena.reset();
}

const pairsOf = (bits: number) =>
  fc.array(fc.tuple(integersOfAnySize(bits), integersOfAnySize(bits)), { minLength: 1 });

const MODELS: [Arithmetic, Model][] = [
  ['add', (left, right) => left + right],
  ['sub', (left, right) => left - right],
  ['mul', (left, right) => left * right],
  ['mod', (left, right) => (right === 0n ? null : left % right)],
];

// A batch is computed in 64 bits only if all of it fits, so each width needs batches of its own.
for (const bits of [32, 63, 127]) {
  test.each(MODELS)(`%s of ${bits}-bit operands is exact or fails`, (how, model) => {
    fc.assert(
      fc.property(pairsOf(bits), (pairs) => check(how, model, pairs)),
      { seed: 1, numRuns: 500 },
    );
  });

  test(`a quotient of ${bits}-bit operands is rounded once, at any scale`, () => {
    const property = fc.property(pairsOf(bits), fc.integer({ min: -38, max: 76 }), (pairs, digits) => {
      const [up, down] = [10n ** BigInt(Math.max(digits, 0)), 10n ** BigInt(Math.max(-digits, 0))];
      check('div', (left, right) => (right === 0n ? null : roundedQuotient(left * up, right * down)), pairs, digits);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
}

test('a quotient that ends in exactly a half is rounded away from zero', () => {
  const property = fc.property(integersOfAnySize(60), integersOfAnySize(60), (whole, half) => {
    fc.pre(half !== 0n);
    const pairs = [-1n, 0n, 1n].map((step) => [(2n * whole + 1n) * half + step, 2n * half] as const);
    check('div', roundedQuotient, pairs);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
