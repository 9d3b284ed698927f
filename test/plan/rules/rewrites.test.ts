// The rewrites that add or remove steps must give the rows of the plan as it was written.
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { col, concat, count, desc, fromRows, lit, or, range, scanParquet, when } from '../../../src/index.js';
import { SETTINGS, tuned } from '../../support/settings.js';
import { withStats } from '../../support/stats.js';
import { temporaryFolder } from '../../support/temporary-folder.js';

const folder = temporaryFolder();
const ROWS = 600;
const AS_WRITTEN = tuned({ threads: 1 }, { optimize: false });
/** With batches this small, the tables count as large. */
const SMALL_BATCHES = { batchRows: 64 };
const REWRITING = tuned({ threads: 1 }, SMALL_BATCHES);

const sales = scanParquet(join(folder, 'sales-*.parquet'));
const shops = scanParquet(join(folder, 'shops.parquet'));
const [id, shop, amount, region] = ['id', 'shop', 'amount', 'region'].map(col);

beforeAll(async () => {
  for (const part of [0, 1]) {
    await range((part * ROWS) / 2, ((part + 1) * ROWS) / 2)
      .derive({
        shop: when(id.mod(11).neq(0), id.mod(7).cast('int32')).otherwise(null),
        amount: when(id.mod(7).neq(3), id.mul(37).mod(50).sub(20).cast('decimal(9,2)')).otherwise(null),
        weight: id.mod(16).div(4),
        nothing: lit(null).cast('date'),
        huge: when(id.mod(7).eq(6), 2 ** 52).otherwise(1),
        note: concat('a note that is long enough to make the rows wide ', id),
        remark: concat('and a second one, which is just as long as that ', id),
      })
      .writeParquet(join(folder, `sales-${part}.parquet`), { rowGroupSize: 50 });
  }
  // Shop 2 comes twice, 6 is missing, and 8 has no sales.
  const rows = [0, 1, 2, 2, 3, 4, 5, 8, null].map((shop, at) => ({ shop, region: `the region ${at % 4}`, size: at }));
  await fromRows(rows, { schema: { shop: 'int32', region: 'string', size: 'int32' } }).writeParquet(
    join(folder, 'shops.parquet'),
  );
});

/** Checks the rows under each of the settings, and gives the plan. */
async function planOfSameRows(pipeline, settings = Object.values(SETTINGS)): Promise<string> {
  const expected = await pipeline.toArray(AS_WRITTEN);
  for (const options of [REWRITING, ...settings]) expect(await pipeline.toArray(options)).toEqual(expected);
  return pipeline.explain(REWRITING);
}

const TOTALS = {
  total: amount.sum(),
  mean: col('weight').avg(),
  least: amount.min(),
  last: col('note').max(),
  amounts: amount.count(),
};

describe('grouping beneath a join', () => {
  const BENEATH = /Join.*Aggregate by shop/s;
  const byRegion = (rows, totals = { ...TOTALS, n: count() }) => rows.groupBy('region').agg(totals).sort('region');

  it('counts a row once for each of its partners', async () => {
    expect(await planOfSameRows(byRegion(sales.join(shops, { on: 'shop' })))).toMatch(BENEATH);
  });

  it.each([
    ['a left join', byRegion(sales.join(shops, { on: 'shop', type: 'left' }))],
    ['the side that is padded', byRegion(shops.join(sales, { on: 'shop', type: 'left' }), TOTALS)],
    ['a full join', byRegion(shops.join(sales, { on: 'shop', type: 'full' }), TOTALS)],
    ['a filter', byRegion(sales.join(shops, { on: 'shop', type: 'left' }).filter(or(region.isNull(), shop.lt(4))))],
    [
      'a projection',
      byRegion(sales.join(shops, { on: 'shop' }).derive({ amount: amount.neg(), region: region.upper() })),
    ],
    ['distinct rows', sales.join(shops, { on: 'shop' }).select('region').distinct().sort('region')],
  ])('works with %s', async (_, pipeline) => {
    expect(await planOfSameRows(pipeline, [])).toMatch(BENEATH);
  });

  it.each([
    ['padded rows are counted', byRegion(shops.join(sales, { on: 'shop', type: 'left' }))],
    [
      'an operand fails in a row without a partner',
      byRegion(sales.join(shops, { on: 'shop' }), { n: col('huge').cast('int32').sum() }),
    ],
    ['an operand reads both sides', byRegion(sales.join(shops, { on: 'shop' }), { n: amount.mul(col('size')).sum() })],
  ])('is left out where %s', async (_, pipeline) => {
    expect(await planOfSameRows(pipeline, [])).not.toMatch(BENEATH);
  });

  it('is left out where it would leave nearly as many rows', async () => {
    const pipeline = sales.join(shops, { on: 'shop' }).groupBy('id').agg(TOTALS);
    expect(await pipeline.explain(REWRITING)).not.toMatch(/Join.*Aggregate/s);
  });
});

