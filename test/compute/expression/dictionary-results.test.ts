import { describe, expect, test } from 'vitest';
import { Evaluator } from '../../../src/compute/expression/evaluator.js';
import { coalesce, col, concat, type Expression, MemoryBudget, when } from '../../../src/index.js';
import { bindExpression } from '../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../src/plan/binder/expressions/scope.js';
import { STRING } from '../../../src/types/data-type.js';
import { testArena } from '../../support/arena.js';
import { dictionaryColumn, scalarsOf } from '../../support/typed-values.js';
import { expectAgreement, tableOf } from '../functions/agreement.js';

const [s, n] = [col('s'), col('n')];

test.each([5, 200])('expressions of a dictionary of %i entries agree with DuckDB', async (entries) => {
  const name = `entries${entries}`;
  // The first rows have no nulls, and only some entries are numbers.
  const table = await tableOf(
    name,
    `select range::integer as n,
       case when range > 250 and range % 11 = 0 then null when range % ${entries} = 3 then 'x-y' else (range % ${entries})::varchar end as s
     from range(500)`,
    'dictionary_size_limit 10000',
  );
  await expectAgreement(name, table, {
    "s in ('1', '130', 'x-y')": s.isIn(['1', '130', 'x-y']),
    "s > '2' or s is null": s.gt('2').or(s.isNull()),
    "coalesce(s, 'none')": coalesce(s, 'none'),
    "concat(upper(s), '/', s)": concat(s.upper(), '/', s),
    "string_split(s, '-')[2]": s.split('-').get(1),
    "string_split(s, '-')": s.split('-'),
    'try_cast(s as integer) + 1': s.tryCast('int32').add(1),
    "case when s like '1%' then 'one' when s <> '2' then s end": when(s.like('1%'), 'one').when(s.neq('2'), s),
    [`case when n % ${entries} <> 3 then s::integer end`]: when(n.mod(entries).neq(3), s.cast('int32')),
    "upper(case when n < 9 then 'low' when n < 20 then null when n < 99 then 'mid' else 'low' end)": when(
      n.lt(9),
      'low',
    )
      .when(n.lt(20), null)
      .when(n.lt(99), 'mid')
      .otherwise('low')
      .upper(),
  });
  await expect(table.select({ n: s.cast('int32') }).toArray()).rejects.toThrow("'x-y' is not a valid int32");
});

test('the results of many expressions leave most of a small budget to other steps', async () => {
  const table = await tableOf(
    'kept',
    "select 'some text ' || range % 8000 as s from range(40000)",
    'dictionary_size_limit 10000',
  );
  const greatest = Array.from({ length: 30 }, (_, index) => [
    `c${index}`,
    when(s.gt(`some text ${index}`), s)
      .otherwise('')
      .max(),
  ]);
  const memory = new MemoryBudget('8MiB');
  const [row] = await table.agg(Object.fromEntries(greatest)).toArray({ memory, threads: 1 });
  expect(new Set(Object.values(row!))).toEqual(new Set(['some text 999']));
  expect(memory.peak).toBeLessThan(memory.limit / 2);
});

describe('the dictionary of a result', () => {
  function resultsOf(expression: Expression<unknown>, entries: string[], batches: (number | null)[][]) {
    const arena = testArena();
    const schema = [{ name: 's', type: STRING, nullable: true }];
    const node = bindExpression(expression.node, rowScope(schema));
    using evaluator = new Evaluator(arena.account, schema);
    const { dictionary } = dictionaryColumn(arena, entries, [0]);
    const columns = batches.map((codes) => {
      const column = { ...dictionaryColumn(arena, entries, codes), dictionary };
      return evaluator.over(arena, { length: codes.length, columns: [column] }).evaluate(node);
    });
    return {
      dictionaries: columns.map((column) => column.dictionary),
      rows: columns.flatMap((column) => scalarsOf(arena, column, STRING)),
    };
  }

  test('is shared by batches, even where null gives a value', () => {
    const { dictionaries, rows } = resultsOf(
      coalesce(s.upper(), '?'),
      ['a', 'b'],
      [
        [0, null],
        [1, 1],
        [null, 0],
      ],
    );
    expect(rows).toEqual(['A', '?', 'B', 'B', '?', 'A']);
    expect(new Set(dictionaries).size).toBe(1);
    expect(dictionaries[0]).toBeDefined();
  });

  test('is not made for far more entries than rows', () => {
    const entries = Array.from({ length: 100 }, (_, entry) => `e${entry}`);
    const { dictionaries, rows } = resultsOf(s.upper(), entries, [
      [0, 99],
      [5, 5],
    ]);
    expect(rows).toEqual(['E0', 'E99', 'E5', 'E5']);
    expect(dictionaries).toEqual([undefined, undefined]);
  });
});
