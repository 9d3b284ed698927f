import { afterEach, expect, test, vi } from 'vitest';
import { slice } from '../../../src/compute/column/take.js';
import { Evaluator } from '../../../src/compute/expression/evaluator.js';
import { IMPLEMENTATIONS } from '../../../src/compute/expression/implementations.js';
import { col } from '../../../src/index.js';
import { bindExpression } from '../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../src/plan/binder/expressions/scope.js';
import { STRING } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { dictionaryColumn, scalarsOf } from '../../support/typed-values.js';

afterEach(() => void vi.restoreAllMocks());

test('a dictionary is computed once, when enough rows have used it, and its results stay encoded', () => {
  const arena = testArena();
  const schema = [{ name: 's', type: STRING, nullable: true }];
  const node = bindExpression(col('s').upper().node, rowScope(schema));
  const evaluator = new Evaluator(arena.account, schema);
  const upper = vi.spyOn(IMPLEMENTATIONS, 'upper');
  const first = dictionaryColumn(arena, ['a', 'é', 'c'], [1, null, 2, 0, 1, 1]);
  const second = dictionaryColumn(arena, ['x'], [0, 0]);

  const results = [...[0, 2, 4].map((start) => slice(arena, first, start, 2)), second].map((column) =>
    evaluator.over(arena, { length: 2, columns: [column] }).evaluate(node),
  );

  expect(results.flatMap((column) => scalarsOf(arena, column, STRING))).toEqual([
    'É',
    null,
    'C',
    'A',
    'É',
    'É',
    'X',
    'X',
  ]);
  // The first dictionary has three entries, and null counts as a fourth.
  expect(upper.mock.calls.map(([{ length }]) => length)).toEqual([2, 4, 1]);
  expect(results.map(({ dictionary }) => dictionary?.length)).toEqual([undefined, 3, 3, 1]);
  evaluator.free();
  arena.free();
  expect(arena.account.used).toBe(0);
});
