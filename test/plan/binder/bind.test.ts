import { describe, expect, it } from 'vitest';
import { coalesce, col, count, lit, when } from '../../../src/pipeline/expression/functions.js';
import { desc } from '../../../src/pipeline/expression/ordering.js';
import { bind } from '../../../src/plan/binder/bind.js';
import { parseSchema } from '../../../src/types/type-names.js';
import { bindSteps, columnsIn, EVERY_TYPE, failure, outline, steps } from '../plans.js';
import { optimize } from '../tables.js';

const [price, qty, region] = [col('price'), col('qty'), col('region')];

describe('steps', () => {
  it('derive replaces in place, and computes each column from the input', async () => {
    const plan = await bindSteps([steps.derive({ qty: qty.gt(0), twice: qty.mul(2), day: 'x' })]);
    expect(columnsIn(plan)).toEqual([
      'day string!',
      'region string',
      'price decimal(12,2)',
      'qty bool!',
      'twice integer!',
    ]);
  });

  it('rename can swap', async () => {
    const plan = await bindSteps([steps.drop(['day', 'price']), steps.rename({ region: 'qty', qty: 'region' })]);
    expect(columnsIn(plan)).toEqual(['qty string', 'region int32!']);
  });

  it("treat Object's own names as columns", async () => {
    const schema = parseSchema({ ['__proto__']: 'int32', constructor: 'string' });
    const chain = [steps.rename({ ['__proto__']: 'then' }), steps.derive({ ['__proto__']: col('then').gt(0) })];
    expect(columnsIn(await bindSteps(chain, schema))).toEqual(['then int32', 'constructor string', '__proto__ bool']);
  });

  it.each([
    [[steps.select(['regoin'])], 'No column "regoin". Did you mean "region"?'],
    [[steps.drop(['qty']), steps.filter(qty.gt(0))], 'No column "qty"'],
    [[steps.drop(['prise'])], 'Did you mean "price"?'],
    [[steps.drop(['day', 'region', 'price', 'qty'])], 'would leave no columns'],
    [[steps.rename({ qyt: 'n' })], 'Did you mean "qty"?'],
    [[steps.rename({ qty: 'price' })], 'two columns the name "price"'],
    [[steps.sort(['days'])], 'Did you mean "day"?'],
    [[steps.filter(qty)], 'filter() needs a condition, but got qty (int32)'],
    [[steps.derive({ total: region.mul(2) })], 'In column "total": mul() needs two numbers'],
    [[steps.aggregate(['regions'], {})], 'Did you mean "region"?'],
    [[steps.aggregate(['region'], { n: qty })], 'Column "qty" has many values in a group'],
    [[steps.aggregate(['region'], { region: count() })], 'already a group key'],
    [[steps.aggregate([], { n: qty.sum().max() })], 'sum() is an aggregate'],
    [[steps.aggregate([], { n: region.avg() })], 'avg() needs a number, but got region (string)'],
    [[steps.aggregate([], { n: count().where(qty) })], 'where() needs a condition'],
  ])('explain a mistake (%#)', async (chain, words) => {
    await expect(bindSteps(chain)).rejects.toThrow(failure(words));
  });

  it("pass on a source's error unchanged", async () => {
    const error = new Error('no such file');
    const plan = { ...steps.limit(1, undefined), input: { op: 'source', source: 0 } as const };
    await expect(bind(plan, () => Promise.reject(error))).rejects.toBe(error);
  });
});

describe('aggregates', () => {
  it.each([
    ['int8', 'integer'],
    ['uint32', 'integer'],
    ['int64', 'int64'],
    ['uint64', 'uint64'],
    ['money', 'decimal(38,2)'],
    ['float32', 'float64'],
  ])('sum %s as %s, and leave the input uncast', async (name, type) => {
    const plan = optimize(
      await bindSteps([steps.aggregate([], { s: col(name).sum(), a: col(name).avg() })], EVERY_TYPE),
    );
    expect(columnsIn(plan)).toEqual([`s ${type}`, 'a float64']);
    expect(plan).toMatchObject({ aggregates: [{ input: { name } }, { input: { name } }] });
  });

  it('are null only where there may be no value', async () => {
    const columns = { n: count(), low: qty.min(), high: region.max(), some: qty.sum().where(qty.gt(0)) };
    const grouped = await bindSteps([steps.aggregate(['day'], columns)]);
    expect(columnsIn(grouped)).toEqual(['day date', 'n integer!', 'low int32!', 'high string', 'some integer']);
    expect(columnsIn(await bindSteps([steps.aggregate([], columns)])).slice(0, 2)).toEqual(['n integer!', 'low int32']);
  });

  it('are shared, with expressions over them and the keys computed above', async () => {
    const plan = await bindSteps([
      steps.aggregate(['region'], {
        total: qty.sum(),
        rest: qty.sum().sub(count().where(qty.gt(1)).where(qty.lt(9))),
        count_2: coalesce(region, '?'),
      }),
    ]);
    expect(outline(plan).slice(0, 4)).toEqual([
      "Project region, total, total - count_2_2 AS rest, coalesce(region, '?') AS count_2",
      'Aggregate by region',
      'sum(qty) AS total',
      'count(CASE WHEN qty > 1 AND qty < 9 THEN TRUE ELSE NULL END) AS count_2_2',
    ]);
  });
});

it('gives plans that survive JSON at every stage', async () => {
  const chain = [
    steps.filter(
      col('day')
        .gte(new Date(0))
        .and(qty.isIn([1n, null])),
    ),
    steps.derive({ odd: when(qty.gt(1), Number.NaN).otherwise(-0), bytes: lit(Uint8Array.of(1)) }),
    steps.aggregate(['bytes'], { n: count(), mean: price.sum().div(count(), { scale: 2 }), odd: col('odd').max() }),
    steps.sort([desc('mean', { nulls: 'first' })]),
    steps.limit(5, { offset: 1 }),
  ];
  const plan = await bindSteps(chain);
  for (const data of [chain, plan, optimize(plan)]) expect(JSON.parse(JSON.stringify(data))).toStrictEqual(data);
});
