// Each comment has words that the compiler's error for the next line must hold.
import { coalesce, count, desc, grouping, type Pipeline, rank, scanParquet, when } from 'spillway';
import * as ops from 'spillway/ops';

const sales = scanParquet('sales.parquet', {
  schema: { day: 'date', region: 'string', qty: 'int32', tags: ['string'], user: { name: 'string' } },
});
const shops = scanParquet('shops.parquet', { schema: { day: 'date', region: 'string' } });
declare function discounted(pipeline: Pipeline<{ discount: number | null }>): void;

// There is no column 'regoin'
sales.select('regoin');
// '"regoin"' is not assignable
sales.select('day', 'regoin');
// Did you mean 'region'?
sales.select((c) => ({ place: c.regoin }));
// '"regoin"' is not assignable
ops.select<{ region: string }>('regoin');
// '"regoin"' is not assignable
sales.drop('regoin');
// There is no column 'qyt'
sales.rename({ qyt: 'quantity' });
// '"regoin"' is not assignable
sales.sort('regoin');
// Did you mean '"region"'?
sales.sort(desc('regoin'));
// '"regoin"' is not assignable
sales.distinct('regoin');
// '"regoin"' is not assignable
sales.groupBy('regoin');
// '"regoin"' is not assignable
sales.rollup('day', 'regoin');
// Did you mean '"region"'?
sales.groupingSets(['day'], ['regoin']);
// '"regoin"' is not assignable
sales.groupBy('day').pivot('regoin', count());
// '"tgas"' is not assignable
sales.explode('tgas');
// '"nmae"' is not assignable
sales.derive((c) => ({ name: c.user.field('nmae') }));
// Did you mean '"region"'?
sales.join(shops, { on: 'regoin' });
// There is no column 'regoin'
sales.join(shops, { on: { regoin: 'region' } });
// Did you mean '"region"'?
sales.joinAsOf(shops, { on: 'day', by: 'regoin' });
// There is no column 'qyt'
sales.merge(shops, { on: 'region', matched: [{ update: { qyt: 1 } }] });
// Did you mean '"region"'?
sales.filterRows(Boolean, { columns: ['regoin'] });
// Did you mean '"region"'?
sales.writeParquet('out/', { partitionBy: ['regoin'] });

// There is no column 'dya'
sales.derive(() => ({ place: rank().over({ orderBy: 'dya' }) }));
// There is no column 'regoin'
sales.select({ place: rank().over({ partitionBy: ['day', 'regoin'] }) });
// There is no column 'dya'
sales.derive((c) => ({ change: c.qty.sub(c.qty.lag().over({ orderBy: desc('dya') })) }));
// There is no column 'dya'
sales.derive((c) => ({ share: c.qty.div(c.qty.sum().over({ partitionBy: 'dya' })).round(2) }));
// There is no column 'qyt'
sales.derive((c) => ({ top: when(rank().over({ orderBy: 'qyt' }).lte(3), c.region).otherwise('other') }));
// There is no column 'dya'
sales.derive((c) => ({ before: coalesce(c.qty.lag().over({ orderBy: 'dya' }), 0) }));
// There is no column 'qyt'
sales.agg((c) => ({ best: c.day.maxBy('qyt') }));
// There is no group key 'regoin'
sales.rollup('region').agg({ isTotal: grouping('regoin').eq(1) });

// Column 'qty' has many values in a group
sales.groupBy('region').agg((c) => ({ sold: c.qty }));
// Column 'qty' has many values in a group
sales.groupBy('region').agg((c) => ({ sold: c.qty.mul(2) }));
// An aggregate belongs in agg()
sales.derive((c) => ({ sold: c.qty.sum() }));
// An aggregate belongs in agg()
sales.derive((c) => ({ share: c.qty.div(count()) }));
// An aggregate belongs in agg()
sales.filter((c) => c.qty.sum().gt(100));
// A window belongs in derive()
sales.filter(rank().over({ orderBy: 'day' }).lte(3));
// A window belongs in derive()
sales.agg({ place: rank().over() });

// Property 'discount' is missing
discounted(sales);
