import fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import { cast } from '../../../src/compute/cast/cast.js';
import { bitAt, columnOfScalars } from '../../../src/compute/column/scalars.js';
import { decimal, FLOAT64 } from '../../../src/types/data-type.js';
import { parseType } from '../../../src/types/type-names.js';
import { testArena } from '../../support/arena.js';
import { integersOfAnySize } from '../../support/big-integers.js';
import { scalarsOf } from '../../support/typed-values.js';

const arena = testArena();

afterEach(() => arena.free());

function toFloats(stored: readonly bigint[], scale: number, name: string): number[] {
  const [from, to] = [decimal(38, scale), parseType(name)];
  const floats = scalarsOf(arena, cast(arena, columnOfScalars(arena, from, stored.map(String)), from, to).column, to);
  arena.reset();
  return floats.map(Number);
}

test.each([53, 63, 126])('an exact number of %i bits becomes the nearest float64', (bits) => {
  const property = fc.property(fc.array(integersOfAnySize(bits), { minLength: 1 }), fc.nat(38), (stored, scale) => {
    expect(toFloats(stored, scale, 'float64')).toEqual(stored.map((value) => Number(`${value}e-${scale}`)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ['float64', 53, 20],
  ['float32', 24, 40],
  ['float16', 11, 4],
])('beside a tie between two %s values, the last digit decides', (name, bits, mostShift) => {
  const significands = fc.bigInt(1n << BigInt(bits - 1), (1n << BigInt(bits)) - 2n);
  const property = fc.property(significands, fc.nat(mostShift), fc.nat(38), (significand, shift, wantedScale) => {
    const tie = (2n * significand + 1n) << BigInt(shift);
    const scale = Math.min(wantedScale, 38 - String(tie).length);
    const stored = [-1n, 0n, 1n].map((step) => tie * 10n ** BigInt(scale) + step);
    const nearest = [0n, significand % 2n, 1n].map((step) => Number((significand + step) << BigInt(shift + 1)));
    expect(toFloats(stored, scale, name)).toEqual(nearest);
    expect(
      toFloats(
        stored.map((value) => -value),
        scale,
        name,
      ),
    ).toEqual(nearest.map((value) => -value));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a float with one digit too many fails, however the power of ten rounds', () => {
  for (let precision = 1; precision <= 38; precision++) {
    const { failed } = cast(
      arena,
      columnOfScalars(arena, FLOAT64, ['1', '-1', '0.5']),
      FLOAT64,
      decimal(precision, precision),
    );
    expect([0, 1, 2].map((row) => failed !== 0 && bitAt(arena.heap, failed, row))).toEqual([true, true, false]);
  }
});
