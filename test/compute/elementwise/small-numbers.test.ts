// Batches whose numbers are all small take quicker paths. One large value sends the same rows down the general ones.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { col, type Expression, fromRows } from '../../../src/index.js';

const [a, b, f] = [col('a'), col('b'), col('f')];
const sample = <T>(arbitrary: fc.Arbitrary<T>) => fc.sample(arbitrary, { seed: 5, numRuns: 401 });
const within = (bits: bigint) => fc.bigInt({ min: -(2n ** bits), max: 2n ** bits - 1n });

test.each([6n, 36n, 44n, 50n, 51n])('integers of %i bits give the same results beside a large one', async (bits) => {
  const rows = sample(fc.record({ a: within(bits), b: fc.oneof(within(3n), within(bits)) })).map((row) => ({
    ...row,
    f: Number(row.a) / 8,
  }));
  const columns: Record<string, Expression<unknown>> = {
    rest: a.mod(b),
    quotient: a.div(b, { scale: 0 }),
    scaled: a.div(b, { scale: 2 }),
    tens: a.round(-1),
    float: a.cast('float64'),
    whole: f.cast('int64'),
    tenths: f.cast('decimal(38,2)'),
  };
  const compute = (all: object[]) => fromRows(all).select(columns).toArray({ threads: 1 });
  const general = await compute([{ a: 2n ** 62n, b: 2n ** 62n, f: 2 ** 62 }, ...rows]);
  expect(await compute(rows)).toEqual(general.slice(1));
});

test('doubles of few digits are written as JavaScript writes them, and read back', async () => {
  const numerals = sample(fc.tuple(within(49n), fc.nat(14), fc.nat(20))).map(
    ([digits, dropped, scale]) => `${digits / 10n ** BigInt(dropped)}e-${scale}`,
  );
  const plain = [0, 1e-6, 999_999_999_999_999, ...numerals.map(Number).filter((value) => Math.abs(value) >= 1e-6)];
  for (const values of [plain, [1, 1e-7], [1, 0.1 + 0.2], [1, 1e21]]) {
    const text = f.cast('string');
    const rows = await fromRows(
      values.map((value) => ({ f: value })),
      { schema: { f: 'float64' } },
    )
      .select({ text, again: text.cast('float64') })
      .toArray();
    expect(rows).toEqual(values.map((value) => ({ text: String(value), again: value })));
  }
});
