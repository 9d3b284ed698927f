import { describe, expect, it } from 'vitest';
import { and, coalesce, col, count, or } from '../../../src/index.js';
import { bindExpression } from '../../../src/plan/binder/expressions/bind-expression.js';
import { rowScope } from '../../../src/plan/binder/expressions/scope.js';
import { pushDynamicFilters } from '../../../src/plan/rules/dynamic-filters.js';
import { linesOf, optimizedPlan, table } from '../tables.js';

const a = table('a', { k: 'int32', x: 'int32', text: 'string' }, { rows: 1000 });
const b = table('b', { j: 'int32', y: 'int32' }, { rows: 100 });
const c = table('c', { i: 'int64', z: 'int32' }, { rows: 10 });
const [k, x, y] = [col('k'), col('x'), col('y')];
const on = { k: 'j' };
const STEPS = /^(Join|where|Scan|filter|Filter)/;
const summary = (plan) =>
  linesOf(plan, STEPS)
    .join('; ')
    .replace(/ on [^;]*|Scan |"|filter: /g, '');
const planOf = async (pipeline) => summary(await optimizedPlan(pipeline));

describe('filters', () => {
  it.each([
    ['inner', and(x.gt(1), y.gt(2), x.lt(y)), 'Join inner; where: x < y; a; x > 1; b; y > 2'],
    ['left', and(x.gt(1), y.isNull()), 'Filter y IS NULL; Join left; a; x > 1; b'],
    ['left', y.gt(2), 'Join inner; a; b; y > 2'],
    ['left', coalesce(y, 3).gt(2), 'Filter coalesce(y, 3) > 2; Join left; a; b'],
    ['full', y.isNotNull(), 'Join right; a; b; NOT (y IS NULL)'],
    ['full', or(x.gt(1), y.gt(2)), 'Filter x > 1 OR y > 2; Join full; a; b'],
    ['anti', k.eq(5), 'Join anti; a; k = 5; b; j = 5'],
    ['inner', col('text').cast('int32').gt(0), 'Filter CAST(text AS int32) > 0; Join inner; a; b'],
    ['left', col('text').cast('int32').gt(0), 'Join left; a; CAST(text AS int32) > 0; b'],
  ] as const)('cross a join of type %s where that is sound (%#)', async (type, condition, expected) => {
    expect(await planOf(a.join(b, { on, type }).filter(condition))).toBe(expected);
  });

  it.each([
    ['semi', 'Join semi; a; x > 1; b; y > 2'],
    ['left', 'Join left; where: x > 1; a; b; y > 2'],
    ['anti', 'Join anti; where: x > 1; a; b; y > 2'],
    ['full', 'Join full; where: x > 1 AND y > 2; a; b'],
  ] as const)('leave the where of a %s join for the sides that it may thin', async (type, expected) => {
    expect(await planOf(a.join(b, { on, type, where: and(x.gt(1), y.gt(2)) }))).toBe(expected);
  });

  it('are inferred across keys of different widths, but not into a mark', async () => {
    const few = a.filter(k.lt(5));
    expect(await planOf(few.join(c, { on: { k: 'i' } }))).toBe('Join inner; a; k < 5; c; i < 5');
    expect(await planOf(few.derive({ found: k.isIn(b.select('j')) }))).toBe('Join mark; a; k < 5; b');
  });

  it('give a key and a filter for each side from an OR', async () => {
    const branch = (value: number) => and(k.eq(col('j')), x.eq(value), y.eq(value + 1));
    const plan = await optimizedPlan(a.join(b, { type: 'cross' }).filter(or(branch(1), branch(3))));
    expect(linesOf(plan, /^(Join|filter)/)).toEqual([
      'Join inner on k = j',
      'filter: x = 1 OR x = 3',
      'filter: y = 2 OR y = 4',
    ]);
  });

  it('enter each input of a union', async () => {
    expect(await planOf(a.union(b.rename({ y: 'x' })).filter(x.gt(1)))).toBe('a; x > 1; b; y > 1');
  });
});

describe('hints', () => {
  async function hinted(pipeline): Promise<string> {
    const plan = await optimizedPlan(pipeline);
    return summary(pushDynamicFilters(plan, [bindExpression(k.gt(7).node, rowScope(plan.schema))]));
  }

  it('reach both sides of equal keys, through groupings and unions', async () => {
    const groups = b.union(b).groupBy('j').agg({ n: count() });
    expect(await hinted(a.join(groups, { on, type: 'left' }))).toBe('Join left; a; k > 7; b; j > 7; b; j > 7');
  });

  it('stop at limits and shared steps, and stay only where they save work', async () => {
    const top = a.sort('x').limit(5);
    expect(await hinted(top)).toBe('a');
    expect(await hinted(top.union(top))).toBe('a');
    expect(await hinted(top.join(b, { on }))).toBe('Join inner; Filter k > 7; a; b; j > 7');
  });

  it('do not take a computation that can fail past its guard', async () => {
    const guarded = a.limit(9).filter(x.gt(0));
    expect(await hinted(guarded.select({ k: col('text').cast('int32') }))).toBe('Filter x > 0; a');
  });
});

it('reads only the columns and leaves that joins and unions need', async () => {
  const users = table('users', { j: 'int32', user: { age: 'int32', name: 'string', city: 'string' } }, { rows: 9 });
  const all = users.filter(col('user').field('age').gt(1)).union(users);
  const plan = await optimizedPlan(a.join(all, { on }).select({ city: col('user').field('city') }));
  expect(linesOf(plan, /^columns/)).toEqual(['columns: k', 'columns: j, user.age, user.city', 'columns: j, user.city']);
});

it('makes a top-N of a sort under a projection and a limit', async () => {
  const plan = await optimizedPlan(a.sort('x').select('k').limit(3, { offset: 2 }));
  expect(linesOf(plan, /^top/)).toEqual(['top: 5']);
});

describe('join order and build sides', () => {
  const counted = (distinct: number) => ({ distinct });
  const sales = table(
    'sales',
    { item: 'int32', shop: 'int32' },
    { rows: 1e7, columns: { item: counted(1e5), shop: counted(1e3) } },
  );
  const items = table('items', { item: 'int32', kind: 'int32' }, { rows: 1e5, columns: { kind: counted(500) } });
  const shops = table('shops', { shop: 'int32', land: 'int32' }, { rows: 1e3 });
  const stream = table('stream', { item: 'int32' });

  /** The tree of joins, with the build side in brackets. */
  function shape(plan): string {
    if (plan.op === 'scan') return plan.label;
    if (plan.op !== 'join') return shape(plan.input);
    const probe = plan.build === 'left' ? plan.right : plan.left;
    return `${shape(probe)} ${plan.type}[${shape(plan[plan.build])}]`;
  }
  const shapeOf = async (pipeline) => shape(await optimizedPlan(pipeline));

  it('starts with the most selective join, across a computed column', async () => {
    const written = shops
      .join(sales, { on: 'shop' })
      .derive({ twice: col('land').mul(2) })
      .join(items, { on: 'item' });
    expect(await shapeOf(written.filter(col('kind').eq(1)))).toBe('sales inner[items] inner[shops]');
  });

  it('undoes a cross product, and makes none', async () => {
    const written = items.join(shops, { type: 'cross' }).join(sales, { on: ['item', 'shop'] });
    expect(await shapeOf(written)).toMatch(/^sales inner\[\w+] inner\[\w+]$/);
  });

  it('moves a semi join to the table that it thins', async () => {
    const written = sales.join(items, { on: 'item' }).filter(col('kind').isIn(c.select('z')));
    expect(await shapeOf(written)).toBe('sales inner[items semi[c]]');
  });

  it('probes with a stream, however it is filtered', async () => {
    expect(await shapeOf(stream.filter(col('item').eq(1)).join(sales, { on: 'item' }))).toBe('stream inner[sales]');
  });

  it("builds the list of an isIn where the rows' order shows, and always for a mark", async () => {
    const isSold = col('item').isIn(sales.select('item'));
    expect(await shapeOf(items.filter(isSold))).toBe('items semi[sales]');
    expect(await shapeOf(items.filter(isSold).agg({ n: count() }))).toBe('sales semi[items]');
    expect(await shapeOf(items.agg({ n: count().where(isSold) }))).toBe('items mark[sales]');
  });

  it('takes a filter on a long calendar to pick days that have facts', async () => {
    const day = (low: number, high: number) => ({ range: [low, high] as const, distinct: high - low + 1 });
    const facts = table('facts', { day: 'int32', item: 'int32' }, { rows: 1e6, columns: { day: day(40_000, 41_999) } });
    const columns = { day: day(1, 80_000), year: counted(200) };
    const year = table('days', { day: 'int32', year: 'int32' }, { rows: 80_000, columns }).filter(col('year').eq(1));
    const joined = facts.join(year, { on: 'day' }).join(items, { on: 'item' });
    expect(await shapeOf(joined)).toBe('facts inner[days] inner[items]');
  });

  it.each([
    [true, 1e5],
    [false, 1e6],
  ])('takes a composite key to identify the larger table if that is in its order (%s)', async (clustered, rows) => {
    const schema = { ticket: 'int32', item: 'int32' };
    const lines = table('lines', schema, { rows: 1e6, columns: { ticket: { clustered } } });
    const pairs = lines.join(table('returns', schema, { rows: 1e5 }), { on: ['ticket', 'item'] });
    const held = await optimizedPlan(stream.join(pairs.select('item').limit(1e9), { on: 'item', type: 'left' }));
    expect(held).toMatchObject({ estimatedBytes: rows * (4 + 16) });
  });

  it('builds a filtered side whose keys spare a grouping most of its rows', async () => {
    const totals = sales.groupBy('shop').agg({ n: count() });
    const wide = table('wide', { shop: 'int32', text: 'string', other: 'string' }, { rows: 1e3 });
    expect(await shapeOf(totals.join(wide, { on: 'shop' }))).toBe('wide inner[sales]');
    expect(await shapeOf(totals.join(wide.filter(col('text').lt(col('other'))), { on: 'shop' }))).toBe(
      'sales inner[wide]',
    );
  });

  it('sizes the tables of joins and groupings', async () => {
    const groups = await optimizedPlan(sales.groupBy('shop').agg({ n: count() }));
    expect(groups).toMatchObject({ op: 'aggregate', estimatedBytes: 1e3 * (4 + 8 + 16) });
    expect(await optimizedPlan(sales.join(shops, { on: 'shop' }))).toMatchObject({
      estimatedBytes: 1e3 * (4 + 4 + 16),
    });
    expect(await optimizedPlan(stream.groupBy('item').agg({ n: count() }))).not.toHaveProperty('estimatedBytes');
  });
});
