import { beforeAll, describe, expect, it } from 'vitest';
import { slicerOf } from '../../../src/compute/expression/slicer.js';
import { col, concat, fromRows, range, scanParquet, when } from '../../../src/index.js';
import { bindExpression } from '../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../src/plan/binder/expressions/scope.js';
import { FLOAT64 } from '../../../src/types/data-type.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const [id, a] = [col('id'), col('a')];
const small = { memory: '8MiB', threads: 1 };
const path = `${temporaryFolder()}/long.parquet`;

describe('a dictionary of text that is far larger than the budget when it is written out', () => {
  const long = (letter: string) => letter.repeat(10_000);
  beforeAll(() =>
    range(0, 2000)
      .derive({ a: when(id.mod(2).eq(0), long('x')).otherwise(long('y')) })
      .writeParquet(path),
  );

  it('is cut into slices in the filters of a scan', async () => {
    const rows = scanParquet(path).filter(id.mod(3).eq(0)).filter(concat(a, id).endsWith('x6'));
    expect(await rows.explain()).not.toContain('Filter');
    expect((await rows.select('id').toArray(small)).map((row) => Number(row.id))).toEqual([6]);
  });

  it('is cut into slices in a projection', async () => {
    const lengths = scanParquet(path).select({ length: a.slice(id).length() });
    expect(await lengths.agg({ total: col('length').sum() }).toArray(small)).toEqual([{ total: 18_001_000 }]);
  });
});

describe('text that grows in a join', () => {
  const [left, right] = [range(0, 1000), range(995, 2000).rename({ id: 'other' })];
  const grown = (column) => concat(column, 'x'.repeat(10_000));

  it('spills as a key', async () => {
    expect(await left.join(right, { where: (l, r) => grown(l.id).eq(grown(r.other)) }).count(small)).toBe(5);
  });

  it('is cut into slices as a condition', async () => {
    const where = (l, r) => grown(l.id.add(r.other)).startsWith('1994x');
    expect(await left.join(right.limit(2), { where }).count(small)).toBe(2);
  });
});

it('cuts a large batch whose floats become text', () => {
  const scope = rowScope([{ name: 'a', type: FLOAT64, nullable: false }]);
  const takesAll = ({ node }) => slicerOf(bindExpression(node, scope)).isIdle({ rows: 2 ** 17, bytes: 2 ** 23 });
  expect([a.cast('int64'), a.cast('string')].map(takesAll)).toEqual([true, false]);
});

it('gives up on a regular expression that backtracks, and runs the one that is advised', async () => {
  const rows = fromRows([{ a: `${'a'.repeat(60)}!` }]);
  const refusal = { code: 'LIMIT_EXCEEDED', message: expect.stringContaining('backtracks') };
  await expect(rows.filter(a.matches(/^(a+)+\1$/)).count()).rejects.toMatchObject(refusal);
  expect(await rows.filter(a.matches(/^(a+)+$/)).count()).toBe(0);
  expect(await rows.filter(a.matches(/^a+$/)).count()).toBe(0);
});
