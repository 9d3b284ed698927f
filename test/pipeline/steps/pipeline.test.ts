import { expect, it } from 'vitest';
import { col, count, desc, from, type Pipeline, scanParquet } from '../../../src/index.js';
import { bind } from '../../../src/plan/binder/bind.js';
import { columnsIn, failure, outline, SALES } from '../../plan/plans.js';

const sales = scanParquet('no-such-file.parquet', {
  schema: { day: 'date', region: 'string', price: 'decimal(12,2)', qty: 'int32!' },
});

const boundPlanOf = ({ plan }: Pick<Pipeline, 'plan'>) =>
  bind(plan, async () => ({ id: 0, label: 'sales', schema: SALES }));
const wrong = (value: unknown) => value as never;

it('builds each step on the one before, without opening the source', async () => {
  const report = sales
    .filter((c) => c.day.gte('2026-01-01'))
    .drop('day')
    .rename({ qty: 'units' })
    .derive((c) => ({ total: c.price.mul(c.units) }))
    .groupBy('region')
    .agg((c) => ({ revenue: c.total.sum(), orders: count() }))
    .sort(desc('revenue'))
    .limit(3, { offset: 1 })
    .select('revenue')
    .agg((c) => ({ least: c.revenue.min() }));
  expect(outline(await boundPlanOf(report))).toEqual([
    'Project least',
    'Aggregate',
    'min(revenue) AS least',
    'Project revenue',
    'Limit 3 offset 1',
    'Sort revenue DESC',
    'Project region, revenue, orders',
    'Aggregate by region',
    'sum(total) AS revenue',
    'count(*) AS orders',
    'Project region, price, units, price * units AS total',
    'Project region, price, qty AS units',
    'Project region, price, qty',
    "Filter day >= DATE '2026-01-01'",
    'Scan "sales"',
    'columns: day, region, price, qty',
  ]);
});

it('is not changed by the steps that are built on it', async () => {
  const base = sales.select('region', 'qty');
  const groups = base.groupBy('region');
  groups.agg({ first: count() });
  base.drop('qty');
  expect(columnsIn(await boundPlanOf(base))).toEqual(['region string', 'qty int32!']);
  expect(columnsIn(await boundPlanOf(groups.agg({ second: count() })))).toEqual(['region string', 'second integer!']);
});

it('leaves mistakes that need the schema until it is bound', async () => {
  const pipeline = sales.filter(col('regoin').eq('north'));
  await expect(boundPlanOf(pipeline)).rejects.toThrow(failure('Did you mean "region"?'));
});

it.each<[string, () => unknown]>([
  ['scanParquet() needs a path', () => scanParquet(wrong(undefined))],
  ['but got ""', () => scanParquet(['a.parquet', ''])],
  ['no option "shema". Did you mean "schema"?', () => scanParquet('a.parquet', wrong({ shema: {} }))],
  ['Column "id" of the schema: No type "int46"', () => scanParquet('a.parquet', { schema: wrong({ id: 'int46' }) })],
  ['A schema is an object', () => scanParquet('a.parquet', { schema: wrong(['id']) })],
  ['from() needs an Arrow table', () => from(wrong('a.parquet'))],
])('rejects a malformed source at the call: %s', (words, call) => {
  expect(call).toThrow(failure(words));
});
