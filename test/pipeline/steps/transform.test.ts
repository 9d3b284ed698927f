import { expect, it } from 'vitest';
import { col, fromRows, range } from '../../../src/index.js';

const even = (rows) => rows.filter(col('id').mod(2).eq(0));

it('adds the steps of a function to the same plan', async () => {
  const chained = range(0, 5).transform(even).limit(2);
  expect(await chained.toArray()).toEqual([{ id: 0 }, { id: 2 }]);
  expect(await chained.explain()).toBe(await even(range(0, 5)).limit(2).explain());
});

it('passes on the columns that the function does not use', async () => {
  const rows = fromRows([{ id: 2, name: 'Åse' }]);
  expect(await rows.transform(even).toArray()).toEqual([{ id: 2, name: 'Åse' }]);
});

it('refuses what is not a function from a pipeline to another', () => {
  expect(() => range(0, 1).transform(range(0, 1))).toThrow('transform() needs a function from a pipeline to another');
  expect(() => range(0, 1).transform((rows) => rows.groupBy('id'))).toThrow('transform() needs a pipeline');
});
