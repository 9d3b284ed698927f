import { Int64, Table, Uint64, Utf8, vectorFromArray } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { and, coalesce, col, from, or, when } from '../../../src/index.js';
import { SETTINGS } from '../../support/settings.js';

const LARGEST = 2n ** 63n - 1n;
const numbers = from(
  new Table({
    x: vectorFromArray([1n, LARGEST, null, 2n], new Int64()),
    spare: vectorFromArray([null, 0n, null, null], new Int64()),
    text: vectorFromArray(['1', 'many', null, '2'], new Utf8()),
  }),
);
const x = col('x');
const small = x.lt(10);
const doubled = x.mul(2);
const parsed = col('text').cast('int64');

describe.each(Object.entries(SETTINGS))('with %s', (_, settings) => {
  const valuesOf = async (pipeline) => (await pipeline.toArray(settings)).map(({ y }) => y);

  describe.each([
    ['OVERFLOW', doubled],
    ['INVALID_VALUE', parsed.mul(2)],
  ])('%s', (code, risky) => {
    test.each([
      ['a branch not taken', when(small, risky), [2n, null, null, 4n]],
      ['an otherwise not reached', when(small.not(), 0).otherwise(risky), [2n, 0n, null, 4n]],
      ['a condition not reached', when(small.not(), 0).when(risky.gt(2), 1), [null, 0, null, 1]],
      ['a nested branch', when(small, when(x.gt(1), risky)), [null, null, null, 4n]],
      ['a decided and', and(small, risky.gt(2)), [false, false, null, true]],
      ['a decided or', or(small.not(), risky.gt(2)), [false, true, null, true]],
      ['a fallback not needed', coalesce(col('spare'), risky), [2n, 0n, null, 4n]],
    ])('is not raised by %s', async (_, y, expected) => {
      expect(await valuesOf(numbers.select({ y }))).toEqual(expected);
    });

    test('is not raised by rows that a filter or a where has left out', async () => {
      expect(await valuesOf(numbers.filter(small).select({ y: risky }))).toEqual([2n, 4n]);
      expect(await valuesOf(numbers.filter(small).derive({ y: risky }).filter(col('y').gt(2)))).toEqual([4n]);
      expect(await valuesOf(numbers.agg({ y: risky.sum().where(small) }))).toEqual([6n]);
    });

    test.each([
      ['a branch taken', { y: when(small.not(), risky) }],
      ['an undecided and', { y: and(small.not(), risky.gt(2)) }],
      ['an or after null', { y: or(col('spare').gt(null), risky.gt(2)) }],
      ['an unguarded use after a guarded one', { guarded: when(small, risky), y: risky }],
      ['the operand of a tryCast', { y: risky.tryCast('int8') }],
    ])('is raised by %s', async (_, columns) => {
      await expect(numbers.select(columns).toArray(settings)).rejects.toMatchObject({ code });
    });
  });

  test('the error names the expression and the values of the live row', async () => {
    await expect(numbers.select({ doubled }).toArray(settings)).rejects.toThrow(
      `x * 2 overflows int64 for ${LARGEST} and 2`,
    );
  });

  test('neg of a uint64 fails only if the result is not an int64', async () => {
    const negated = (value: bigint) =>
      from(new Table({ x: vectorFromArray([value], new Uint64()) })).select({ y: x.neg() });
    expect(await valuesOf(negated(2n ** 63n))).toEqual([-(2n ** 63n)]);
    await expect(valuesOf(negated(2n ** 63n + 1n))).rejects.toMatchObject({ code: 'OVERFLOW' });
  });
});
