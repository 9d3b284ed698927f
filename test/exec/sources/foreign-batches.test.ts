import { createRequire } from 'node:module';
import * as arrow from 'apache-arrow';
import { expect, it } from 'vitest';
import { from } from '../../../src/index.js';

const batch = (columns, library = arrow) =>
  new library.Table(
    Object.fromEntries(
      Object.entries(columns).map(([name, [values, type]]) => [name, library.vectorFromArray(values, type)]),
    ),
  ).batches[0];
const first = batch({ n: [[1, null], new arrow.Int32()], s: [['a', null], new arrow.Utf8()] });

it.each([
  ['reordered and encoded', { s: [['b']], n: [[2], new arrow.Int32()] }, { n: 2, s: 'b' }],
  ['narrower', { n: [[2], new arrow.Uint8()], s: [['b'], new arrow.LargeUtf8()] }, { n: 2, s: 'b' }],
  ['all null or missing', { n: [[null], new arrow.Null()] }, { n: null, s: null }],
])('a later batch that is %s is read as the first', async (_, columns, row) => {
  expect((await from([first, batch(columns)]).toArray()).at(-1)).toEqual(row);
});

it.each([
  ['a wider type', first, { n: [[2.5]] }, /"n": It is int32, but a batch has it as float64/],
  ['another column', first, { extra: [[1]] }, /column "extra" that the first lacks/],
  ['another field', batch({ u: [[{ a: 1 }]] }), { u: [[{ a: 1, b: 2 }]] }, /"u": .*field "b" that the first lacks/],
])('a later batch with %s is a mismatch', async (_, start, columns, message) => {
  await expect(from([start, batch(columns)]).toArray()).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringMatching(message),
  });
});

it('a column that only a later batch has does not matter to a plan that leaves it out', async () => {
  expect(
    await from([first, batch({ extra: [[1]] })])
      .select('n')
      .count(),
  ).toBe(3);
});

it('batches from another copy of apache-arrow mix with ours', async () => {
  const copy = createRequire(import.meta.url)('apache-arrow');
  expect(copy.Int16).not.toBe(arrow.Int16);
  const foreign = batch({ n: [[5, 6], new copy.Int16()], s: [['x', 'y']] }, copy).slice(1);
  const mapped = from(first).mapBatches(() => new copy.Table(foreign));
  expect((await from([first, foreign]).toArray()).at(-1)).toEqual({ n: 6, s: 'y' });
  expect(await mapped.toArray()).toEqual([{ n: 6, s: 'y' }]);
});
