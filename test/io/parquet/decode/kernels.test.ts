import fc from 'fast-check';
import { expect, it } from 'vitest';
import { testArena } from '../../../support/arena.js';

const arena = testArena();

it('spreads values of any width over their valid rows, and zeroes the others', () => {
  const runs = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 12 })), { minLength: 1, maxLength: 30 });
  const property = fc.property(fc.constantFrom(1, 2, 4), runs, (words, lengths) => {
    const valid = lengths.flatMap(([isValid, length]) => Array(length).fill(isValid));
    const bits = new Uint8Array(Math.ceil(valid.length / 8));
    for (const [row, isValid] of valid.entries()) bits[row >> 3] |= Number(isValid) << (row & 7);
    const values = arena.words(Array.from({ length: words * valid.length }, (_, at) => at + 1));
    arena.kernels.spread(4 * words, values, arena.copyOf(bits), valid.length, valid.filter(Boolean).length);
    let last = 0;
    const expected = valid.flatMap((isValid) => Array.from({ length: words }, () => (isValid ? ++last : 0)));
    expect([...arena.heap.view(Uint32Array, values, expected.length)]).toEqual(expected);
    arena.reset();
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});