describe('a grouping', () => {
  it('computes constant and dependent keys once for each group', async () => {
    const keys = sales.derive({ next: shop.add(1), one: lit(1) }).groupBy('one', 'next', 'shop');
    expect(await planOfSameRows(keys.agg(TOTALS).sort('shop'), [])).toMatch(/Aggregate by shop\n/);
  });

  it('keeps a constant key, so that no rows give no group', async () => {
    const none = sales.filter(id.lt(0)).derive({ one: lit(1), two: lit(2) });
    expect(await none.groupBy('one', 'two').agg({ n: count() }).toArray()).toEqual([]);
  });

  it('makes the sums of one column with several offsets from one sum', async () => {
    const sums = { a: amount.add(1).sum(), b: amount.sub(2).sum(), c: lit(3).add(amount).sum() };
    const whole = { d: shop.add(1).sum(), e: shop.add(-5).sum(), f: shop.sub(9).sum() };
    const plan = await planOfSameRows(
      sales
        .groupBy('shop')
        .agg({ ...sums, ...whole })
        .sort('shop'),
      [],
    );
    expect(plan.match(/sum\(/g)).toHaveLength(2);
  });

  it('shares no sum among offsets that may overflow in a row', async () => {
    const edges = range(0, 2).select({
      x: when(id.eq(0), Number.MAX_SAFE_INTEGER).otherwise(-Number.MAX_SAFE_INTEGER),
    });
    const [a, b, c] = [1, 2, 3].map((offset) => col('x').sub(offset).sum());
    for (const sums of [{ a }, { a, b, c }])
      await expect(edges.agg(sums).toArray()).rejects.toMatchObject({ code: 'OVERFLOW' });
  });

  it('passes on what an OR says of its keys', async () => {
    const groups = sales.groupBy('shop').agg(TOTALS);
    const wanted = groups.filter(or(shop.eq(1).and(col('total').gt(0)), shop.eq(2))).sort('shop');
    expect(await planOfSameRows(wanted, [])).toContain('filter: shop = 1 OR shop = 2');
  });
});

describe('an input that no row can come from', () => {
  const tag = col('tag');
  const tagged = sales
    .select({ shop, tag: lit('sale') })
    .union(shops.select({ shop, tag: lit('shop') }), shops.select({ shop, tag: lit(null).cast('string') }));

  it.each([
    [tag.eq('shop'), 1],
    [tag.neq('shop'), 1],
    [tag.isIn(['shop', null]).not(), 1],
    [tag.isNull().or(tag.gt('sb')), 2],
    [or(tag.eq('sale').and(shop.eq(1)), tag.eq('shop').and(shop.eq(2))), 2],
  ])('is dropped from a union (%#)', async (condition, scans) => {
    expect((await planOfSameRows(tagged.filter(condition), [])).match(/Scan/g)).toHaveLength(scans);
  });

  it.each(['inner', 'left', 'right', 'full', 'semi', 'anti'] as const)('is not joined (%s)', async (type) => {
    const none = tagged.filter(tag.eq('neither'));
    for (const pipeline of [shops.join(none, { on: 'shop', type }), none.join(shops, { on: 'shop', type })]) {
      const sorted = pipeline.sort('shop');
      await planOfSameRows(sorted, []);
      const { stats } = await withStats(sorted, REWRITING);
      expect(stats.operators.filter(({ name, rows }) => name.startsWith('join') && rows > 0)).toEqual([]);
    }
  });
});

describe('the keys of a small table', () => {
  const one = shops.filter(col('size').eq(2));
  const others = sales.select({ shop, id, other: amount });

  it('thin the build side of a later join', async () => {
    const joined = sales.join(one, { on: 'shop' }).join(others, { on: ['shop', 'id'], type: 'left' });
    const pipeline = joined.select('id', 'other').sort('id');
    expect(await planOfSameRows(pipeline)).toMatch(/Shared.*Join semi/s);
  });

  it('pick the rows of one scan for two joins with its table', async () => {
    const means = sales.filter(id.gt(20)).groupBy('shop').agg({ mean: amount.avg() });
    const joined = sales.join(one, { on: 'shop' }).join(means, { on: 'shop' });
    const pipeline = joined
      .filter(amount.gt(col('mean')))
      .select('id', 'mean')
      .sort('id');
    expect((await planOfSameRows(pipeline)).match(/Scan.*sales/g)).toHaveLength(1);
  });
});

describe('the top rows of a wide table', () => {
  const LATE = /Join semi.*Sort/s;

  it('are fetched by their positions, with ties in the order of the files', async () => {
    expect(await planOfSameRows(sales.sort(desc('amount')).limit(15, { offset: 2 }))).toMatch(LATE);
  });

  it.each([
    ['a filter and a computed key', sales.filter(id.gt(9)).derive({ key: amount.neg() }).sort('key', desc('shop'))],
    ['nulls first', sales.sort(desc('shop', { nulls: 'first' }))],
    [
      'columns of positions',
      scanParquet(join(folder, 'sales-*.parquet'), { fileColumn: 'file', rowIndexColumn: 'at' }).sort('at'),
    ],
    ['a file listed twice', scanParquet(Array(2).fill(join(folder, 'sales-0.parquet'))).sort('weight')],
    ['one file', scanParquet(join(folder, 'sales-1.parquet')).sort('weight')],
    ['one file and a filter', scanParquet(join(folder, 'sales-1.parquet')).filter(amount.neq(3)).sort('weight')],
  ])('are fetched late with %s', async (_, sorted) => {
    expect(await planOfSameRows(sorted.limit(70), [])).toMatch(LATE);
  });

  it.each(['(row index)', '(file name)'])('keep a column of the user that is named %s', async (name) => {
    const stored = join(folder, 'named.parquet');
    await sales.derive({ [name]: id }).writeParquet(stored);
    const files = join(folder, 'sales-*.parquet');
    for (const rows of [
      scanParquet(stored),
      scanParquet(files, { rowIndexColumn: name }),
      scanParquet(files, { fileColumn: name }),
      scanParquet(stored, { schema: { [name]: 'integer', id: 'integer', note: 'string' } }),
    ]) {
      expect(await rows.sort('id').limit(3).toArray(REWRITING)).toEqual((await rows.toArray()).slice(0, 3));
    }
  });

  it('cost a second reading of their own row groups only', async () => {
    const { stats } = await withStats(sales.sort(desc(id.mod(599))).limit(1), REWRITING);
    expect(stats.rowGroupsRead).toBe(ROWS / 50 + 1);
  });

  it('are read at once if the other columns are narrow', async () => {
    expect(await sales.select('id', 'shop').sort('id').limit(3).explain(REWRITING)).not.toMatch(LATE);
  });
});

describe('counts and bounds', () => {
  const rowGroupsRead = async (pipeline) => {
    await planOfSameRows(pipeline, [SETTINGS['workers only']]);
    return (await withStats(pipeline, {})).stats.rowGroupsRead;
  };

  it('come from the footers where those have them exactly', async () => {
    const [nothing, note] = [col('nothing'), col('note')];
    const bounds = { least: amount.min(), span: id.max().sub(id.min()), none: nothing.max() };
    const counts = { n: count(), shops: shop.count(), notes: note.count(), zero: nothing.count() };
    expect(await rowGroupsRead(sales.agg({ ...bounds, ...counts }))).toBe(0);
  });

  it('are shown by explain as an answer from the footers', async () => {
    const plan = await sales.agg({ most: id.max() }).explain({ analyze: true });
    expect(plan).toMatch(/^Answer from footers.*Scan/s);
    expect(plan).not.toContain('Limit');
  });

  it.each([
    ['text', sales.agg({ last: col('note').max() })],
    ['floats', sales.agg({ most: col('weight').max() })],
    ['some rows', sales.filter(shop.eq(1)).agg({ most: id.max() })],
    ['a sum too', sales.agg({ most: id.max(), total: id.sum() })],
  ])('are computed for %s', async (_, pipeline) => {
    expect(await rowGroupsRead(pipeline)).toBeGreaterThan(0);
  });
});
